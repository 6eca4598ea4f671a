import math
from dataclasses import replace

import pytest

from distbn.model.problem import NoAcyclicSelectionError, Problem
from distbn.model.work import Workspace
from distbn.options.runtime_options import RuntimeOptions
from distbn.relaxation.highs import LinearProgram
from distbn.runtime.pool import Pool, open_pool
from distbn.search.tasks import SubtaskTask
from distbn.solvers.defaults import create_solver
from tests.support.reference import (
    create_families,
    create_random_scores,
    run_search,
    solve_by_brute_force,
    solve_by_subset_dp,
)
from tests.support.strategies import (
    STRATEGIES,
    assert_optimal,
    create_forced_solver,
    list_step_kinds,
)
from tests.support.virtual_executors import FaultyExecutor


def solve_scores(scores, strategy, heuristics=False, memory=2**31, **overrides):
    problem = Problem(create_families(scores), memory=memory, keep_proof=True)
    return run_search(problem, create_forced_solver(problem, strategy, heuristics, **overrides))


def create_chained_blocks(seed, block_count, block_size):
    """Return hard blocks and their optimum. Suboptimal families join them in one long cycle."""
    scores, optimum, variable_count = [], 0.0, block_count * block_size
    for block in range(block_count):
        block_scores = create_random_scores(seed + block, block_size, set_count=12)
        optimum += solve_by_subset_dp(block_scores)
        offset = block * block_size
        for local in block_scores:
            shifted = {tuple(p + offset for p in parents): s for parents, s in local.items()}
            link = ((offset + block_size) % variable_count,)
            scores.append(shifted | {link: local[()] - 5.0 - block % 3})
    return scores, optimum


@pytest.mark.slow
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_search_matches_brute_force(strategy):
    for seed in range(4):
        scores = create_random_scores(seed, 5, max_parents=4)
        assert_optimal(*solve_scores(scores, strategy), solve_by_brute_force(scores))


@pytest.mark.slow
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_search_matches_subset_dp_and_keeps_known_optimum(strategy):
    step_kinds = set()
    variable_counts = (7, 8, 8, 9) if strategy == "branching" else (8, 9, 10, 11, 14)
    for seed, variable_count in enumerate(variable_counts):
        scores = create_random_scores(seed, variable_count, set_count=20)
        problem = Problem(create_families(scores), keep_proof=True)
        known_optimum = problem.find_feasible_selection(run_search(problem)[0].incumbent.parents)
        problem = replace(problem, known_optimum=known_optimum)
        solver, bounds = run_search(problem, create_forced_solver(problem, strategy))
        assert_optimal(solver, bounds, solve_by_subset_dp(scores))
        step_kinds |= list_step_kinds(solver)
    assert ("order" in step_kinds) == (strategy in ("default", "order graph"))
    assert "branch" in step_kinds or strategy != "branching"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("strategy", "expected_subtask"),
    [
        ("cuts", "LocalCutSubtask"),
        ("branching", "StrongBranchingSubtask"),
        ("order graph", "ExpansionSubtask"),
    ],
)
def test_search_is_optimal_with_subtasks_and_faults(strategy, expected_subtask, monkeypatch):
    subtask_names, run_subtask = set(), SubtaskTask.run

    def record_subtask(task, workspace):
        subtask_names.add(type(task.subtask).__name__)
        return run_subtask(task, workspace)

    def check_seed(seed):
        scores, bounds = create_random_scores(seed, 9, set_count=25), []
        solver = create_forced_solver(
            Problem(create_families(scores)),
            strategy,
            heuristics=True,
            cut_round={"min_subtask_effort": 1},
            order_graph_node={"min_states_per_subtask": 1, "max_states_per_subtask": 50},
            scheduling={"idle_task_effort": 100_000},
        )
        if seed % 2:
            pool = Pool(FaultyExecutor(seed))
            pool.run_work(solver, on_result=lambda: bounds.append(solver.bound))
        else:
            with open_pool(RuntimeOptions(3, "local")) as pool:
                pool.run_work(solver, on_result=lambda: bounds.append(solver.bound))
        assert_optimal(solver, bounds, solve_by_subset_dp(scores))

    monkeypatch.setattr(SubtaskTask, "run", record_subtask)
    for seed in range(8):
        check_seed(seed)
    assert expected_subtask in subtask_names


@pytest.mark.slow
@pytest.mark.parametrize("heuristics", [True, False])
def test_search_splits_more_than_64_variables(heuristics):
    scores, optimum = create_chained_blocks(0, block_count=12, block_size=6)
    solver, bounds = solve_scores(scores, "cuts", heuristics)
    assert_optimal(solver, bounds, optimum)
    assert "split" in list_step_kinds(solver) or not heuristics


def test_bound_holds_across_split_when_incumbent_is_suboptimal():
    scores, optimum = create_chained_blocks(2, block_count=3, block_size=6)
    for variable in range(6):
        del scores[variable][6,]
    solver, bounds = solve_scores(scores, "cuts")
    assert "split" in list_step_kinds(solver)
    assert_optimal(solver, bounds, optimum)


def test_order_graph_solves_64_variables():
    ring = [{(): 0.0, ((v + 1) % 64,): 1.0 + v % 5, ((v - 1) % 64,): 1.5} for v in range(64)]
    expected = solve_scores(ring, "cuts", heuristics=True)[0].score
    solver, bounds = solve_scores(
        ring, "default", order_graph_node={"max_direct_dp_variables": 64, "max_group_size": 12}
    )
    assert "order" in list_step_kinds(solver)
    assert_optimal(solver, bounds, expected)


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["cuts", "branching"])
def test_state_exported_during_any_task_resumes_to_optimum(strategy):
    scores, optimum = create_chained_blocks(4, block_count=2, block_size=7)
    problem = Problem(create_families(scores))
    solver, states = create_forced_solver(problem, strategy, heuristics=True), []
    workspace = Workspace(solver.shared)
    while not solver.is_finished:
        task = solver.lease_task(0)
        states.append(solver.export_state())
        solver.accept_result(task, task.run(workspace))
    for state in states[:: 1 + len(states) // 6]:
        resumed = create_forced_solver(problem, strategy, heuristics=True)
        resumed.import_state(state)
        assert_optimal(*run_search(problem, resumed), optimum)


def test_solution_submitted_after_split_becomes_incumbent():
    scores, optimum = create_chained_blocks(2, block_count=3, block_size=6)
    for variable in range(6):
        del scores[variable][6,]
    problem = Problem(create_families(scores), keep_proof=True)
    solver = create_forced_solver(problem, "cuts")
    workspace = Workspace(solver.shared)
    while "split" not in list_step_kinds(solver):
        task = solver.lease_task(0)
        solver.accept_result(task, task.run(workspace))
    assert solver.score < optimum - 1e-3
    solver.submit_solution(run_search(problem)[0].incumbent)
    assert solver.score == pytest.approx(optimum)
    assert_optimal(*run_search(problem, solver), optimum)


def test_search_ends_with_true_bound_when_queue_exceeds_memory():
    scores = create_random_scores(0, 10)
    solver, bounds = solve_scores(scores, "branching", memory=6000)
    assert solver.is_out_of_memory
    assert solver.score - 1e-6 <= solve_by_subset_dp(scores) < min(bounds)


def test_search_is_deterministic_on_one_worker():
    scores = create_random_scores(1, 11)
    first, first_bounds = solve_scores(scores, "cuts", heuristics=True)
    second, second_bounds = solve_scores(scores, "cuts", heuristics=True)
    assert first_bounds == second_bounds
    assert (first.incumbent, first.statistics) == (second.incumbent, second.statistics)


def test_cyclic_families_raise_error_with_variables():
    with pytest.raises(NoAcyclicSelectionError) as error:
        create_solver(Problem(create_families([{(): 0}, {(2,): 0}, {(0, 1): 0}])))
    assert error.value.variables == (1, 2)


@pytest.mark.slow
def test_search_ends_without_incumbent_when_constraint_is_infeasible():
    class InfeasibleConstraint:
        is_satisfied_by = staticmethod(lambda parents: False)
        separate_cuts = find_solutions = staticmethod(lambda *_: [])

    families = create_families(create_random_scores(0, 3))
    solver, _ = run_search(Problem(families, InfeasibleConstraint()))
    assert solver.incumbent is None
    assert solver.bound == -math.inf


@pytest.mark.parametrize("max_iterations_per_row", [0, 10])
def test_search_is_optimal_when_lp_stops_early(max_iterations_per_row, monkeypatch):
    run_simplex = LinearProgram.run_simplex
    monkeypatch.setattr(
        LinearProgram, "run_simplex", lambda lp, limit: run_simplex(lp, min(limit, 25))
    )
    scores = create_random_scores(2, 6, set_count=12)
    relaxation = {"max_iterations_per_row": max_iterations_per_row, "max_solve_effort": 0}
    solver, bounds = solve_scores(scores, "cuts", heuristics=True, relaxation=relaxation)
    assert_optimal(solver, bounds, solve_by_subset_dp(scores))
