"""Every implementation of `Solver` passes the same tests."""

import functools
import math
from dataclasses import replace

import pytest

from distbn.constraints.constraint_set import ConstraintSet
from distbn.constraints.graph_constraint import GraphConstraint
from distbn.constraints.statements import build_class_statements
from distbn.model.problem import Problem
from distbn.model.solution import Solution
from distbn.model.work import Workspace
from distbn.options.graph_class import GraphClass
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from distbn.runtime.pool import Pool
from distbn.solvers.chordal_solver import ChordalSolver
from distbn.solvers.defaults import create_solver
from distbn.solvers.forest_solver import ForestSolver
from distbn.solvers.portfolio import Portfolio
from tests.support.constraints import create_equivalent_scores
from tests.support.reference import (
    create_families,
    create_random_scores,
    run_search,
    solve_by_brute_force,
)
from tests.support.strategies import assert_optimal, create_forced_solver
from tests.support.virtual_executors import FaultyExecutor

CHORDAL = ConstraintSet(5, build_class_statements(GraphClass("chordal"), tuple("abcde")))
SOLVER_FACTORIES = {
    "branch and cut": lambda problem: create_forced_solver(problem, "cuts"),
    "forest": ForestSolver,
    "forest portfolio": create_solver,
    "chordal": ChordalSolver,
    "chordal portfolio": lambda problem: create_solver(problem, constraints=CHORDAL),
}

pytestmark = pytest.mark.parametrize("name", SOLVER_FACTORIES)


@functools.cache
def create_instance(name, seed=0):
    """Return a problem that the solver `name` can solve, and its optimum."""
    if name.startswith("chordal"):
        scores = create_equivalent_scores(seed, 5)
        constraint = GraphConstraint(CHORDAL, DEFAULT_PARAMETERS.constraints)
        optimum = solve_by_brute_force(scores, CHORDAL.is_satisfied_by)
        return Problem(create_families(scores), constraint), optimum
    scores = create_random_scores(seed, 5, max_parents=1 if name.startswith("forest") else 3)
    return Problem(create_families(scores)), solve_by_brute_force(scores)


def solve_instance(name):
    problem, _ = create_instance(name)
    return run_search(problem, SOLVER_FACTORIES[name](problem))


def test_solver_matches_brute_force_and_keeps_known_optimum(name):
    problem, optimum = create_instance(name)
    known_optimum = problem.find_feasible_selection(solve_instance(name)[0].incumbent.parents)
    problem = replace(problem, known_optimum=known_optimum)
    solver, bounds = run_search(problem, SOLVER_FACTORIES[name](problem))
    assert_optimal(solver, bounds, optimum)
    assert isinstance(solver, Portfolio) == name.endswith("portfolio")
    assert solver.open_count == 0


@pytest.mark.parametrize("seed", range(3))
def test_solver_is_optimal_under_faults(name, seed):
    problem, optimum = create_instance(name)
    solver, bounds = SOLVER_FACTORIES[name](problem), []
    Pool(FaultyExecutor(seed)).run_work(solver, on_result=lambda: bounds.append(solver.bound))
    assert_optimal(solver, bounds, optimum)


def test_exported_state_resumes_to_optimum(name):
    problem, optimum = create_instance(name)
    solver = SOLVER_FACTORIES[name](problem)
    workspace = Workspace(solver.shared)
    while not solver.is_finished:
        task = solver.lease_task(0)
        solver.accept_result(task, task.run(workspace))
        resumed = SOLVER_FACTORIES[name](problem)
        resumed.import_state(solver.export_state())
        assert (resumed.score, resumed.bound) == (solver.score, solver.bound)
        assert_optimal(*run_search(problem, resumed), optimum)


def test_submitted_solution_is_rescored_and_adopted(name):
    problem, optimum = create_instance(name)
    solver = SOLVER_FACTORIES[name](problem)
    parents = solve_instance(name)[0].incumbent.parents
    solver.submit_solution(Solution(parents, math.inf))
    assert solver.incumbent == (parents, pytest.approx(optimum))
    assert solver.export_warm_start().solution == solver.incumbent


def test_infeasible_or_unknown_solution_is_ignored(name):
    problem, _ = create_instance(name)
    solver = SOLVER_FACTORIES[name](problem)
    initial_score = solver.score
    solver.submit_solution(Solution(((1, 2, 3, 4), (), (), (), ()), math.inf))
    assert solver.score == initial_score


def test_solver_finishes_when_bound_reaches_cutoff(name):
    solver = SOLVER_FACTORIES[name](create_instance(name)[0])
    solver.set_cutoff(solver.bound - 1e-3)
    assert not solver.is_finished
    solver.set_cutoff(solver.bound)
    assert solver.is_finished
    assert solver.lease_task(0) is None
