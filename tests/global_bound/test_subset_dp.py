"""The subset DP and its kernels, compared with the optimum over all legal families."""

import math
from dataclasses import replace

import numpy as np
import pytest

from distbn.global_bound.subset_dp.search import SubsetDpSearch
from distbn.global_bound.subset_dp.set_values import compute_set_values
from distbn.global_bound.subset_dp.tables import (
    append_inner_variables,
    maximise_over_subsets,
    raise_family_scores,
)
from distbn.global_bound.subset_dp.tasks import list_bits
from distbn.model.dataset import ContinuousColumn
from distbn.model.work import Workspace
from distbn.runtime.pool import Pool
from tests.support.global_bounds import (
    create_dense_dataset,
    create_random_problem,
    create_unrestricted_problem,
)
from tests.support.reference import compute_score, is_acyclic
from tests.support.subset_dp import (
    compute_checker_bound,
    create_linear_dataset,
    create_subset_dp_plan,
)
from tests.support.virtual_executors import FaultyExecutor


def run_subset_dp(plan):
    search, workspace = SubsetDpSearch(plan), Workspace(plan)
    while not search.is_finished:
        task = search.lease_task(0)
        search.accept_result(task, task.run(workspace))
    return search


def assert_optimal(problem, search):
    parents = [search.parents.get(v, ()) for v in range(problem.variable_count)]
    assert is_acyclic(parents)
    assert search.optimum == pytest.approx(problem.optimum, abs=1e-7)
    assert compute_score(problem.scores, parents) == pytest.approx(problem.optimum, abs=1e-7)
    assert search.progress == 1


@pytest.mark.parametrize("score", ["bic", "bge"])
def test_set_values_match_scorer(score):
    problem = create_unrestricted_problem(create_linear_dataset(0, 7), score)
    (function,), included, free = create_subset_dp_plan(problem).functions, [5, 1], [6, 0, 3, 2]
    sets = [included + [free[bit] for bit in list_bits(mask)] for mask in range(16)]
    scorer = problem.plan.scorer_set.get_scorer(0)
    expected = [scorer.compute_set_values(0, np.array([s], np.int32)).values[0] for s in sets]
    assert compute_set_values(function, included, free) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("child", range(5))
@pytest.mark.parametrize("max_size", [2, 4])
def test_family_scores_match_naive(child, max_size):
    rng = np.random.default_rng(child)
    values, table = rng.normal(size=32), rng.normal(size=16)
    masks = [mask for mask in range(32) if not mask >> child & 1]
    expected = [
        max(entry, values[mask | 1 << child] - values[mask])
        if mask.bit_count() <= max_size
        else entry
        for entry, mask in zip(table, masks, strict=True)
    ]
    raise_family_scores(table, values[1 << child :], values, child, max_size)
    assert table.tolist() == expected


@pytest.mark.parametrize(("allowed", "required"), [(31, 0), (27, 0), (31, 4), (29, 9)])
def test_subset_maxima_match_naive(allowed, required):
    table = np.random.default_rng(0).normal(size=32)
    legal = [mask for mask in range(32) if mask | required == mask & allowed]
    expected = [
        max((table[s] for s in legal if s & mask == s), default=-math.inf) for mask in range(32)
    ]
    maximise_over_subsets(table, allowed, required)
    assert table.tolist() == expected


def test_prefix_scores_match_naive():
    rng = np.random.default_rng(0)
    tables, scores = rng.normal(size=(5, 16)), rng.normal(size=32)
    expected, last_variables = [(score, 255) for score in scores], np.full(32, 255, np.uint8)
    for mask in range(32):
        for v in list_bits(mask):
            index = [m for m in range(32) if not m >> v & 1].index(previous := mask ^ 1 << v)
            expected[mask] = max(expected[mask], (expected[previous][0] + tables[v, index], v))
    append_inner_variables(tables, scores, last_variables)
    assert list(zip(scores, last_variables, strict=True)) == expected


@pytest.mark.parametrize("score", ["bic", "aic", "loglik", "bge"])
@pytest.mark.parametrize("seed", range(12))
def test_search_and_checker_match_brute_force(score, seed):
    problem = create_random_problem(score, "continuous", seed)
    is_constant = np.array([column.is_constant for column in problem.dataset.columns])
    required = problem.rules.required & ~is_constant & ~is_constant[:, None]
    problem = replace(problem, rules=replace(problem.rules, required=required))
    for inner_count in (1, 3, 6):
        plan = create_subset_dp_plan(problem, inner_count)
        assert_optimal(problem, run_subset_dp(plan))
        assert_optimal(problem, run_subset_dp(replace(plan, memory=plan.required_bytes)))
        bound = compute_checker_bound(problem, min_low_count=inner_count)
        assert problem.optimum <= bound <= problem.optimum + 1e-7


@pytest.mark.slow
@pytest.mark.parametrize(
    ("score", "variable_count", "max_parents"), [("bic", 14, 3), ("aic", 11, None), ("bge", 12, 5)]
)
def test_search_matches_brute_force_when_table_is_larger(score, variable_count, max_parents):
    dataset = create_linear_dataset(variable_count, variable_count)
    problem = create_unrestricted_problem(dataset, score, max_parents)
    assert_optimal(problem, run_subset_dp(create_subset_dp_plan(problem, 8)))
    assert compute_checker_bound(problem) == pytest.approx(problem.optimum, abs=1e-7)


@pytest.mark.parametrize("score", ["bic", "bge"])
@pytest.mark.parametrize("noise", [1e-1, 1e-2, 5e-3, 1e-4, 1e-7, 0.0])
def test_plan_is_exact_or_absent_when_columns_are_nearly_collinear(score, noise):
    problem = create_unrestricted_problem(create_dense_dataset(0, 6, 100, noise), score)
    plan = create_subset_dp_plan(problem)
    assert (plan is None) == (noise < 1e-3)
    if plan:
        assert_optimal(problem, run_subset_dp(plan))
        assert compute_checker_bound(problem) == pytest.approx(problem.optimum, abs=1e-7)


@pytest.mark.parametrize("kind", ["categorical", "mixed", "wide"])
def test_plan_is_absent_when_table_is_unsupported(kind):
    assert create_subset_dp_plan(create_random_problem("bic", kind, 0)) is None


def test_plan_is_absent_when_column_is_constant_in_observed_rows():
    dataset = create_linear_dataset(0, 4)
    dose = ContinuousColumn("dose", np.maximum(np.arange(200.0), 150))
    dataset = replace(
        dataset, columns=(*dataset.columns, dose), intervened={0: np.arange(150, 200)}
    )
    assert create_subset_dp_plan(create_unrestricted_problem(dataset, "bic")) is None


def test_plan_is_absent_when_memory_is_insufficient():
    problem = create_unrestricted_problem(create_linear_dataset(0, 8), "bic")
    required_bytes = create_subset_dp_plan(problem).required_bytes
    assert create_subset_dp_plan(problem, memory=required_bytes).max_cached_block_count == 0
    assert create_subset_dp_plan(problem, memory=required_bytes - 1) is None


@pytest.mark.parametrize("seed", range(4))
def test_search_matches_brute_force_when_workers_fail(seed):
    problem = create_unrestricted_problem(create_linear_dataset(seed, 7), "bic")
    search, executor = SubsetDpSearch(create_subset_dp_plan(problem)), FaultyExecutor(seed)
    Pool(executor).run_work(search)
    assert executor.fault_count > 0
    assert_optimal(problem, search)


def test_search_repeats_task_when_it_was_stopped():
    problem = create_unrestricted_problem(create_linear_dataset(0, 5), "bic")
    search = SubsetDpSearch(plan := create_subset_dp_plan(problem))
    while not search.is_finished:
        task = search.lease_task(0)
        search.accept_result(task, task.run(Workspace(plan, should_stop=lambda: True)))
        assert search.lease_task(0) is task
        search.accept_result(task, task.run(Workspace(plan)))
    assert_optimal(problem, search)
