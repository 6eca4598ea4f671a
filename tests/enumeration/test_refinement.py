"""`GreedyRefinement`, compared with naive greedy selection in topological orders."""

import networkx as nx
import numpy as np
import pytest

from distbn.enumeration.greedy.refinement import GreedyRefinement
from distbn.enumeration.greedy.topological_orders import (
    STANDARD_SORTS,
    compute_reachability,
    sort_randomly,
)
from distbn.graphs.dag import Dag
from distbn.model.solution import Solution
from distbn.options.score_spec import ScoreSpec
from tests.support.enumeration import (
    DEFAULTS,
    create_enumerator,
    override_parameters,
    run_tasks_out_of_order,
    run_work,
)
from tests.support.greedy import (
    INSTANCES,
    assert_valid_solution,
    create_dense_dataset,
    create_score_function,
    select_naively,
)
from tests.support.naive_scores import create_random_rules


def create_refinement(dataset, name, rules=None, max_parents=None, **parameters):
    parameters = override_parameters(DEFAULTS, refinement=parameters)
    enumerator = create_enumerator(dataset, ScoreSpec(name), "auto", rules, parameters=parameters)
    return GreedyRefinement(enumerator.shared, Solution(*enumerator.required_solution), max_parents)


def build_graph(parents):
    graph = nx.empty_graph(len(parents), nx.DiGraph)
    graph.add_edges_from((u, v) for v, members in enumerate(parents) for u in members)
    return graph


def assert_greedy_selection_fails(dataset, name, parents, order):
    compute_score = create_score_function(dataset, name)
    for index, child in enumerate(order):
        max_score = compute_score(child, frozenset(parents[child])) + 1e-6
        for start in ((), parents[child]):
            for steps in ((True, True), (True, False), (False, True)):
                assert (
                    select_naively(compute_score, child, start, order[:index], *steps) <= max_score
                )


@pytest.mark.slow
@pytest.mark.parametrize("instance", [*INSTANCES][:-1])
def test_refined_dag_is_not_improved_by_greedy_selection_in_its_orders(instance):
    dataset, name = INSTANCES[instance]
    parents = run_work(create_refinement(dataset, name)).solution.parents
    graph = build_graph(parents)
    for order in (
        Dag(dataset.variables, parents).sort_topologically(),
        nx.topological_sort(graph),
        nx.lexicographical_topological_sort(graph),
        reversed([*nx.dfs_postorder_nodes(graph)]),
        *(sort_randomly(parents, seed) for seed in range(100, 110)),
    ):
        assert_greedy_selection_fails(dataset, name, parents, list(order))


def test_refinement_converges_in_primary_order_when_budget_is_spent():
    dataset = create_dense_dataset(3, 16, 300, density=0.4)
    parents = run_work(create_refinement(dataset, "bic", max_seconds=0)).solution.parents
    order = Dag(dataset.variables, parents).sort_topologically()
    assert_greedy_selection_fails(dataset, "bic", parents, order)


@pytest.mark.parametrize(("seed", "instance"), list(enumerate(INSTANCES)))
def test_refinement_is_valid_at_every_step_and_independent_of_workers(seed, instance):
    dataset, name = INSTANCES[instance]
    rules = create_random_rules(seed, dataset)
    rules.required[:] &= instance != "custom"
    max_parents = max(2, rules.required.sum(axis=1).max()) if seed % 2 else None
    expected, actual = (
        create_refinement(dataset, name, rules, max_parents, task_seconds=1e-3, children_per_task=4)
        for _ in range(2)
    )
    scores = [actual.solution.score]
    for _ in run_tasks_out_of_order(actual, seed):
        assert_valid_solution(actual.solution, dataset, name, rules, max_parents)
        scores.append(actual.solution.score)
    assert scores == sorted(scores)
    assert actual.solution == run_work(expected).solution
    families = actual.families
    assert all(map(np.array_equal, families, expected.families, strict=True))
    listed = {(families.child[f], families.get_parents(f)) for f in range(families.family_count)}
    assert listed >= {*enumerate(actual.solution.parents)}


def test_refinement_returns_same_solution_at_fixed_point():
    first = run_work(create_refinement(*INSTANCES["dense"]))
    assert run_work(GreedyRefinement(first.shared, first.solution, None)).solution is first.solution


def test_refinement_reads_initial_scores_from_known_families():
    first = run_work(create_refinement(*INSTANCES["dense"]))
    initial_count = first.shared.scorer_set.scored_set_count
    second = GreedyRefinement(first.shared, first.solution, None, first.families)
    assert first.shared.scorer_set.scored_set_count == initial_count
    assert second.families.scores.sum() == pytest.approx(first.solution.score)


def test_topological_orders_and_reachability_match_networkx():
    rng = np.random.default_rng(0)
    labels = rng.permutation(20)
    arcs = np.tril(rng.random((20, 20)) < 0.15, -1)[np.ix_(labels, labels)]
    parents = tuple(tuple(np.flatnonzero(row).tolist()) for row in arcs)
    graph = build_graph(parents)
    orders = [sort(parents) for sort in STANDARD_SORTS]
    for order in (*orders, sort_randomly(parents, 0)):
        assert sorted(order) == list(range(20))
        assert all(order.index(u) < order.index(v) for u, v in graph.edges)
    assert list(nx.topological_sort(graph)) in orders
    assert list(nx.lexicographical_topological_sort(graph)) in orders
    expected = [[nx.has_path(graph, u, v) for v in range(20)] for u in range(20)]
    assert compute_reachability(parents).tolist() == expected
