import json
import random
from itertools import combinations, pairwise, product
from pathlib import Path

import networkx as nx
import pytest

from distbn.errors import InputError
from distbn.graphs.chordal import junction_tree
from distbn.graphs.comparison import compare_essential_graphs
from distbn.graphs.dag import Dag
from distbn.graphs.essential import (
    complete_to_cpdag,
    compute_intervention_targets,
    essential_graph,
    orient_by_knowledge,
)
from distbn.graphs.extension import extend_to_dag
from distbn.graphs.imsets import characteristic_imset
from distbn.graphs.mixed import MixedGraph
from tests.support.graphs import (
    compute_skeleton,
    compute_v_structures,
    create_random_dag,
    enumerate_equivalence_classes,
    enumerate_named_dags,
    find_common_arcs,
)

CASES = Path(__file__).parents[1] / "cases"


def load_cases(case):
    return json.loads((CASES / case / "expected.json").read_text(encoding="utf-8"))


def convert_to_edges(edges):
    return tuple(map(tuple, edges))


@pytest.mark.parametrize("run", load_cases("14-essential-graphs"), ids=lambda run: run["name"])
def test_essential_graph_matches_reference_cases(run):
    dag = Dag.from_arcs(run["arcs"], run["nodes"])
    graph = orient_by_knowledge(essential_graph(dag), run.get("required", []))
    assert list(graph.variables) == run["nodes"]
    for key in "directed", "undirected", "oriented_by_knowledge":
        assert getattr(graph, key) == convert_to_edges(run.get(key, []))
    assert tuple(characteristic_imset(dag).ones) == convert_to_edges(run["imset"])


@pytest.mark.parametrize(
    "run", [run for run in load_cases("03-knowledge") if "oriented_by_knowledge" in run]
)
def test_knowledge_orientation_matches_reference_cases(run):
    arcs = convert_to_edges(run["directed"])
    names = ("soil", "rain", "crop", "pests", "price")
    graph = essential_graph(
        extend_to_dag(MixedGraph(names, arcs, convert_to_edges(run["undirected"])))
    )
    known_arcs = [*run.get("required", []), *(arc[::-1] for arc in run.get("forbidden", []))]
    for lower_tier, higher_tier in combinations(run.get("tiers", []), 2):
        known_arcs += product(lower_tier, higher_tier)
    marked = orient_by_knowledge(graph, known_arcs)
    assert marked.directed == arcs
    assert marked.oriented_by_knowledge == convert_to_edges(run["oriented_by_knowledge"])


@pytest.mark.slow
def test_directed_edges_are_common_to_equivalence_class():
    for members in enumerate_equivalence_classes(5):
        graph = essential_graph(members[-1])
        assert set(graph.directed) == find_common_arcs(members)
        assert set(map(frozenset, graph.directed + graph.undirected)) == compute_skeleton(
            members[0]
        )
        assert extend_to_dag(graph) in members


@pytest.mark.slow
def test_knowledge_orients_arcs_common_to_consistent_dags():
    rng = random.Random(0)
    for members in enumerate_equivalence_classes(5):
        for dag in rng.sample(members, len(members) // 6):
            known_arcs = set(rng.sample(dag.arcs, 2))
            graph = orient_by_knowledge(essential_graph(dag), known_arcs)
            consistent_dags = [other for other in members if known_arcs <= set(other.arcs)]
            assert set(graph.oriented_by_knowledge) == find_common_arcs(
                consistent_dags
            ) - find_common_arcs(members)
            assert extend_to_dag(graph) in consistent_dags


@pytest.mark.slow
def test_targets_select_interventional_equivalence_class():
    def compute_intervened_class(dag, target):
        intervened_dag = Dag.from_arcs(
            [arc for arc in dag.arcs if arc[1] not in target], dag.variables
        )
        return compute_skeleton(intervened_dag), compute_v_structures(intervened_dag)

    rng = random.Random(1)
    for members in rng.sample(
        [members for members in enumerate_equivalence_classes(5) if len(members) > 3], 300
    ):
        dag = rng.choice(members)
        targets = [rng.sample("ABCDE", rng.randint(1, 3)) for _ in range(rng.randint(1, 2))]
        equivalent_dags = [
            m
            for m in members
            if all(
                compute_intervened_class(m, t) == compute_intervened_class(dag, t) for t in targets
            )
        ]
        graph = essential_graph(dag, targets)
        assert set(graph.directed) == find_common_arcs(equivalent_dags)
        assert complete_to_cpdag(graph) == graph
        rows = {
            v: [k for k, t in enumerate(targets) if name in t] for v, name in enumerate("ABCDE")
        }
        assert essential_graph(dag, compute_intervention_targets(dag.variables, rows)) == graph


@pytest.mark.slow
def test_extension_succeeds_exactly_when_consistent_dag_exists():
    dags_by_skeleton = {}
    for dag in enumerate_named_dags(4):
        dags_by_skeleton.setdefault(compute_skeleton(dag), []).append(
            (dag, set(dag.arcs), compute_v_structures(dag))
        )
    edges = list(combinations("ABCD", 2))
    for marks in product(" ><-", repeat=len(edges)):
        marked = list(zip(edges, marks, strict=True))
        arcs = [edge if mark == ">" else edge[::-1] for edge, mark in marked if mark in "<>"]
        undirected = [edge for edge, mark in marked if mark == "-"]
        extensions = [
            dag
            for dag, dag_arcs, colliders in dags_by_skeleton[
                frozenset(map(frozenset, arcs + undirected))
            ]
            if dag_arcs.issuperset(arcs)
            and all((parent, child) in arcs for pair, child in colliders for parent in pair)
        ]
        graph = MixedGraph(tuple("ABCD"), tuple(arcs), tuple(undirected))
        if extensions:
            assert extend_to_dag(graph) in extensions
        else:
            with pytest.raises(InputError, match="cycle"):
                extend_to_dag(graph)


@pytest.mark.slow
def test_essential_graph_supports_thousands_of_variables():
    names = [f"v{v}" for v in range(5000)]
    chain = list(pairwise(names[1:]))
    assert len(essential_graph(Dag.from_arcs([(names[0], names[2]), *chain])).directed) == 4999
    star = essential_graph(Dag.from_arcs((names[-1], leaf) for leaf in names[:-1]))
    assert essential_graph(extend_to_dag(star)) == star
    assert len(orient_by_knowledge(star, [(names[0], names[-1])]).oriented_by_knowledge) == 4999
    dag = create_random_dag(random.Random(2), 5000, 3)
    assert compute_v_structures(extend_to_dag(essential_graph(dag))) == compute_v_structures(dag)


def test_to_networkx_exports_undirected_edge_as_two_arcs():
    graph = essential_graph(Dag.from_arcs(["ab", "bd", "cd", "ef"], "abcdefg"))
    exported = orient_by_knowledge(graph, ["fe"]).to_networkx()
    assert list(exported) == list("abcdefg")
    assert {tail + head: kind for tail, head, kind in exported.edges(data="type")} == {
        "ab": "undirected",
        "ba": "undirected",
        "bd": "directed",
        "cd": "directed",
        "fe": "oriented_by_knowledge",
    }


@pytest.mark.slow
def test_junction_tree_is_valid_for_all_chordal_graphs():
    for members in enumerate_equivalence_classes(5):
        dag = members[len(members) // 2]
        if compute_v_structures(dag):
            with pytest.raises(InputError, match="v-structure"):
                junction_tree(dag)
            continue
        actual = junction_tree(dag)
        maximal = nx.find_cliques(dag.to_networkx().to_undirected())
        assert sorted(map(list, actual.cliques)) == sorted(map(sorted, maximal))
        tree = nx.empty_graph(len(actual.cliques))
        tree.add_edges_from(actual.edges)
        assert nx.is_tree(tree)
        for name in dag.variables:
            assert nx.is_connected(tree.subgraph(k for k in tree if name in actual.cliques[k]))
        for (one, other), separator in zip(actual.edges, actual.separators, strict=True):
            assert set(separator) == set(actual.cliques[one]) & set(actual.cliques[other])


def test_comparison_counts_each_kind_of_difference():
    estimate = essential_graph(Dag.from_arcs(["ac", "bc", "cd", "ef", "fg"]))
    reference = essential_graph(Dag.from_arcs(["ac", "bc", "dc", "ef", "hi", "ij"]))
    comparison = compare_essential_graphs(estimate, reference)
    assert (comparison.extra, comparison.reoriented) == ((("f", "g"),), (("c", "d"),))
    assert (comparison.missing, comparison.shd) == ((("h", "i"), ("i", "j")), 4)
    assert (comparison.adjacency_precision, comparison.adjacency_recall) == (4 / 5, 4 / 6)
    assert (comparison.orientation_precision, comparison.orientation_recall) == (2 / 3, 2 / 3)
    undirected_comparison = compare_essential_graphs(
        essential_graph(Dag.from_arcs(["ac"])), estimate
    )
    assert (
        undirected_comparison.shd,
        undirected_comparison.orientation_precision,
        undirected_comparison.orientation_recall,
    ) == (5, None, 0)
