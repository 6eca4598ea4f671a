"""The regression, selection and move kernels, compared with their definitions."""

import numpy as np
import pytest

from distbn.enumeration.greedy import selection
from distbn.enumeration.greedy.family_search import FamilySearch
from distbn.enumeration.workspace import ScoringWorkspace
from distbn.model.dataset import ContinuousColumn, Dataset
from distbn.options.score_spec import ScoreSpec
from tests.support.enumeration import create_enumerator
from tests.support.greedy import (
    INSTANCES,
    create_dense_dataset,
    create_score_function,
    select_naively,
)


def open_search(dataset, name):
    plan = create_enumerator(dataset, ScoreSpec(name), 0).shared
    return FamilySearch.open_search(ScoringWorkspace(plan, lambda: False), None)


def run_selection(search, child, start, candidates, strategy=selection.BEST_STEP):
    row, ranks = np.zeros(search.max_size, np.int32), np.ones(len(search.table.max_sizes), np.int64)
    row[: len(start)], ranks[candidates] = start, 0
    size, slot = selection.select_parents(
        search.table, child, row, len(start), ranks, strategy, len(row)
    )
    return row[:size].tolist(), slot


@pytest.mark.parametrize("instance", INSTANCES)
def test_select_parents_matches_naive_stepwise_selection(instance):
    dataset, name = INSTANCES[instance]
    compute_score, rng = create_score_function(dataset, name), np.random.default_rng(0)
    with open_search(dataset, name) as search:
        for child in range(len(dataset.columns)):
            allowed = np.flatnonzero(search.table.is_allowed[child])
            candidates = allowed[rng.random(len(allowed)) < 0.8].tolist()
            for start in ([], candidates[:2]):
                if np.isfinite(compute_score(child, frozenset(start))):
                    parents, slot = run_selection(search, child, start, candidates)
                    expected = select_naively(compute_score, child, start, candidates)
                    assert search.table.scores[slot] == pytest.approx(expected)
                    assert compute_score(child, frozenset(parents)) == pytest.approx(expected)


@pytest.mark.parametrize("has_weights", [False, True])
@pytest.mark.parametrize("row_count", [20, 300])
def test_regression_gains_match_scorer(row_count, has_weights):
    weights = np.random.default_rng(0).uniform(1, 3, row_count) if has_weights else None
    dataset = create_dense_dataset(0, 12, row_count, weights=weights)
    compute_score = create_score_function(dataset, "bic")
    with open_search(dataset, "bic") as search:
        for child in range(12):
            parents, slot = run_selection(search, child, [], [*range(child)])
            assert not search.table.is_from_scorer[slot]
            score = compute_score(child, frozenset(parents))
            for v in {*range(12)} - {child}:
                expected = compute_score(child, frozenset(parents) ^ {v}) - score
                actual = search.table.gains[slot, v]
                if v in parents or expected > 0:
                    assert actual == pytest.approx(expected, rel=1e-5, abs=1e-5)
                else:
                    assert actual <= expected + 1e-5


def test_regression_matches_least_squares_when_fit_is_nearly_exact():
    dataset = create_dense_dataset(0, 200, 24, density=0.01)
    values = np.array([column.values - column.values.mean() for column in dataset.columns])
    with open_search(dataset, "bic") as search:
        parents, slot = run_selection(search, 0, [], [*range(1, 200)])
        coefficients = np.linalg.lstsq(values[parents].T, values[0])[0]
        residual = ((values[0] - coefficients @ values[parents]) ** 2).sum()
        assert residual < 1e-12
        expected = -12 * (np.log(2 * np.pi * residual / 24) + 1) - np.log(24) * (
            len(parents) / 2 + 1
        )
        assert search.table.scores[slot] == pytest.approx(expected, abs=0.01)


def test_regression_defers_to_scorer_when_candidate_is_collinear():
    columns = create_dense_dataset(0, 4, 100, density=1).columns
    dataset = Dataset((*columns, ContinuousColumn("copy", columns[0].values.copy())))
    with open_search(dataset, "bic") as search:
        parents, slot = run_selection(search, 0, [], [1, 2, 3, 4])
        assert search.table.is_from_scorer[slot]
        assert 4 not in parents
