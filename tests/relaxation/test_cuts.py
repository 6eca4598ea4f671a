import json
import pickle

import numpy as np
import pytest

from distbn.relaxation.cuts.cluster import ClusterCut
from distbn.relaxation.cuts.counting import CountingCut, CountingTerm
from distbn.relaxation.cuts.local import LocalCut
from distbn.relaxation.cuts.log_determinant import LogDeterminantCut
from distbn.relaxation.cuts.registry import CUT_DECODERS, decode_cut
from tests.support.cuts import compute_naive_coefficient, create_random_point, separate_all_cuts

CLUSTER_CUT = ClusterCut((1, 3, 5, 6), 2)
LOCAL_CUT = LocalCut((1, 3), np.array([0, 2, 1, 1, 1, 1], "<i4").tobytes(), 1)
COUNTING_CUT = CountingCut(
    (CountingTerm(0, (2, 1), 1, 2, 3), CountingTerm(0, (3,), 0, 0), CountingTerm(4, (0, 5), 2, 2)),
    2,
)


@pytest.mark.parametrize("seed", range(10))
def test_coefficients_match_naive_definition(seed):
    families, point = create_random_point(seed, 7)
    for cut in [*separate_all_cuts(families, point), CLUSTER_CUT, LOCAL_CUT, COUNTING_CUT]:
        actual = np.zeros(families.family_count)
        family_indices, values = cut.compute_coefficients(families)
        actual[family_indices] = values
        expected = [
            compute_naive_coefficient(cut, child, families.get_parents(family))
            for family, child in enumerate(families.child)
        ]
        assert actual.tolist() == expected


@pytest.mark.parametrize(
    ("cut", "expected"),
    [
        (CLUSTER_CUT, '{"members":[1,3,5,6],"k":2}'),
        (LOCAL_CUT, '{"members":[1,3],"entries":[0,2,1,1,1,1],"limit":1}'),
        (COUNTING_CUT, '{"terms":[[0,[2,1],1,2,3],[0,[3],0,0,1],[4,[0,5],2,2,1]],"limit":2}'),
    ],
)
def test_cut_round_trips_through_stored_json_and_pickle(cut, expected):
    assert json.dumps(cut.to_json(), separators=(",", ":")) == expected
    assert {decode_cut(json.loads(expected)), pickle.loads(pickle.dumps(cut))} == {cut}


@pytest.mark.parametrize(
    ("cut", "expected"),
    [
        (CLUSTER_CUT, [0, 2, 1, 3, 5, 6]),
        (LOCAL_CUT, [1, 1, 2, 1, 3, 0, 2, 1, 1, 1, 1]),
        (COUNTING_CUT, [2, 2, 0, 1, 2, 3, 2, 1, 2, 0, 0, 0, 1, 1, 3, 4, 2, 2, 1, 2, 0, 5]),
    ],
)
def test_certificate_encoding_matches_documented_layout(cut, expected):
    assert np.frombuffer(cut.encode_for_certificate(), "<i4").tolist() == expected


def test_decode_cut_rejects_unknown_keys():
    with pytest.raises(ValueError, match=r"keys \['limit', 'members'\]"):
        decode_cut({"members": [0, 1], "limit": 1})


def test_registered_types_end_with_unique_type_code():
    # The one decoder that is no class method defers the import of its type.
    cut_types = [getattr(each, "__self__", LogDeterminantCut) for each in CUT_DECODERS.values()]
    assert {cut_type._fields[-1] for cut_type in cut_types} == {"type_code"}
    assert len({cut_type._field_defaults["type_code"] for cut_type in cut_types}) == len(cut_types)


@pytest.mark.parametrize(
    ("cut", "variables", "expected"),
    [
        (CLUSTER_CUT, [0, 1, 3, 5, 6], ClusterCut((1, 2, 3, 4), 2)),
        (CLUSTER_CUT, [1, 2, 3, 6], ClusterCut((0, 2, 3), 2)),
        (CLUSTER_CUT, [1, 2, 3], None),
        (LOCAL_CUT, [1, 2, 3], LOCAL_CUT._replace(members=(0, 2))),
        (LOCAL_CUT, [1, 2], None),
        (COUNTING_CUT, range(7), None),
    ],
)
def test_restrict_to_variables_renumbers_or_drops_cut(cut, variables, expected):
    new_indices = {variable: index for index, variable in enumerate(variables)}
    assert cut.restrict_to_variables(new_indices) == expected
