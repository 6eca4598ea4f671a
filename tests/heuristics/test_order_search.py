import math

import numpy as np
import pytest

from distbn.heuristics.order_search import OrderSearch
from distbn.options.parameters.heuristics import HeuristicParameters
from tests.support.heuristics_reference import (
    compute_order_score,
    create_chain_scores,
    create_constrained_scores,
    list_insert_moves,
)
from tests.support.reference import (
    compute_score,
    create_families,
    create_random_scores,
    is_acyclic,
    solve_by_subset_dp,
)


def create_order_search(families, seed):
    return OrderSearch(families, seed, HeuristicParameters())


def assert_consistent_incumbent(search, scores):
    parents = create_families(scores).get_parent_sets(search.best_selection)
    assert is_acyclic(parents)
    assert search.best_score == pytest.approx(compute_score(scores, parents))
    assert search.best_score == pytest.approx(compute_order_score(scores, search.best_order))


@pytest.mark.parametrize("seed", range(10))
def test_improve_order_ends_at_local_optimum_of_insert_moves(seed):
    scores, start = create_constrained_scores(seed, 12), np.random.default_rng(seed).permutation(12)
    search = create_order_search(create_families(scores), seed)
    search.improve_order(start, 0)
    assert_consistent_incumbent(search, scores)
    assert search.best_score >= compute_order_score(scores, start)
    neighbors = [
        order for v in range(12) for order in list_insert_moves(search.best_order.tolist(), v)
    ]
    assert max(compute_order_score(scores, order) for order in neighbors) < search.best_score + 1e-6


@pytest.mark.slow
@pytest.mark.parametrize("create_scores", [create_random_scores, create_constrained_scores])
@pytest.mark.parametrize("seed", range(4))
def test_continue_search_and_improve_order_reach_optimum(seed, create_scores):
    scores = create_scores(seed, 12)
    continued, improved = (create_order_search(create_families(scores), seed) for _ in range(2))
    continued.continue_search(10**8)
    for shift in range(0, 12, 3):
        improved.improve_order(np.roll(np.arange(12), shift), 25 * 10**6)
    for search in continued, improved:
        assert_consistent_incumbent(search, scores)
        assert search.best_score == pytest.approx(solve_by_subset_dp(scores))


def test_continue_search_orients_long_chain_consistently():
    scores = create_chain_scores(0, 100)
    search = create_order_search(create_families(scores), 0)
    search.improve_order(np.arange(100), 0)
    assert search.best_score < 95
    search.continue_search(3 * 10**8)
    assert_consistent_incumbent(search, scores)
    assert search.best_score == 99


def test_continue_search_is_reproducible_when_effort_is_split():
    families = create_families(create_chain_scores(0, 1000))
    unsplit, split, other = (create_order_search(families, seed) for seed in (1, 1, 2))
    for search in unsplit, other:
        search.continue_search(3 * 10**7)
    for _ in range(6):
        split.continue_search(5 * 10**6)
    assert (
        unsplit.best_selection.tolist()
        == split.best_selection.tolist()
        != other.best_selection.tolist()
    )


def test_submit_selection_keeps_best_selection():
    scores = create_chain_scores(0, 100)
    families = create_families(scores)
    order = [next(v for v, local_scores in enumerate(scores) if len(local_scores) == 2)]
    while len(order) < 100:
        order += [
            parents[0] for parents in scores[order[-1]] if parents and parents[0] not in order
        ]
    source_search, search = create_order_search(families, 0), create_order_search(families, 0)
    source_search.improve_order(np.array(order), 0)
    search.submit_selection(source_search.best_selection)
    search.submit_selection(families.offsets[1:] - 1)
    assert_consistent_incumbent(search, scores)
    assert search.best_score == 99


@pytest.mark.parametrize("scores", [[{(1,): 0.0}, {(0,): 0.0}, {(): 0.0}], [{(): 0.0}, {}]])
def test_order_search_has_no_incumbent_when_no_dag_exists(scores):
    search = create_order_search(create_families(scores), 0)
    search.improve_order(np.arange(len(scores)), 10**6)
    search.continue_search(10**6)
    assert (search.best_selection, search.best_score) == (None, -math.inf)


@pytest.mark.parametrize("variable_count", [1, 3])
def test_order_search_returns_empty_dag_when_families_have_no_parents(variable_count):
    search = create_order_search(create_families([{(): -2.0}] * variable_count), 0)
    search.continue_search(10**6)
    assert (search.best_selection.tolist(), search.best_score) == (
        list(range(variable_count)),
        -2.0 * variable_count,
    )


@pytest.mark.parametrize("scale", [1e-5, 1e12])
def test_order_search_reaches_optimum_when_scores_are_scaled(scale):
    scores = [
        {parents: score * scale for parents, score in local_scores.items()}
        for local_scores in create_random_scores(2, 12)
    ]
    search = create_order_search(create_families(scores), 0)
    search.continue_search(10**7)
    assert_consistent_incumbent(search, scores)
    assert search.best_score == pytest.approx(solve_by_subset_dp(scores))
