"""Builds a graph from the variables and edges that a file lists."""

import re
from collections.abc import Mapping
from contextlib import suppress

from distbn.errors import InputError
from distbn.graphs.dag import Edge
from distbn.graphs.essential import EssentialGraph
from distbn.graphs.extension import extend_to_dag
from distbn.graphs.mixed import EdgeType, MixedGraph

# Marks a file written by distbn as an `EssentialGraph` rather than a `MixedGraph`.
ESSENTIAL_MARKER = "essential"


def get_graph_title(graph: MixedGraph) -> str:
    """Return the graph ID that DOT and GraphML files are written with."""
    return ESSENTIAL_MARKER if isinstance(graph, EssentialGraph) else "network"


class GraphBuilder:
    """Accepts duplicate edges, and an undirected edge listed in both directions."""

    def __init__(self) -> None:
        self._variables: dict[str, None] = {}
        self._types: dict[Edge, EdgeType] = {}

    def add_variable(self, name: str) -> None:
        self._variables[name] = None

    def add_edge(self, tail: str, head: str, edge_type: EdgeType = EdgeType.DIRECTED) -> None:
        if tail == head:
            raise InputError(f"An edge joins {tail!r} to itself, which forms a cycle. Remove it.")
        self._variables.update({tail: None, head: None})
        forward, backward = self._types.get((tail, head)), self._types.get((head, tail))
        if backward is edge_type is EdgeType.UNDIRECTED:
            return
        if {forward, backward} - {None, edge_type} or backward is EdgeType.BY_KNOWLEDGE:
            raise InputError(f"Two different edges join {tail!r} and {head!r}. Remove one.")
        self._types[tail, head] = edge_type

    def build_graph(self, is_essential: bool = False) -> MixedGraph:
        types = self._types.items()
        return (EssentialGraph if is_essential else MixedGraph)(
            tuple(self._variables),
            tuple(edge for edge, edge_type in types if edge_type is EdgeType.DIRECTED),
            tuple(edge for edge, edge_type in types if edge_type is not EdgeType.DIRECTED),
            tuple(edge for edge, edge_type in types if edge_type is EdgeType.BY_KNOWLEDGE),
        )

    def build_from_dag_arcs(self) -> MixedGraph:
        """Return the essential graph, given that each edge was added as an arc of one DAG.

        If the arcs were edited and no longer match the edge types, return only the arcs.
        """
        graph, arcs = self.build_graph(is_essential=True), tuple(self._types)
        with suppress(InputError):
            if set(extend_to_dag(graph).arcs) == set(arcs):
                return graph
        return MixedGraph(graph.variables, arcs)


def resolve_node_names(labels: Mapping[str, str | None]) -> dict[str, str]:
    """Map node IDs to names: the labels if all IDs are numbered and distinctly labelled.

    Otherwise each ID is its own name.
    """
    labelled_nodes = {
        node: label for node, label in labels.items() if label and re.fullmatch(r"n?\d+", node)
    }
    return (
        labelled_nodes
        if len(set(labelled_nodes.values())) == len(labels)
        else {node: node for node in labels}
    )


def create_unsupported_edge_error(first: str, second: str) -> InputError:
    return InputError(
        f"The edge between {first!r} and {second!r} is neither directed nor undirected, so no DAG "
        "contains it. Orient it in one direction, or make it undirected."
    )
