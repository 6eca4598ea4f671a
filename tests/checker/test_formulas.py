import math

import numpy as np
import pytest

from distbn.checker.formulas import FormulaScorer
from distbn.checker.supported_scores import SUPPORTED_SCORES, validate_score_support
from distbn.errors import InputError
from distbn.model.parent_rules import ParentRules
from distbn.options.score_spec import ScoreSpec
from tests.support import naive_scores

ROWS = 60
EXTRAS = {
    "weights": np.random.default_rng(0).integers(1, 4, ROWS).astype(float),
    "intervened": {1: np.arange(10), 3: np.arange(5, 25)},
}
DATASETS = [
    *(
        (name, naive_scores.create_discrete_dataset, ([2, 3, 2, 40], ROWS))
        for name in naive_scores.DISCRETE_SCORES
    ),
    ("bic", naive_scores.create_continuous_dataset, (4, ROWS)),
    ("bge", naive_scores.create_continuous_dataset, (4, ROWS)),
    ("aic", naive_scores.create_continuous_dataset, (4, ROWS, 2)),
]


@pytest.mark.parametrize("extras", [{}, EXTRAS, {"intervened": EXTRAS["intervened"]}])
@pytest.mark.parametrize(("name", "create_dataset", "shape"), DATASETS)
def test_formula_scorer_matches_naive_scores(name, create_dataset, shape, extras):
    dataset = create_dataset(1, *shape, **extras)
    scorer = FormulaScorer(dataset, name, 2.5)
    for family in naive_scores.iterate_legal_families(
        dataset, ParentRules.create_unrestricted(4), 3
    ):
        value = scorer(*family).value
        expected = naive_scores.compute_local_score(dataset, ScoreSpec(name, 2.5), *family)
        assert value == pytest.approx(expected, abs=1e-7)


def test_formula_scorer_rejects_continuous_parent_of_categorical_child():
    assert (
        FormulaScorer(naive_scores.create_continuous_dataset(0, 3, ROWS, 1), "bic", 1)(
            0, (2,)
        ).value
        == -math.inf
    )


def test_supported_scores_are_those_tested_against_naive_scores():
    assert set(SUPPORTED_SCORES) == {name for name, _, _ in DATASETS}


def test_score_validation_rejects_unsupported_name():
    with pytest.raises(InputError, match="no formula for --score future"):
        validate_score_support("future")
