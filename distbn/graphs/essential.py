"""The essential graph (CPDAG), which represents a Markov equivalence class of DAGs."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from distbn.graphs.dag import Dag, Edge
from distbn.graphs.extension import extend_to_dag
from distbn.graphs.mixed import MixedGraph
from distbn.graphs.orientation import Orientation
from distbn.graphs.pattern import build_pattern, find_pattern_triples, generate_ones_of_size


@dataclass(frozen=True, slots=True)
class EssentialGraph(MixedGraph):
    """An edge is `directed` if it has the same direction in every DAG of the class."""


def essential_graph(dag: Dag, targets: Iterable[Collection[str]] = ()) -> EssentialGraph:
    """Return the CPDAG of `dag`, computed from its characteristic imset's pairs and triples.

    Each of `targets` names the variables of one intervention, which identifies the direction of
    every edge with exactly one endpoint among them (Hauser and Bühlmann, 2012). Edges, and the two
    names of an undirected edge, are sorted, so equivalent DAGs give equal graphs.
    """
    graph = build_pattern(dag.variables, generate_ones_of_size(dag, 2), find_pattern_triples(dag))
    for target in targets:
        members = set(graph.indices.resolve_set(target))
        for inside in members:
            for outside in graph.undirected[inside] - members:
                if outside in dag.parents[inside]:
                    graph.orient_edge(outside, inside)
                else:
                    graph.orient_edge(inside, outside)
    graph.apply_meek_rules()
    return EssentialGraph(dag.variables, graph.list_directed_edges(), graph.list_undirected_edges())


def complete_to_cpdag(graph: MixedGraph, targets: Sequence[Collection[str]] = ()) -> EssentialGraph:
    """Return the CPDAG of the consistent extensions of a partially or fully directed graph.

    An `EssentialGraph` keeps its directed edges, which interventions may have identified.
    """
    cpdag = essential_graph(extend_to_dag(graph), targets)
    if not isinstance(graph, EssentialGraph):
        return cpdag
    intervention_arcs = orient_by_knowledge(cpdag, graph.directed).oriented_by_knowledge
    directed = {*cpdag.directed, *intervention_arcs}
    undirected = (e for e in cpdag.undirected if e not in directed and e[::-1] not in directed)
    merged = EssentialGraph(graph.variables, tuple(sorted(directed)), tuple(undirected))
    return orient_by_knowledge(merged, graph.oriented_by_knowledge)


def compute_intervention_targets(
    variables: Sequence[str], intervened: Mapping[int, Iterable[int]]
) -> list[list[str]]:
    """Return the `targets` of a dataset, given each variable's `intervened` row indices.

    Only variables with identical intervened rows are indistinguishable, so one target per such
    group orients the same edges as one target per row.
    """
    groups = defaultdict(list)
    for variable, rows in intervened.items():
        groups[frozenset(rows)].append(variables[variable])
    return [names for rows, names in groups.items() if rows]


def orient_by_knowledge(graph: EssentialGraph, known_arcs: Iterable[Edge]) -> EssentialGraph:
    """Mark the undirected edges that have one direction in all DAGs consistent with `known_arcs`.

    A known arc gives the direction of its edge, and is ignored if there is no such edge. Some DAG
    of the class must be consistent with all of `known_arcs`.
    """
    oriented = Orientation.from_graph(graph)
    for tail, head in (*graph.oriented_by_knowledge, *known_arcs):
        oriented.orient_edge(oriented.indices[tail], oriented.indices[head])
    oriented.apply_meek_rules()
    new_arcs = set(oriented.list_directed_edges()).difference(graph.directed)
    return replace(graph, oriented_by_knowledge=tuple(sorted(new_arcs)))
