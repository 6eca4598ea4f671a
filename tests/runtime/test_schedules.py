"""The real solver, under schedules that delay, drop and duplicate its results."""

import functools

import pytest

from distbn.model.problem import Problem
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from distbn.options.runtime_options import RuntimeOptions
from distbn.runtime.pool import Pool, open_pool
from distbn.solvers.defaults import create_solver
from tests.support.reference import (
    compute_score,
    create_families,
    create_random_scores,
    is_acyclic,
    solve_by_brute_force,
    solve_by_subset_dp,
)
from tests.support.virtual_executors import FaultyExecutor

# With short tasks, the nodes of a small problem are suspended and resumed as in a large one.
PARAMETERS = DEFAULT_PARAMETERS.override_values(
    scheduling={
        "min_task_effort": 1_000_000,
        "max_task_effort": 1_000_000,
        "base_heuristic_effort": 100_000,
    }
)


class MaxArcsConstraint:
    """Separates no cuts, so that even a tiny problem requires branching."""

    is_satisfied_by = staticmethod(lambda parents: sum(map(len, parents)) <= 2)
    separate_cuts = find_solutions = staticmethod(lambda *_: [])


@functools.cache
def create_unconstrained_instance(seed):
    scores = create_random_scores(seed, 7 + seed % 3, set_count=12)
    problem = Problem(create_families(scores), seed=seed, parameters=PARAMETERS)
    return scores, problem, solve_by_subset_dp(scores)


def create_branching_instance(seed):
    scores = create_random_scores(seed, 3)
    return (
        scores,
        Problem(create_families(scores), MaxArcsConstraint(), parameters=PARAMETERS),
        solve_by_brute_force(scores, MaxArcsConstraint.is_satisfied_by),
    )


def solve_and_check(pool, scores, problem, optimum):
    """Check every intermediate bound and the optimum. Return the peak number of open nodes."""
    solver, open_counts = create_solver(problem), [1]

    def check_bounds():
        assert solver.score - 1e-6 <= optimum <= solver.bound + 1e-6
        assert len(open_counts) < 5000, "the search does not terminate"
        open_counts.append(solver.open_count)

    pool.run_work(solver, on_result=check_bounds)
    parents = solver.incumbent.parents
    assert is_acyclic(parents)
    actual = [solver.bound, solver.score, compute_score(scores, parents)]
    assert actual == pytest.approx([optimum] * 3, abs=1e-6)
    return max(open_counts)


@pytest.mark.slow
@pytest.mark.parametrize("first_seed", range(0, 1000, 250))
def test_search_finds_optimum_under_faulty_schedules(first_seed):
    executors = [FaultyExecutor(seed) for seed in range(first_seed, first_seed + 250)]
    for seed, executor in enumerate(executors, first_seed):
        solve_and_check(Pool(executor), *create_unconstrained_instance(seed % 25))
    assert sum(executor.fault_count for executor in executors) > 250


@pytest.mark.slow
def test_branching_search_finds_optimum_under_faulty_schedules():
    widths = [
        solve_and_check(Pool(FaultyExecutor(seed)), *create_branching_instance(seed))
        for seed in range(20)
    ]
    assert sum(width > 1 for width in widths) > 10


@pytest.mark.slow
@pytest.mark.parametrize("worker_count", [1, 3])
def test_search_finds_optimum_on_threads(worker_count):
    with open_pool(RuntimeOptions(worker_count, "local")) as pool:
        for instance in [
            *map(create_unconstrained_instance, range(25)),
            create_branching_instance(0),
        ]:
            solve_and_check(pool, *instance)
