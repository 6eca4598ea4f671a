"""The search for a global bound, compared with the optimum over all legal families."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from distbn.model.dataset import ContinuousColumn, Dataset
from distbn.model.problem import is_gap_closed
from tests.support.global_bounds import (
    SCORE_CASES,
    create_collider_dataset,
    create_dense_dataset,
    create_parity_dataset,
    create_random_problem,
    create_unrestricted_problem,
    run_bound_search,
)
from tests.support.naive_scores import create_categorical
from tests.support.reference import compute_score, is_acyclic

LARGE_UNITS_CASE = Path(__file__).parents[1] / "cases" / "33-total-in-large-units"


@pytest.mark.slow
@pytest.mark.parametrize(("score", "kind"), SCORE_CASES)
@pytest.mark.parametrize("seed", range(4))
def test_search_bounds_are_valid_and_proved(score, kind, seed):
    problem = create_random_problem(score, kind, seed)
    for covered_size in range(4):
        effort_limit = [10**9, 10**7, 4 * 10**7][(seed + covered_size) % 3]
        search = problem.create_search(covered_size, effort_limit)
        bounds = run_bound_search(search, seed if covered_size % 2 else None)
        values = [bound.value for bound in bounds]
        assert math.isfinite(values[0])
        assert values == sorted(values, reverse=True)
        assert values[-1] >= problem.optimum - 1e-6
        parents, incumbent_score = search.incumbent
        assert is_acyclic(parents)
        assert incumbent_score == pytest.approx(compute_score(problem.scores, parents))
        # The certificate may cover more parents than the proof does.
        proved_bound = problem.check_proof(bounds[-1].proof, covered_size + seed % 2)
        assert problem.optimum - 1e-6 <= proved_bound <= values[-1] + 2e-6


@pytest.mark.parametrize("case", json.loads((LARGE_UNITS_CASE / "expected.json").read_text()))
def test_search_bounds_are_valid_when_total_has_large_units(case):
    table = np.genfromtxt(LARGE_UNITS_CASE / case["data"], delimiter=",", names=True)
    dataset = Dataset(tuple(ContinuousColumn(v, table[v].copy()) for v in table.dtype.names))
    problem = create_unrestricted_problem(dataset, case["score"].removesuffix("-g"))
    for covered_size in range(3):
        value, proof = run_bound_search(problem.create_search(covered_size))[-1]
        assert case["optimum"] - 1e-5 <= problem.check_proof(proof, covered_size) <= value + 2e-6
        assert math.isfinite(value)


def test_search_is_finished_at_once_when_penalty_excludes_unscored_sets():
    values = np.random.default_rng(1).integers(2, size=(6, 300))
    dataset = Dataset(tuple(create_categorical(f"v{v}", row) for v, row in enumerate(values)))
    problem = create_unrestricted_problem(dataset, "bic")
    search = problem.create_search(3)
    assert search.is_finished
    assert search.bound.value == search.incumbent.score == pytest.approx(problem.optimum)


@pytest.mark.parametrize("score", ["bic", "bge"])
def test_search_closes_gap_when_only_acyclicity_excludes_unscored_sets(score):
    problem = create_unrestricted_problem(create_collider_dataset(), score)
    best_parents = max(problem.scores[0], key=problem.scores[0].get)
    assert len(best_parents) == 6
    search = problem.create_search(2)
    incumbent, bounds = search.incumbent, run_bound_search(search)
    assert bounds[0].value > incumbent.score + 10
    assert is_gap_closed(bounds[-1].value, incumbent.score)
    assert problem.check_proof(bounds[-1].proof, 2) == pytest.approx(problem.optimum, abs=2e-6)


@pytest.mark.parametrize(
    "dataset", [create_parity_dataset(0, 6, 300), create_dense_dataset(0, 6, 300)]
)
def test_search_proves_better_dag_when_optimum_has_unscored_set(dataset):
    problem = create_unrestricted_problem(dataset, "bic")
    search = problem.create_search(1)
    assert search.incumbent.score < problem.optimum - 10
    run_bound_search(search)
    assert search.incumbent.score == pytest.approx(problem.optimum, abs=1e-6)
    assert is_gap_closed(search.bound.value, search.incumbent.score)


class SingleParentConstraint:
    def is_satisfied_by(self, parents):
        return max(map(len, parents)) <= 1


def test_search_keeps_incumbent_when_better_dags_are_infeasible():
    problem = create_unrestricted_problem(create_parity_dataset(0, 6, 300), "bic")
    search = problem.create_search(1, constraint=SingleParentConstraint())
    incumbent = search.incumbent
    run_bound_search(search)
    assert search.incumbent == incumbent
    assert search.bound.value == pytest.approx(problem.optimum)


def test_search_is_finished_with_infinite_bound_when_score_is_custom():
    dataset = create_parity_dataset(0, 4, 20)
    search = create_unrestricted_problem(dataset, lambda child, parents: 1.0).create_search(1)
    assert search.is_finished
    assert search.bound.value == math.inf


@pytest.mark.slow
def test_search_is_deterministic_and_ends_near_effort_limit():
    problem = create_unrestricted_problem(create_dense_dataset(0, 12, 500), "loglik", 4)
    searches = [problem.create_search(1, 10**8, extension_factor=1) for _ in range(2)]
    first, second = ([bound.value for bound in run_bound_search(search)] for search in searches)
    assert first == second
    assert first[0] > first[-1] > searches[0].incumbent.score + 0.1
    assert 0.5e8 < searches[0].statistics.effort < 3e8


@pytest.mark.parametrize(("gap_fraction", "is_closed"), [(0.0, False), (0.9, True)])
def test_search_extends_effort_limit_when_gap_falls_below_fraction(gap_fraction, is_closed):
    problem = create_unrestricted_problem(create_dense_dataset(0, 8, 300), "bic")
    overrides = {"extension_gap_fraction": gap_fraction, "extension_factor": 100}
    search = problem.create_search(1, 10**7, **overrides)
    assert is_gap_closed(run_bound_search(search)[-1].value, problem.optimum) == is_closed
