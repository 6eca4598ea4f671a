"""A new score takes one `Scorer` subclass and one entry of `SCORE_DEFINITIONS`."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

import distbn
from distbn.errors import InputError
from distbn.model.scorer import Scorer, wrap_unbounded_values
from distbn.options import score_registry
from distbn.options.score_definition import ColumnType, ScoreDefinition
from distbn.options.score_registry import list_score_names, resolve_score_label
from distbn.options.score_spec import ScoreSpec
from distbn.scores.factory import create_scorers
from tests.support.enumeration import convert_to_mapping, enumerate_families
from tests.support.naive_scores import create_continuous_dataset, create_discrete_dataset
from tests.support.programs import ENVIRONMENT, EXAMPLE, TIMEOUT_SECONDS
from tests.support.reference import list_subsets, solve_by_brute_force

DATASET = create_discrete_dataset(0, [2, 3, 2, 2], 60)
COLUMNS = {column.name: [f"c{code}" for code in column.codes] for column in DATASET.columns}
ONE_WORKER = distbn.RuntimeOptions(workers=1, runtime="local")


def compute_accuracy(codes, child, parents):
    """The rows that a majority vote predicts correctly, minus 2 per parent."""
    _, configurations = np.unique(codes[:, parents], axis=0, return_inverse=True)
    counts = np.zeros((configurations.max() + 1, codes[:, child].max() + 1))
    np.add.at(counts, (configurations, codes[:, child]), 1)
    return counts.max(axis=1).sum() - 2.0 * len(parents)


def stack_codes(dataset):
    return np.column_stack([column.codes for column in dataset.columns])


class AccuracyScorer(Scorer):
    """Its scores are positive, so any bound of the built-in scores would prune wrongly."""

    def __init__(self, dataset, spec, parameters):
        super().__init__(dataset, spec, parameters)
        self._codes = stack_codes(dataset)

    def score_families(self, child, parents):
        scores = [compute_accuracy(self._codes, child, members) for members in parents]
        return wrap_unbounded_values(np.array(scores))


class ParentCountScorer(Scorer):
    def score_families(self, child, parents):
        return wrap_unbounded_values(np.full(len(parents), float(parents.shape[1])))


ACCURACY = ScoreDefinition("accuracy", f"{__name__}:AccuracyScorer")


@pytest.fixture
def register_score(monkeypatch):
    definitions = [*score_registry.SCORE_DEFINITIONS]
    monkeypatch.setattr(score_registry, "SCORE_DEFINITIONS", definitions)
    return definitions.append


def run_python(code, *arguments, cwd):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(
        command,
        cwd=cwd,
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=True,
    ).stdout


def test_learn_with_new_score_matches_brute_force(register_score):
    register_score(ACCURACY)
    codes, variables = stack_codes(DATASET), range(len(COLUMNS))
    scores = [
        {
            parents: compute_accuracy(codes, child, list(parents))
            for parents in list_subsets([v for v in variables if v != child])
        }
        for child in variables
    ]
    result = distbn.learn(COLUMNS, score="accuracy", runtime=ONE_WORKER)
    assert result.status == "optimal"
    assert result.score == pytest.approx(solve_by_brute_force(scores))
    assert result.score > sum(child_scores[()] for child_scores in scores)


@pytest.mark.slow
def test_cli_lists_and_accepts_new_score(tmp_path):
    code = (
        "from distbn.options.score_registry import SCORE_DEFINITIONS, ScoreDefinition\n"
        "SCORE_DEFINITIONS.append(ScoreDefinition('parent-count', "
        "'tests.scores.test_registry:ParentCountScorer'))\n"
        "from distbn.cli.main import main\n"
        "main()"
    )
    assert "parent-count" in run_python(code, "learn", "--help", cwd=tmp_path)
    options = ["--score", "parent-count", "--max-parents", 1, "--workers", 1, "--json"]
    result = json.loads(run_python(code, "learn", EXAMPLE, *options, cwd=tmp_path))
    assert result["score"] == 8  # A spanning tree of the 9 variables.


def test_error_messages_list_new_score(register_score):
    register_score(ACCURACY._replace(is_score_equivalent=True, parameters=("ess",)))
    with pytest.raises(InputError, match=r"Choose from bic, .*, accuracy"):
        ScoreSpec("unknown")
    with pytest.raises(InputError, match="applies to the scores bdeu, bds, accuracy"):
        distbn.learn(COLUMNS, score=ScoreSpec("bic", ess=2))
    with pytest.raises(InputError, match=r"k2 is not one. Use one of bic, .*, accuracy"):
        distbn.learn(COLUMNS, score="k2", graph_class="chordal")


def test_certificate_is_rejected_when_checker_lacks_score(register_score, tmp_path):
    register_score(ACCURACY)
    with pytest.raises(InputError, match="no formula for --score accuracy"):
        distbn.learn(
            COLUMNS, score="accuracy", certificate=True, out=tmp_path / "run", runtime=ONE_WORKER
        )


def test_definition_decides_allowed_parent_types(register_score):
    scorer = f"{__name__}:ParentCountScorer"
    definition = ScoreDefinition("default", scorer, scorer, scorer)
    register_score(definition)
    register_score(definition._replace(name="any", categorical_parent_types=tuple(ColumnType)))
    dataset = create_continuous_dataset(0, 2, 20, categorical_count=1)
    families = {
        name: convert_to_mapping(enumerate_families(dataset, ScoreSpec(name), 1)).keys()
        for name in ("default", "any")
    }
    assert families["any"] - families["default"] == {(0, (1,))}


def test_create_scorers_rejects_mixed_data_without_mixed_scorer(register_score):
    scorer = f"{__name__}:ParentCountScorer"
    register_score(ScoreDefinition("unmixed", scorer, scorer))
    dataset = create_continuous_dataset(0, 2, 20, categorical_count=1)
    with pytest.raises(InputError, match="--score unmixed does not support categorical and"):
        create_scorers(dataset, ScoreSpec("unmixed"))


def test_pickled_spec_needs_no_registry(monkeypatch):
    pickled, expected = pickle.dumps(ScoreSpec("k2")), resolve_score_label("k2")
    monkeypatch.setattr(score_registry, "SCORE_DEFINITIONS", [])
    assert pickle.loads(pickled).definition == expected


@pytest.mark.parametrize("name", list_score_names())
def test_definition_states_score_equivalence_correctly(name):
    spec = ScoreSpec(name)
    if ColumnType.CATEGORICAL in spec.definition.column_types:
        dataset = create_discrete_dataset(0, [3, 5, 4], 12)
    else:
        dataset = create_continuous_dataset(0, 3, 12)
    compute_scores = create_scorers(dataset, spec).compute_finite_scores
    forward = compute_scores([(0, []), (1, [0]), (2, [0, 1])]).sum()
    backward = compute_scores([(2, []), (1, [2]), (0, [1, 2])]).sum()
    assert (forward == pytest.approx(backward)) == spec.definition.is_score_equivalent


@pytest.mark.parametrize("label", ["custom", "given", "unregistered"])
def test_resolve_score_label_gives_unknown_equivalence_when_not_registered(label):
    definition = resolve_score_label(label)
    assert (definition.name, definition.is_score_equivalent) == (label, None)
    with pytest.raises(InputError, match="there is no score"):
        ScoreSpec(label)


def test_score_spec_does_not_import_numpy(tmp_path):
    code = "import sys, distbn.options.score_spec; print('numpy' in sys.modules)"
    assert run_python(code, cwd=tmp_path).strip() == "False"
