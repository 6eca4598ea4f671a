"""The bound during enumeration, compared with the optimum over all legal families."""

import math

import numpy as np
import pytest

from distbn.options.score_spec import ScoreSpec
from tests.support.enumeration import (
    DEFAULTS,
    create_enumerator,
    override_parameters,
    run_enumerator,
    run_tasks_out_of_order,
)
from tests.support.global_bounds import (
    SCORE_CASES,
    create_random_problem,
    create_unrestricted_problem,
)
from tests.support.naive_scores import create_continuous_dataset, create_discrete_dataset

# Small data sets take many tasks.
PARAMETERS = override_parameters(
    DEFAULTS, level={"max_task_seconds": 2e-6, "range_overhead_seconds": 0}
)


def collect_bounds(enumerator, uses_partial_level=False):
    """Return the bound before the first task, and after each result."""
    steps = run_tasks_out_of_order(enumerator, seed=1)
    compute_bound = enumerator.bound.compute_global_bound
    return [compute_bound(uses_partial_level), *(compute_bound(uses_partial_level) for _ in steps)]


@pytest.mark.slow
@pytest.mark.parametrize(("score", "kind"), SCORE_CASES)
@pytest.mark.parametrize("seed", range(4))
def test_global_bound_is_finite_valid_and_proved(score, kind, seed):
    problem = create_random_problem(score, kind, seed)
    bounds = collect_bounds(problem.create_enumerator(PARAMETERS))
    values = [bound.value for bound in bounds]
    assert math.isfinite(values[0])
    assert values == sorted(values, reverse=True)
    assert values[-1] <= sum(max(local.values()) for local in problem.scores) + 1e-6
    for value, proof in {bound.value: bound.proof for bound in bounds}.items():
        proved_bound = problem.check_proof(proof, int(proof["global_covered_size"][0]))
        assert problem.optimum - 1e-6 <= proved_bound <= value + 1e-6


@pytest.mark.parametrize(("score", "kind"), SCORE_CASES)
@pytest.mark.parametrize("seed", range(4))
def test_score_bound_holds_for_each_family(score, kind, seed):
    """An invalid bound on one variable could be masked in the sum."""
    problem = create_random_problem(score, kind, seed)
    score_bound = problem.create_enumerator().bound.score_bound
    for child, local in enumerate(problem.scores):
        penalties = score_bound.bound_penalties(
            np.full(len(local), child),
            np.array([*map(len, local)]),
            np.array([parent for parents in local for parent in parents], np.int32),
        )
        assert (penalties + list(local.values())).max() <= score_bound.fits[child] + 1e-7


@pytest.mark.parametrize(
    "dataset", [create_discrete_dataset(0, [2] * 6, 500), create_continuous_dataset(0, 6, 500)]
)
def test_initial_bound_equals_complete_dag_likelihood(dataset):
    problem = create_unrestricted_problem(dataset, "loglik")
    bound = problem.create_enumerator().bound.compute_global_bound()
    assert bound.value == pytest.approx(problem.optimum, abs=1e-6)


def test_global_bound_decreases_before_last_level():
    problem = create_unrestricted_problem(create_continuous_dataset(0, 7, 500), "bic")
    enumerator = problem.create_enumerator()
    first, *others = [bound.value for bound in collect_bounds(enumerator)]
    assert any(others[-1] < value < first for value in others)


def test_global_bound_decreases_within_level_when_partial_level_is_used():
    dataset = create_discrete_dataset(0, [5] * 40, 200)
    enumerator = create_enumerator(dataset, ScoreSpec("bdeu"), 1, parameters=PARAMETERS)
    bounds = collect_bounds(enumerator, uses_partial_level=True)
    assert len({bound.value for bound in bounds}) > 4
    assert bounds[-1].value == enumerator.bound.compute_global_bound().value


def score_parent_count(child, parents):
    return 100.0 * len(parents)


@pytest.mark.parametrize(
    "dataset", [create_discrete_dataset(0, [2] * 5, 10), create_continuous_dataset(0, 5, 10)]
)
def test_global_bound_is_infinite_until_finished_when_score_is_custom(dataset):
    problem = create_unrestricted_problem(dataset, score_parent_count, 2)
    bounds = collect_bounds(problem.create_enumerator(PARAMETERS))
    assert {bound.value for bound in bounds} == {math.inf, 1000}
    assert problem.check_proof(bounds[0].proof, 0) == math.inf
    assert problem.check_proof(bounds[-1].proof, 2) == pytest.approx(1000)


def test_global_bound_is_unchanged_by_resuming():
    arguments = create_discrete_dataset(0, [3] * 8, 300), ScoreSpec(), 2
    enumerator = create_enumerator(*arguments, parameters=PARAMETERS)
    states = [enumerator.export_state() for _ in run_tasks_out_of_order(enumerator, seed=1)]
    expected = enumerator.bound.compute_global_bound().value
    for arrays in states[::5]:
        resumed = create_enumerator(*arguments, parameters=PARAMETERS)
        resumed.import_state(arrays)
        assert resumed.bound.compute_global_bound().value >= expected
        run_enumerator(resumed)
        assert resumed.bound.compute_global_bound().value == pytest.approx(expected)
