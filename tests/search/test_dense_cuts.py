"""Searches with log-determinant cuts: optima, proofs, checkpoints and work."""

from dataclasses import replace

import numpy as np
import pytest

from distbn.checker.order_graph import compute_order_graph_bound
from distbn.exact.order_graph.determinant_bound import DeterminantBound
from distbn.formats.archive import read_archive
from distbn.model.work import Workspace
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from distbn.relaxation.cuts.cluster import ClusterCut
from distbn.relaxation.dual import Dual
from distbn.relaxation.relaxation import Relaxation
from distbn.search.branch_and_cut import BranchAndCutSolver
from distbn.search.serialized_cuts import SerializedCuts
from distbn.search.state_codec import decode_search_state
from distbn.separators.log_determinant_separator import LogDeterminantSeparator
from distbn.solvers.defaults import create_solver
from distbn.storage.scores_codec import decode_scored_input
from tests.support.exact_scores import create_dataset, create_ill_conditioned_values
from tests.support.greedy import create_dense_dataset
from tests.support.log_determinants import (
    FORCED_PARAMETERS,
    create_all_families,
    create_gaussian_problem,
    create_random_cut,
    decode_in_checker,
)
from tests.support.proofs import compute_solver_proved_bound
from tests.support.reference import (
    create_families,
    create_random_scores,
    run_search,
    solve_by_subset_dp,
)
from tests.support.runs import create_new_run, execute_on_one_worker
from tests.support.strategies import (
    assert_optimal,
    create_forced_solver,
    create_plugin_set,
    list_step_kinds,
)
from tests.support.verification import assert_invalid, edit_certificate, verify_run


def create_dense_cut_solver(problem, strategy):
    # The order graph needs an incumbent, which the LP alone is slow to find on many variables.
    plugins = create_plugin_set(strategy, heuristics=problem.families.variable_count > 12)
    plugins = plugins._replace(separators=(*plugins.separators, LogDeterminantSeparator))
    return BranchAndCutSolver(create_forced_solver(problem, strategy).shared, plugins)


def compute_optimum(families):
    ranges = map(range, families.offsets[:-1], families.offsets[1:], strict=True)
    return solve_by_subset_dp(
        [{families.get_parents(f): families.scores[f] for f in each} for each in ranges]
    )


def count_dense_cuts(solver):
    return solver.statistics.plugins["LogDeterminantSeparator"].found_count


def solve_and_check(problem, strategy):
    reference, _ = run_search(replace(problem, correlation=None, parameters=DEFAULT_PARAMETERS))
    problem = replace(
        problem, known_optimum=problem.find_feasible_selection(reference.incumbent.parents)
    )
    solver, bounds = run_search(problem, create_dense_cut_solver(problem, strategy))
    assert_optimal(solver, bounds, compute_optimum(problem.families))
    assert compute_solver_proved_bound(solver) == pytest.approx(solver.score, abs=1e-5)
    return solver


@pytest.mark.slow
@pytest.mark.parametrize(
    ("strategy", "variable_count", "score", "step_kind"),
    [
        ("cuts", 8, "bge", "bound"),
        ("branching", 7, "bic", "branch"),
        ("order graph", 11, "aic", "order"),
        ("cuts", 14, "bic", "bound"),
    ],
)
def test_search_matches_subset_dp_and_proves_its_bound(strategy, variable_count, score, step_kind):
    dataset = create_dense_dataset(variable_count, variable_count, 200, 3.5 / variable_count)
    solver = solve_and_check(create_gaussian_problem(dataset, score), strategy)
    assert count_dense_cuts(solver) > 0
    assert step_kind in list_step_kinds(solver)


@pytest.mark.slow
@pytest.mark.parametrize("noise", [1e-3, 1e-7, 0.0])
@pytest.mark.parametrize("kind", ["chain", "millions"])
def test_search_matches_subset_dp_when_columns_are_collinear(kind, noise):
    dataset = create_dataset(create_ill_conditioned_values(kind, noise))
    assert count_dense_cuts(solve_and_check(create_gaussian_problem(dataset, "bge"), "cuts")) > 0


@pytest.mark.slow
def test_search_proves_its_bound_when_the_root_splits():
    blocks = [create_dense_dataset(seed, 6, 400).columns for seed in (1, 2)]
    dataset = create_dataset([column.values for block in blocks for column in block])
    solver = solve_and_check(create_gaussian_problem(dataset), "cuts")
    assert count_dense_cuts(solver) > 0
    assert "split" in list_step_kinds(solver)


def test_activity_bounds_of_solver_and_checker_match_naive():
    cuts = [create_random_cut(seed, (0, 1, 2, 4, 5)[seed % 2 :]) for seed in range(11)]
    multipliers, unplaced = np.linspace(0.5, 3, 11), np.arange(64)
    dual = Dual(tuple(cuts), multipliers, 0.0, np.zeros(0))
    bounds = DeterminantBound(create_all_families(6), dual).compute_activity_bounds(unplaced)
    expected, checked = np.zeros((2, 64, 6))
    is_move = unplaced[:, None] >> np.arange(6) & 1 == 1
    for cut, multiplier in zip(cuts, multipliers, strict=True):
        checked += multiplier * cut.rhs
        decode_in_checker(cut).add_log_determinants(unplaced, unplaced, multiplier, checked)
        for state, variable in np.argwhere(is_move):
            placed = [v == variable or not is_move[state, v] for v in cut.members]
            log_determinant = np.linalg.slogdet(cut.matrix[np.ix_(placed, placed)])[1]
            expected[state, variable] += multiplier * (cut.rhs + log_determinant)
    assert bounds[is_move] == pytest.approx(expected[is_move], abs=1e-8)
    assert checked[is_move] == pytest.approx(expected[is_move], abs=1e-8)


@pytest.mark.parametrize("seed", range(6))
def test_checker_order_graph_keeps_the_optimum_under_any_cuts(seed):
    scores = create_random_scores(seed, 7)
    optimum, members = solve_by_subset_dp(scores), tuple(range(seed % 3, 7))
    weighted_cuts = [(decode_in_checker(create_random_cut(seed, members)), 0.5 * (1 + seed))]
    groups = [np.arange(3), np.arange(3, 7)]
    bound = compute_order_graph_bound(
        create_families(scores), weighted_cuts, [groups], optimum - 1e-6, 2**30
    )
    assert bound == pytest.approx(optimum, abs=1e-9)


def test_relaxation_prefers_dense_cuts_when_memory_is_limited():
    families, dense_cut = create_all_families(4), create_random_cut(0, (0, 1, 2, 3))
    parameters = DEFAULT_PARAMETERS.relaxation._replace(min_entry_capacity=families.family_count)
    relaxation = Relaxation(families, 1.0, 0, parameters)
    relaxation.add_cuts([ClusterCut((0, 1)), dense_cut])
    assert relaxation.cuts == [dense_cut]


def test_serialized_cuts_count_the_size_of_a_matrix():
    cut = create_random_cut(0, tuple(range(30)))
    assert SerializedCuts((cut,)).size_in_bytes >= len(cut.packed_matrix)


@pytest.mark.slow
def test_search_continues_from_a_state_with_dense_cuts():
    problem = create_gaussian_problem(create_dense_dataset(0, 9, 200))
    solver = create_dense_cut_solver(problem, "order graph")
    workspace, cuts = Workspace(solver.shared), []
    while all(cut.has_integer_coefficients for cut in cuts):
        task = solver.lease_task(0)
        solver.accept_result(task, task.run(workspace))
        components = decode_search_state(solver.export_state()).components
        cuts = [cut for _, nodes in components for node in nodes for cut in node.cuts]
    resumed = create_solver(problem)
    resumed.import_state(solver.export_state())
    assert_optimal(*run_search(problem, resumed), compute_optimum(problem.families))
    assert compute_solver_proved_bound(resumed) == pytest.approx(resumed.score, abs=1e-5)


@pytest.mark.slow
def test_run_stores_its_matrix_and_verify_rejects_a_tampered_one(tmp_path):
    table = np.array([column.values for column in create_dense_dataset(1, 7, 300).columns]).T
    path, directory = tmp_path / "table.csv", tmp_path / "run"
    np.savetxt(path, table, delimiter=",", header=",".join("abcdefg"), comments="")
    parameters = FORCED_PARAMETERS.override_values(
        order_graph_node={"max_group_size": 3, "min_group_size": 3, "states_before_forecast": 0},
        cut_loop={"base_node_solver_effort": -20_000_000},
    )
    run = create_new_run(path, directory, parameters=parameters, certificate=True, max_parents=5)
    assert execute_on_one_worker(run).status == "optimal"
    assert verify_run(directory).valid
    scored_input = decode_scored_input(read_archive(directory / "checkpoint" / "scores.npz"))
    assert scored_input.correlation.matrix == pytest.approx(np.corrcoef(table.T))

    def scale_matrices(arrays, factor):
        words = arrays["cuts"] = arrays["cuts"].astype("<i4")
        for cut in np.split(words, np.cumsum(arrays["cut_lengths"])[:-1]):
            if cut[0] == 3:
                cut[2 + cut[1] :].view("<f8")[:] *= factor

    edit_certificate(directory, lambda arrays: scale_matrices(arrays, 0.5))
    assert_invalid(directory, "prove")
    edit_certificate(directory, lambda arrays: scale_matrices(arrays, 8))
    assert_invalid(directory, "not positive definite")


@pytest.mark.slow
def test_dense_cuts_shrink_the_gap_at_equal_effort():
    parameters = DEFAULT_PARAMETERS.override_values(log_determinant={"min_root_effort": 0})
    dataset = create_dense_dataset(0, 32, 1000, density=0.1)
    problem, gaps = create_gaussian_problem(dataset, "bic", parameters, max_parents=4), []
    for correlation in (None, problem.correlation):
        solver = create_solver(replace(problem, correlation=correlation))
        workspace = Workspace(solver.shared)
        while solver.statistics.effort < 1e9 and not solver.is_finished:
            task = solver.lease_task(0)
            solver.accept_result(task, task.run(workspace))
        gaps.append(solver.bound - solver.score)
    assert gaps[1] < 0.5 * gaps[0], gaps


@pytest.mark.slow
def test_search_uses_no_dense_cuts_when_the_root_is_easy():
    dataset = create_dense_dataset(0, 40, 300, density=0.06)
    problem = create_gaussian_problem(dataset, "bic", DEFAULT_PARAMETERS, max_parents=2)
    solver, _ = run_search(problem)
    reference, _ = run_search(replace(problem, correlation=None))
    assert count_dense_cuts(solver) == 0
    assert solver.statistics.effort == reference.statistics.effort
