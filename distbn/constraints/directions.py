"""Orients the edges that have one direction in all feasible DAGs of an equivalence class."""

import copy
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from distbn.constraints.constraint_set import ConstraintSet, Pair
from distbn.constraints.feasibility import EffortLimitError
from distbn.graphs.dag import Dag, find_ancestors
from distbn.graphs.essential import EssentialGraph, orient_by_knowledge
from distbn.graphs.mixed import MixedGraph
from distbn.graphs.orientation import Orientation
from distbn.options.parameters.constraints import ConstraintParameters


def orient_by_constraints(
    graph: EssentialGraph,
    dag: Dag,
    constraints: ConstraintSet,
    parameters: ConstraintParameters,
) -> EssentialGraph:
    """`dag` is a member of the class `graph` that satisfies `constraints`."""
    names = dag.variables
    arcs = [
        (parent, child)
        for child, child_parents in enumerate(dag.parents)
        for parent in child_parents
    ]
    irreversible_arcs = [
        (p, c) for p, c in arcs if not constraints.allowed[p, c] or constraints.limits[p] == 0
    ]
    graph = orient_by_knowledge(graph, [(names[p], names[c]) for p, c in irreversible_arcs])
    # Meek's rules are complete for constraints on single arcs. The others need a search.
    has_limits = (
        constraints.limits
        < np.minimum(constraints.allowed.sum(axis=1), _compute_max_in_degree(dag))
    ).any()
    if not (constraints.ancestors or constraints.non_ancestors or has_limits):
        return graph
    search = _ExtensionSearch(graph, constraints, parameters.max_orientation_effort)
    open_arcs = {(p, c) for p, c in arcs if c in search.initial_orientation.undirected[p]}
    forced = []
    for parent, child in sorted(open_arcs):
        if (parent, child) in open_arcs:
            try:
                extension = search.find_extension((child, parent))
            except EffortLimitError:
                break
            if extension is None:
                forced.append((names[parent], names[child]))
            else:
                open_arcs = {(p, c) for p, c in open_arcs if p in extension[c]}
    return orient_by_knowledge(graph, forced)


def find_feasible_extension(
    graph: MixedGraph,
    constraints: ConstraintSet,
    parameters: ConstraintParameters,
) -> Dag | None:
    """Return a DAG of the CPDAG `graph` that satisfies `constraints`, if the search finds one."""
    search = _ExtensionSearch(graph, constraints, parameters.max_orientation_effort)
    with suppress(EffortLimitError):
        if (parents := search.find_extension(None)) is not None:
            return Dag(
                graph.variables, tuple(tuple(sorted(child_parents)) for child_parents in parents)
            )
    return None


def _compute_max_in_degree(dag: Dag) -> int:
    """Return the maximum in-degree, which is the same in all equivalent DAGs."""
    return max(map(len, dag.parents))


class _ExtensionSearch:
    """After Meek's rules, each undirected edge has either direction in some DAG of the class."""

    def __init__(self, graph: MixedGraph, constraints: ConstraintSet, effort_limit: int) -> None:
        directed = (*graph.directed, *graph.oriented_by_knowledge)
        self.initial_orientation = Orientation.from_graph(replace(graph, directed=directed))
        self._constraints, self._remaining_effort = constraints, effort_limit

    def find_extension(self, arc: Pair | None) -> Sequence[set[int]] | None:
        """Return the parent sets of a feasible DAG of the class that contains `arc`, or None."""
        pending = [(self.initial_orientation, arc)]
        while pending:
            previous, arc = pending.pop()
            self._remaining_effort -= len(previous.variables) * (
                1 + len(self._path_constraints) // 8
            )
            if self._remaining_effort < 0:
                raise EffortLimitError
            partial = _copy_orientation(previous)
            if arc is not None:
                partial.orient_edge(*arc)
            partial.apply_meek_rules()
            if self._can_satisfy(partial):
                first = next(
                    (v for v, neighbours in enumerate(partial.undirected) if neighbours), None
                )
                if first is None:
                    return partial.parents
                second = min(partial.undirected[first])
                pending += [(partial, (second, first)), (partial, (first, second))]
        return None

    @property
    def _path_constraints(self) -> list[Pair]:
        return self._constraints.ancestors + self._constraints.non_ancestors

    def _can_satisfy(self, partial: Orientation) -> bool:
        constraints, parents = self._constraints, partial.parents
        possible = [
            child_parents | neighbours
            for child_parents, neighbours in zip(parents, partial.undirected, strict=True)
        ]
        return (
            bool((np.array([*map(len, parents)]) <= constraints.limits).all())
            and all(
                constraints.allowed[child, p]
                for child, child_parents in enumerate(parents)
                for p in child_parents
            )
            and all(start in find_ancestors(end, possible) for start, end in constraints.ancestors)
            and not any(
                start in find_ancestors(end, parents) for start, end in constraints.non_ancestors
            )
        )


def _copy_orientation(partial: Orientation) -> Orientation:
    copied = copy.copy(partial)
    copied.undirected, copied.parents, copied.children = (
        [set(neighbours) for neighbours in sets]
        for sets in (partial.undirected, partial.parents, partial.children)
    )
    return copied
