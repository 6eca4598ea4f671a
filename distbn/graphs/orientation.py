"""Orients the undirected edges of a graph by the rules of Meek (1995)."""

from collections.abc import Sequence

from distbn.graphs.dag import Edge
from distbn.graphs.mixed import MixedGraph
from distbn.graphs.variable_index import VariableIndex


class Orientation:
    """A mutable, partially directed graph on variable indices. Orienting an edge is permanent."""

    def __init__(self, variables: Sequence[str]) -> None:
        self.variables = tuple(variables)
        self.indices = VariableIndex(variables)
        self.adjacent: list[set[int]] = [set() for _ in variables]
        self.undirected: list[set[int]] = [set() for _ in variables]
        self.parents: list[set[int]] = [set() for _ in variables]
        self.children: list[set[int]] = [set() for _ in variables]

    @classmethod
    def from_graph(cls, graph: MixedGraph) -> Orientation:
        """Copy `graph`, leaving undirected the edges that only knowledge orients."""
        copy = cls(graph.variables)
        for first, second in (*graph.directed, *graph.undirected):
            copy.add_edge(copy.indices[first], copy.indices[second])
        for tail, head in graph.directed:
            copy.orient_edge(copy.indices[tail], copy.indices[head])
        return copy

    def add_edge(self, first: int, second: int) -> None:
        for start, end in (first, second), (second, first):
            self.adjacent[start].add(end)
            self.undirected[start].add(end)

    def orient_edge(self, tail: int, head: int) -> None:
        """Orient the edge from `tail` to `head`, if it exists and is undirected."""
        if head in self.undirected[tail]:
            self.undirected[tail].remove(head)
            self.undirected[head].remove(tail)
            self.children[tail].add(head)
            self.parents[head].add(tail)

    def apply_meek_rules(self) -> None:
        """Orient every edge whose opposite direction would create a cycle or a new v-structure."""
        pending = set(range(len(self.variables)))
        while pending:
            visiting, heads, pending = pending, set(), set()
            for first in visiting:
                for second in list(self.undirected[first]):
                    for tail, head in (first, second), (second, first):
                        if self._is_forced(tail, head):
                            self.orient_edge(tail, head)
                            pending.add(tail)
                            heads.add(head)
                            break
            # A new arc affects the edges at its endpoints and, by rule 4, at its head's children.
            pending.update(heads, *(self.children[head] for head in heads))

    def _is_forced(self, tail: int, head: int) -> bool:
        head_neighbours, head_parents = self.adjacent[head], self.parents[head]
        if not self.parents[tail] <= head_neighbours:  # Rule 1
            return True
        if not self.children[tail].isdisjoint(head_parents):  # Rule 2
            return True
        between = self.undirected[tail] & head_parents
        return any(
            len(between - self.adjacent[middle]) > 1  # Rule 3
            or not self.parents[middle] & self.undirected[tail] <= head_neighbours  # Rule 4
            for middle in between
        )

    def list_directed_edges(self) -> tuple[Edge, ...]:
        names = self.variables
        arcs = ((names[v], names[w]) for v, heads in enumerate(self.children) for w in heads)
        return tuple(sorted(arcs))

    def list_undirected_edges(self) -> tuple[Edge, ...]:
        names = self.variables
        pairs = (
            (names[v], names[w]) for v, neighbours in enumerate(self.undirected) for w in neighbours
        )
        return tuple(sorted((first, second) for first, second in pairs if first < second))
