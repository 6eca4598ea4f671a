"""A directed acyclic graph over named variables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import chain, pairwise
from typing import Any

from distbn.errors import InputError
from distbn.graphs.variable_index import VariableIndex

Edge = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Dag:
    """Invariant: `parents[v]` holds ascending indices into `variables`, and there is no cycle."""

    variables: tuple[str, ...]
    parents: tuple[tuple[int, ...], ...]

    def __post_init__(self) -> None:
        count = len(VariableIndex(self.variables))
        if len(self.parents) != count:
            raise InputError(f"Give one parent set for each of the {count} variables.")
        for name, parents in zip(self.variables, self.parents, strict=True):
            if any(low >= high for low, high in pairwise((-1, *parents, count))):
                raise InputError(
                    f"The parents of {name!r} are {parents}. Give ascending indices below {count}."
                )
        self.sort_topologically()

    @classmethod
    def from_arcs(cls, arcs: Iterable[Edge], variables: Sequence[str] | None = None) -> Dag:
        """Build from `(from, to)` names. `variables` defaults to those that the arcs mention."""
        arcs = list(arcs)
        names = tuple(dict.fromkeys(chain(*arcs)) if variables is None else variables)
        indices = VariableIndex(names)
        parents: list[set[int]] = [set() for _ in names]
        for tail, head in arcs:
            parents[indices[head]].add(indices[tail])
        return cls(names, tuple(tuple(sorted(members)) for members in parents))

    @property
    def arcs(self) -> tuple[Edge, ...]:
        """Every arc as `(from, to)` names, in the order of the children."""
        names = self.variables
        return tuple(
            (names[parent], names[child])
            for child, parents in enumerate(self.parents)
            for parent in parents
        )

    @property
    def parents_by_name(self) -> dict[str, list[str]]:
        return {
            name: [self.variables[parent] for parent in parents]
            for name, parents in zip(self.variables, self.parents, strict=True)
        }

    def sort_topologically(self) -> tuple[int, ...]:
        """Return the variable indices, with every parent before its children."""
        try:
            return tuple(TopologicalSorter(dict(enumerate(self.parents))).static_order())
        except CycleError as error:
            cycle = " -> ".join(repr(self.variables[member]) for member in error.args[1])
            raise InputError(
                f"The arcs {cycle} form a cycle. Remove or reverse one of them."
            ) from None

    def to_networkx(self) -> Any:
        """The same graph as a `networkx.DiGraph`, with names as nodes."""
        import networkx as nx

        graph: Any = nx.DiGraph()
        graph.add_nodes_from(self.variables)
        graph.add_edges_from(self.arcs)
        return graph


def find_ancestors(variable: int, parents: Sequence[Iterable[int]]) -> set[int]:
    """Return the ancestors of `variable`, including `variable` itself."""
    ancestors, pending = {variable}, [variable]
    while pending:
        new = set(parents[pending.pop()]) - ancestors
        ancestors |= new
        pending += new
    return ancestors
