"""Solve batches under faulty schedules, compared with brute force and with separate solvers."""

import itertools
import math
import pickle
import random

import numpy as np
import pytest

from distbn.analysis.solves.absent_edge_ranking import AbsentEdgeRanking
from distbn.analysis.solves.class_ranking import ClassRanking
from distbn.analysis.solves.edge_changes import EdgeChange, EdgeChangeBatch
from distbn.analysis.solves.ranking import RankingLimits
from distbn.analysis.solves.shared_relaxation import SharedRelaxation
from distbn.analysis.solves.solve_batch import BatchInput
from distbn.model.family_lookup import find_selection
from distbn.model.problem import Problem
from distbn.model.work import Workspace
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from distbn.solvers.defaults import create_solver
from distbn.solvers.root_cut_loop import RootCutLoop
from tests.support.analysis_reference import DagEnumeration, compute_class_key, is_adjacent
from tests.support.reference import create_families, create_random_scores

TOLERANCE = 1e-5


def run_tasks_out_of_order(work, seed=0, check_invariant=lambda: None):
    """Simulate three workers that finish in any order, and lose tasks and their warm state."""
    rng, leased_tasks = random.Random(seed), {}
    workspaces = {worker_id: Workspace(work.shared) for worker_id in range(3)}
    while not work.is_finished:
        for worker_id in workspaces:
            if worker_id not in leased_tasks and (task := work.lease_task(worker_id)):
                leased_tasks[worker_id] = task
        if work.is_finished:
            break
        task = leased_tasks.pop(worker_id := rng.choice(list(leased_tasks)))
        if rng.random() < 0.1:
            work.release_task(task)
            workspaces[worker_id].scratch.clear()
        else:
            work.accept_result(task, pickle.loads(pickle.dumps(task)).run(workspaces[worker_id]))
        check_invariant()
    return work


def find_optimum(scores):
    return run_tasks_out_of_order(create_solver(Problem(create_families(scores)))).incumbent


def create_batch_input(scores, parameters=DEFAULT_PARAMETERS):
    """Return the input of a batch, and the optimum."""
    families, optimum = create_families(scores), find_optimum(scores)
    problem = Problem(families, parameters=parameters)
    selection = find_selection(families, optimum.parents)
    root = run_tasks_out_of_order(RootCutLoop(problem, selection)).root_relaxation
    dual = root.compute_dual(families)
    relaxation = SharedRelaxation(problem, root.cuts, root.basic_families, dual)
    is_undominated = np.ones(families.family_count, np.bool_)
    return BatchInput(relaxation, [selection], is_undominated, optimum.score), optimum


def list_changes(dag):
    arcs = [(parent, child) for child, parents in enumerate(dag) for parent in parents]
    return [EdgeChange(*arc, is_reversal) for arc in arcs for is_reversal in (False, True)]


def assert_ranking_is_valid(ranking, expected_scores):
    scores = [entry.score for entry in ranking.entries.values()]
    for expected, score in itertools.zip_longest(expected_scores, scores, fillvalue=-math.inf):
        assert score - TOLERANCE <= expected <= max(score, ranking.open_bound) + TOLERANCE


@pytest.fixture(scope="module", params=range(6))
def instance(request):
    """A seed, the enumeration of a random problem, its batch input and its optimum."""
    seed = request.param
    scores = create_random_scores(seed, 5, set_count=4 + 2 * seed, max_parents=4)
    return seed, DagEnumeration(scores), *create_batch_input(scores)


@pytest.mark.slow
def test_edge_change_bounds_hold_at_every_step_and_converge(instance):
    seed, reference, batch_input, optimum = instance
    batch = EdgeChangeBatch(batch_input, list_changes(optimum.parents))
    expected_scores = [
        reference.maximize_with_arc(head, tail)
        if is_reversal
        else reference.maximize_without_edge(tail, head)
        for tail, head, is_reversal in batch.solves_by_change
    ]

    def check_bounds():
        for solve, expected in zip(batch.solves, expected_scores, strict=True):
            assert solve.score - TOLERANCE <= expected <= solve.bound + TOLERANCE

    run_tasks_out_of_order(batch, seed, check_bounds)
    assert [solve.score for solve in batch.solves] == pytest.approx(expected_scores)


def test_absent_edge_bounds_hold_at_every_step_and_converge(instance):
    seed, reference, batch_input, optimum = instance
    scores = [
        reference.maximize_with_edge(*pair)
        for pair in itertools.combinations(range(5), 2)
        if not is_adjacent(optimum.parents, *pair)
    ]
    expected = sorted(scores, reverse=True)[:2]
    ranking = AbsentEdgeRanking(batch_input, RankingLimits(2))
    run_tasks_out_of_order(ranking, seed, lambda: assert_ranking_is_valid(ranking, expected))
    assert ranking.is_complete
    for pair, entry in ranking.entries.items():
        assert entry.score == pytest.approx(reference.maximize_with_edge(*pair))


@pytest.mark.slow
def test_class_bounds_hold_at_every_step_and_converge(instance):
    seed, reference, batch_input, _ = instance
    expected = reference.list_class_scores(15)
    ranking = ClassRanking(batch_input, RankingLimits(15), tuple("abcde"))
    run_tasks_out_of_order(ranking, seed, lambda: assert_ranking_is_valid(ranking, expected))
    assert [entry.score for entry in ranking.entries.values()] == pytest.approx(expected)
    dags = map(ranking.shared.families.get_parent_sets, ranking.selections)
    assert len(set(map(compute_class_key, dags))) == len(expected)


@pytest.mark.slow
def test_class_ranking_finds_all_185_classes_of_four_variables_when_all_tie():
    scores = [dict.fromkeys(parent_sets, 0.0) for parent_sets in create_random_scores(0, 4)]
    batch_input, _ = create_batch_input(scores)
    ranking = run_tasks_out_of_order(ClassRanking(batch_input, RankingLimits(200), tuple("abcd")))
    assert ranking.is_complete
    assert len(ranking.entries) == 185


@pytest.mark.slow
def test_class_ranking_does_not_enumerate_class_members():
    """Twenty disjoint edges form a class of 2^20 DAGs."""
    scores = [{(): 0.0, (v ^ 1,): 1.0 + v // 2} for v in range(40)]
    batch_input, optimum = create_batch_input(scores)
    variables = tuple(map(str, range(40)))
    ranking = run_tasks_out_of_order(ClassRanking(batch_input, RankingLimits(6), variables))
    assert [optimum.score - entry.score for entry in ranking.entries.values()] == [0, 1, 2, 3, 3, 4]


@pytest.mark.slow
def test_edge_changes_match_separate_solvers_when_nodes_are_suspended():
    scores = create_random_scores(4, 22, set_count=14)
    parameters = DEFAULT_PARAMETERS.override_values(analysis={"min_task_effort": 1})
    batch_input, optimum = create_batch_input(scores, parameters)
    batch = run_tasks_out_of_order(
        EdgeChangeBatch(batch_input, list_changes(optimum.parents)[::16])
    )
    for (tail, head, is_reversal), solve in batch.solves_by_change.items():
        restricted = list(scores)
        restricted[head] = {s: x for s, x in scores[head].items() if tail not in s}
        restricted[tail] = {s: x for s, x in scores[tail].items() if (head in s) == is_reversal}
        expected = find_optimum(restricted).score if restricted[tail] else -math.inf
        assert (solve.score, solve.bound) == pytest.approx((expected, expected), abs=TOLERANCE)
