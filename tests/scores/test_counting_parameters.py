"""Counting parameters affect only speed."""

import numpy as np
import pytest

from distbn.model.parent_rules import ParentRules
from distbn.options.parameters.scorers import (
    FEW_FAMILIES_PARAMETERS,
    CountingParameters,
    ScorerParameters,
)
from distbn.options.score_spec import ScoreSpec
from distbn.scores.factory import create_scorers
from tests.support.enumeration import (
    score_families,
)
from tests.support.naive_scores import (
    DISCRETE_SCORES,
    create_discrete_dataset,
    iterate_legal_families,
)

ROW_COUNT = 150
SMALL_BUFFERS = CountingParameters(
    max_bitset_arity=2,
    max_bitset_cells=3,
    cached_block_count=1,
    initial_partition_depth=1,
    term_slot_count=1,
    max_tabulated_weight=4,
)


@pytest.mark.parametrize(
    "parameters",
    [FEW_FAMILIES_PARAMETERS, ScorerParameters(SMALL_BUFFERS)],
    ids=["unmerged", "small"],
)
@pytest.mark.parametrize(
    "weights", [None, 1.0 + np.arange(ROW_COUNT) % 5, np.linspace(1, 2, ROW_COUNT)]
)
@pytest.mark.parametrize("name", DISCRETE_SCORES)
def test_scores_do_not_depend_on_counting_parameters(name, weights, parameters):
    dataset = create_discrete_dataset(
        1, [2, 3, 2, 40], ROW_COUNT, weights=weights, intervened={1: np.arange(30)}
    )
    families = [*iterate_legal_families(dataset, ParentRules.create_unrestricted(4), 3)]
    expected = score_families(dataset, ScoreSpec(name), families)
    actual = create_scorers(dataset, ScoreSpec(name), parameters).compute_finite_scores(families)
    assert actual == pytest.approx(expected, rel=1e-12)
