"""The forest algorithms, the annealers and the chordal dynamic program, on larger problems."""

import functools
import itertools
import math
import random

import networkx as nx
import numpy as np
import pytest

from distbn.constraints.annealing import ArcAnnealer
from distbn.constraints.constraint_set import ConstraintSet, InfeasibleError
from distbn.constraints.graph_constraint import GraphConstraint
from distbn.constraints.statements import Statement
from distbn.constraints.subtours import separate_subtours
from distbn.constraints.tree_annealing import TreeAnnealer
from distbn.exact.forest import find_optimal_forest
from distbn.model.problem import Problem
from distbn.model.work import Workspace
from distbn.options.parameters.constraints import ConstraintParameters
from distbn.relaxation.cuts.counting import CountingCut
from distbn.solvers.chordal_solver import ChordalSolver, ThresholdTask
from distbn.solvers.defaults import create_solver
from distbn.solvers.presolve import presolve_families
from tests.support.constraints import create_equivalent_scores, satisfies_statements
from tests.support.reference import (
    compute_score,
    create_families,
    create_random_scores,
    is_acyclic,
    list_subsets,
    run_search,
)


def build_constraint_set(count, **statements):
    return ConstraintSet(count, [Statement(kind, value, "") for kind, value in statements.items()])


def create_random_score_matrix(seed, count, symmetric):
    gains = np.random.default_rng(seed).normal(size=(count, count))
    gains = gains + gains.T if symmetric else gains - 1.5
    gains = gains.round() if seed % 2 else gains
    np.fill_diagonal(gains, 0)
    return gains


def convert_to_local_scores(score_matrix):
    rows = enumerate(score_matrix.tolist())
    return [{() if p == v else (p,): s for p, s in enumerate(row)} for v, row in rows]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("symmetric", [False, True])
def test_optimal_forest_matches_networkx(seed, symmetric):
    score_matrix = create_random_score_matrix(seed, 30, symmetric)
    arcs, edges = nx.DiGraph(), nx.Graph()
    for child, parent in itertools.permutations(range(30), 2):
        arcs.add_edge(parent, child, weight=score_matrix[child, parent])
        edges.add_edge(
            parent, child, weight=max(score_matrix[child, parent], score_matrix[parent, child])
        )

    def compute_optimum(**statements):
        parents = find_optimal_forest(score_matrix, build_constraint_set(30, **statements))
        assert is_acyclic(parents)
        return pytest.approx(compute_score(convert_to_local_scores(score_matrix), parents))

    assert compute_optimum(forest=None) == nx.maximum_branching(arcs).size("weight")
    assert compute_optimum(tree=None) == nx.maximum_spanning_arborescence(arcs).size("weight")
    assert compute_optimum(max_degree=1) == sum(
        edges.edges[e]["weight"] for e in nx.max_weight_matching(edges)
    )


def test_optimal_tree_is_infeasible_when_graph_is_disconnected():
    score_matrix = create_random_score_matrix(0, 6, True)
    score_matrix[:3, 3:] = score_matrix[3:, :3] = -np.inf
    with pytest.raises(InfeasibleError):
        find_optimal_forest(score_matrix, build_constraint_set(6, tree=None))


def compute_best_path_score(gains):
    """The recurrence of Held and Karp."""

    @functools.cache
    def extend_path(current, remaining):
        return max(
            (gains[current, v] + extend_path(v, remaining - {v}) for v in remaining), default=0.0
        )

    all_variables = frozenset(range(len(gains)))
    return max(extend_path(v, all_variables - {v}) for v in all_variables)


@pytest.mark.parametrize("seed", range(4))
def test_path_search_matches_held_karp(seed):
    score_matrix = create_random_score_matrix(seed, 11, True)
    constraints = build_constraint_set(11, tree=None, max_degree=2)
    families = presolve_families(
        create_families(convert_to_local_scores(score_matrix)), constraints
    )
    expected = compute_best_path_score(score_matrix)
    solver, _ = run_search(Problem(families, GraphConstraint(constraints, ConstraintParameters())))
    assert solver.score == pytest.approx(expected)
    annealer = TreeAnnealer(families, constraints, ConstraintParameters())
    selections = [annealer.find_selection(None, None, 10**6, run) for run in range(8)]
    assert all(
        constraints.is_satisfied_by(families.get_parent_sets(selection)) for selection in selections
    )
    assert max(families.scores[selection].sum() for selection in selections) == pytest.approx(
        expected
    )


def test_blossom_rows_are_found_and_valid():
    halves = [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3)]
    point = [{(parent,): 0.5, ((child + 3) % 6,): 0.5} for child, parent in halves]
    rows = GraphConstraint(
        build_constraint_set(6, forest=None, max_degree=2), ConstraintParameters()
    ).separate_cuts(create_families(point))
    blossoms = [row for row in rows if isinstance(row, CountingCut)]
    assert blossoms
    for order in itertools.permutations(range(6)):
        parent = dict(itertools.pairwise(order))
        for row in blossoms:
            assert sum(parent.get(term.child) in term.variables for term in row.terms) <= row.rhs


@pytest.mark.parametrize("seed", range(20))
def test_subtour_separation_is_exact(seed):
    rng = np.random.default_rng(seed)
    arcs = rng.dirichlet([0.3] * 6, size=6)
    np.fill_diagonal(arcs, 0)

    def compute_violation(members):
        return arcs[np.ix_(members, members)].sum() - len(members) + 1

    arcs *= 1 - seed % 2 * 0.25
    clusters = separate_subtours(arcs)
    assert all(compute_violation(cluster.members) > 0 for cluster in clusters)
    assert bool(clusters) == any(
        compute_violation(members) > 1e-3 for members in list_subsets(range(6))[1:]
    )


def compute_best_chordal_score(scores):
    """The recurrence over cliques and components, without pruning."""

    @functools.cache
    def score_component(anchor, members):
        sources = (v for v in members if tuple(sorted(anchor)) in scores[v])
        totals = (
            scores[v][tuple(sorted(anchor))] + score_partition(anchor | {v}, members - {v})
            for v in sources
        )
        return max(totals, default=-math.inf)

    @functools.cache
    def score_attached(clique, members):
        return max(score_component(frozenset(anchor), members) for anchor in list_subsets(clique))

    @functools.cache
    def score_partition(clique, members):
        if not members:
            return 0.0
        splits = (frozenset(rest) for rest in list_subsets(members - {min(members)}))
        return max(
            score_attached(clique, members - rest) + score_partition(clique, rest)
            for rest in splits
        )

    return score_partition(frozenset(), frozenset(range(len(scores))))


def create_chordal_problem(seed):
    scores = (
        create_equivalent_scores(seed, 8, 2 + seed % 3)
        if seed < 6
        else create_random_scores(seed, 8, 45)
    )
    return scores, Problem(
        create_families(scores),
        GraphConstraint(build_constraint_set(8, chordal=None), ConstraintParameters()),
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_chordal_dp_finds_optimum_without_heuristics(seed):
    scores, problem = create_chordal_problem(seed)
    solver, bounds = run_search(problem, ChordalSolver(problem))
    assert solver.score == pytest.approx(compute_best_chordal_score(scores))
    assert bounds == sorted(bounds, reverse=True)
    assert satisfies_statements(solver.incumbent.parents, [("class", "chordal")])


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 3, 6])
def test_chordal_portfolio_finds_optimum_when_tasks_are_lost(seed):
    scores, problem = create_chordal_problem(seed)
    rng = random.Random(seed)
    expected = compute_best_chordal_score(scores)
    solver = create_solver(problem, constraints=problem.constraint.constraints)
    workspaces, kinds = [Workspace(problem), Workspace(problem)], set()
    while not solver.is_finished:
        for worker_id, task in [(index, solver.lease_task(index)) for index in range(2)]:
            kinds.add(isinstance(task, ThresholdTask))
            if rng.random() < 0.05:
                solver.release_task(task)
                workspaces[worker_id] = Workspace(problem)
            else:
                solver.accept_result(task, task.run(workspaces[worker_id]))
        if rng.random() < 0.1:
            state = solver.export_state()
            before = (solver.score, solver.bound)
            solver = create_solver(problem, constraints=problem.constraint.constraints)
            solver.import_state(state)
            assert (solver.score, solver.bound) == before
        assert solver.score <= expected + 1e-9
        assert solver.bound >= expected - 1e-9
    assert solver.score == pytest.approx(expected)
    assert kinds == {True, False}


@pytest.mark.slow
def test_annealing_finds_chordal_optimum():
    scores, problem = create_chordal_problem(0)
    annealer = ArcAnnealer(problem.families, problem.constraint.constraints, ConstraintParameters())
    families = problem.families
    dags = [
        families.get_parent_sets(annealer.find_selection(None, None, 10**7, run))
        for run in range(12)
    ]
    assert all(
        is_acyclic(dag) and satisfies_statements(dag, [("class", "chordal")]) for dag in dags
    )
    assert max(compute_score(scores, dag) for dag in dags) == pytest.approx(
        compute_best_chordal_score(scores)
    )
