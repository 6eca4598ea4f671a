import json

import pytest

import distbn
from distbn.api.options_builder import build_learn_options
from distbn.options.learn_options import LearnOptions
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from distbn.storage.options_codec import decode_learn_options, encode_learn_options


def test_options_round_trip_through_json():
    options = build_learn_options(
        score=distbn.ScoreSpec("bdeu", ess=5),
        max_parents=3,
        graph_class=distbn.GraphClass("chordal", max_clique=3, within=[("A", "B")]),
        knowledge={"required": [["A", "B"]], "max_parents": {"B": 1}},
        table=distbn.TableOptions(ignore=["C"], missing="drop"),
        top=2,
        seed=7,
        certificate=True,
    )
    assert decode_learn_options(json.loads(json.dumps(encode_learn_options(options)))) == options


def test_encoder_omits_parameters():
    parameters = DEFAULT_PARAMETERS.override_values(pipeline={"preview_seconds": 9.0})
    actual = encode_learn_options(LearnOptions(parameters=parameters))
    assert actual == encode_learn_options(LearnOptions())


def test_decoder_fills_missing_keys_with_defaults():
    assert decode_learn_options({}) == LearnOptions()
    assert decode_learn_options({"seed": 3, "table": {}, "class": {}}) == LearnOptions(seed=3)


@pytest.mark.parametrize("section", [None, "table", "class", "knowledge"])
def test_decoder_rejects_unknown_key(section):
    stored = {"unknown_key": 1}
    with pytest.raises(TypeError, match="unknown_key"):
        decode_learn_options({section: stored} if section else stored)
