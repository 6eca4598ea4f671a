"""A graph with both directed and undirected edges, over named variables."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from distbn.graphs.dag import Edge


class EdgeType(StrEnum):
    DIRECTED = "directed"
    UNDIRECTED = "undirected"
    BY_KNOWLEDGE = "oriented_by_knowledge"


@dataclass(frozen=True, slots=True)
class MixedGraph:
    """Edges are pairs of names. No edge is listed twice, but the arcs may form cycles.

    `oriented_by_knowledge` gives a direction to some of the `undirected` edges, which stay listed
    there: the data alone cannot orient them.
    """

    variables: tuple[str, ...]
    directed: tuple[Edge, ...]
    undirected: tuple[Edge, ...] = ()
    oriented_by_knowledge: tuple[Edge, ...] = ()

    def edges(self) -> Iterator[tuple[str, str, EdgeType]]:
        """Every edge once, as `(from, to, type)`."""
        knowledge_arcs = set(self.oriented_by_knowledge)
        for tail, head in self.directed:
            yield tail, head, EdgeType.DIRECTED
        for first, second in self.undirected:
            if (first, second) in knowledge_arcs:
                yield first, second, EdgeType.BY_KNOWLEDGE
            elif (second, first) in knowledge_arcs:
                yield second, first, EdgeType.BY_KNOWLEDGE
            else:
                yield first, second, EdgeType.UNDIRECTED

    def encode_edges(self) -> dict[str, list[list[str]]]:
        """Return the three edge lists in their JSON format."""
        return {
            "directed": [list(edge) for edge in self.directed],
            "undirected": [list(edge) for edge in self.undirected],
            "oriented_by_knowledge": [list(edge) for edge in self.oriented_by_knowledge],
        }

    def iterate_arcs(self) -> Iterator[tuple[str, str, EdgeType]]:
        """Like `edges`, with two opposite arcs for each undirected edge."""
        for tail, head, edge_type in self.edges():
            yield tail, head, edge_type
            if edge_type is EdgeType.UNDIRECTED:
                yield head, tail, edge_type

    def to_networkx(self) -> Any:
        """Return a `networkx.DiGraph` whose arcs have a `type`; an undirected edge is two arcs."""
        import networkx as nx

        graph: Any = nx.DiGraph()
        graph.add_nodes_from(self.variables)
        for tail, head, edge_type in self.iterate_arcs():
            graph.add_edge(tail, head, type=edge_type.value)
        return graph
