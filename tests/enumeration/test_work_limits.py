"""Upper limits on the sets scored, so that a lost optimisation fails without a clock.

Each limit is about 10% above the actual count. Lower it when an improvement lowers the count.
"""

import pytest

from distbn.options.score_spec import ScoreSpec
from tests.support.enumeration import (
    DEFAULTS,
    create_enumerator,
    override_parameters,
    run_enumerator,
)
from tests.support.naive_scores import create_continuous_dataset, create_discrete_dataset

# The comments name the optimisation to which each instance is most sensitive.
INSTANCES = {
    # The bound on the gain from one parent.
    "bic noisy": (create_discrete_dataset(0, [2, 3, 4] * 5, 300, noise=0.5), "bic"),
    # The likelihood given all other columns, and the bound on a determined parent.
    "bic deterministic": (create_discrete_dataset(1, [2, 2, 3] * 5, 1000, noise=0.02), "bic"),
    # The bound from the number of non-empty cells.
    "bdeu": (create_discrete_dataset(0, [2, 8, 30] * 4, 40, noise=0.5), "bdeu"),
    # One value per set, shared by the families in it.
    "gaussian": (create_continuous_dataset(0, 14, 200), "bic"),
    # Closing the supersets of a degenerate family.
    "gaussian few rows": (create_continuous_dataset(0, 12, 5), "bic"),
}
# `auto` stops after a few levels, so that the order search and the parent pools run.
SHORT_AUTO = override_parameters(DEFAULTS, limits={"max_auto_seconds": 0.002})


def run_instance(name, max_parents, parameters=DEFAULTS):
    dataset, score = INSTANCES[name]
    enumerator = create_enumerator(dataset, ScoreSpec(score), max_parents, parameters=parameters)
    local_scores = run_enumerator(enumerator)
    return enumerator.statistics, local_scores


@pytest.mark.parametrize(
    ("name", "max_parents", "max_scored_count"),
    [
        ("bic noisy", 4, 2670),
        ("bic noisy", "auto", 2680),
        ("bic deterministic", 4, 990),
        ("bic deterministic", "auto", 990),
        ("bdeu", 6, 3520),
        ("bdeu", "auto", 3950),
        ("gaussian", 4, 3820),
        ("gaussian", "auto", 18_000),
        ("gaussian few rows", "auto", 1740),
    ],
)
def test_levels_stay_within_scored_set_limit(name, max_parents, max_scored_count):
    statistics, _ = run_instance(name, max_parents)
    assert 0 < statistics.scored_set_count <= max_scored_count


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "max_scored_count"), [("bic noisy", 15_200), ("bdeu", 30_200), ("gaussian", 81_000)]
)
def test_greedy_stages_stay_within_scored_set_limit(name, max_scored_count):
    statistics, local_scores = run_instance(name, "auto", SHORT_AUTO)
    assert local_scores.coverage.max_parents is not None
    assert statistics.scored_set_count <= max_scored_count


@pytest.mark.slow
def test_statistics_repeat_and_count_kept_families():
    statistics, local_scores = run_instance("bdeu", "auto", SHORT_AUTO)
    assert statistics == run_instance("bdeu", "auto", SHORT_AUTO)[0]
    assert statistics.kept_set_count == local_scores.families.family_count


def test_entropy_bounds_stay_within_visited_set_limit():
    """These bounds skip sets that later rules would visit and then close without scoring."""
    dataset, score = INSTANCES["bic noisy"]
    enumerator = create_enumerator(dataset, ScoreSpec(score), "auto")
    run_enumerator(enumerator)
    visited_count = enumerator.export_state()["tallies"][:, 0].sum()
    assert 0 < visited_count <= 3170
