"""Separates the valid inequalities of the constraints.

docs/knowledge.md lists each kind of inequality with its proof.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from distbn.arrays import Floats
from distbn.constraints.constraint_set import ConstraintSet
from distbn.constraints.subtours import separate_subtours
from distbn.model.cuts import Cut
from distbn.model.families import Families
from distbn.options.parameters.constraints import ConstraintParameters
from distbn.relaxation.cuts.counting import CountingCut, CountingTerm

_MIN_VIOLATION = 1e-5
_FLOW_UNITS = 10**6


def separate_constraint_cuts(
    point: Families, constraints: ConstraintSet, parameters: ConstraintParameters
) -> Iterator[Cut]:
    """`point` holds the families in the support of the LP solution, with their values as scores."""
    count, sizes = point.variable_count, np.diff(point.starts)
    arcs = np.zeros((count, count))
    np.add.at(arcs, (np.repeat(point.child, sizes), point.parents), np.repeat(point.scores, sizes))
    for one, other in constraints.adjacent:
        if arcs[one, other] + arcs[other, one] < 1 - _MIN_VIOLATION:
            yield CountingCut(
                (CountingTerm(one, (other,), 0, 0), CountingTerm(other, (one,), 0, 0)), 1
            )
    if point.scores[sizes == 0].sum() > constraints.max_roots + _MIN_VIOLATION:
        all_variables = tuple(range(count))
        yield CountingCut(
            tuple(CountingTerm(v, all_variables, 0, 0) for v in all_variables),
            constraints.max_roots,
        )
    if constraints.has_degree_limit:
        degrees = arcs.sum(axis=0) + arcs.sum(axis=1)
        for variable in np.flatnonzero(degrees > constraints.max_degree + _MIN_VIOLATION).tolist():
            yield _build_degree_row(variable, constraints)
        if constraints.has_single_parents:
            yield from _separate_blossom_rows(
                arcs + arcs.T, constraints.max_degree, parameters.blossom_margins
            )
    if constraints.has_single_parents:
        yield from separate_subtours(arcs)
    if constraints.is_moral:
        yield from _separate_clique_rows(point, parameters)
    for start, end in constraints.ancestors:
        yield from _separate_crossing_rows(point, start, end)
        yield from _separate_order_rows(point, start, end, parameters)
    for start, end in constraints.non_ancestors:
        yield from _separate_path_rows(arcs, start, end)


def _build_degree_row(variable: int, constraints: ConstraintSet) -> CountingCut:
    parents = tuple(np.flatnonzero(constraints.allowed[variable]).tolist())
    children = np.flatnonzero(constraints.allowed[:, variable]).tolist()
    parent_terms = (
        CountingTerm(variable, parents, k + 1, len(parents))
        for k in range(constraints.limits[variable])
    )
    singleton = (variable,)
    return CountingCut(
        (*parent_terms, *(CountingTerm(v, singleton, 1, 1) for v in children)),
        constraints.max_degree,
    )


def _separate_blossom_rows(
    edges: Floats, max_degree: int, margins: tuple[float, ...]
) -> Iterator[CountingCut]:
    """Try each component of fractional edges as a handle, with its heavy outer edges as teeth."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    for margin in margins:
        _, label = connected_components(csr_array((edges > margin) & (edges < 1 - margin)))
        for component in np.flatnonzero(np.bincount(label) > 2).tolist():
            handle = np.flatnonzero(label == component)
            leaving = edges[handle] * (label != component)
            handle_indices, ends = np.nonzero(leaving > 0.5)
            rhs = (max_degree * len(handle) + len(ends)) // 2
            weight = edges[np.ix_(handle, handle)].sum() / 2 + leaving[handle_indices, ends].sum()
            if weight > rhs + 1e-3:
                members = tuple(handle.tolist())
                terms = [CountingTerm(v, members, 1, 1) for v in members]
                for v, other in zip(handle[handle_indices].tolist(), ends.tolist(), strict=True):
                    terms += [CountingTerm(v, (other,), 1, 1), CountingTerm(other, (v,), 1, 1)]
                yield CountingCut(tuple(terms), rhs)


def _separate_clique_rows(
    point: Families, parameters: ConstraintParameters
) -> Iterator[CountingCut]:
    """The characteristic imset of a chordal graph is no larger on a set than on its subsets."""
    imset: dict[frozenset[int], float] = defaultdict(float)
    for family, (child, weight) in enumerate(
        zip(point.child.tolist(), point.scores.tolist(), strict=True)
    ):
        parents = point.get_parents(family)
        for size in range(1, min(len(parents) + 1, parameters.max_clique_row_size)):
            for others in combinations(parents, size):
                imset[frozenset((child, *others))] += weight
    violations = [
        (excess, sorted(members), sorted(members - {removed}))
        for members, value in imset.items()
        if len(members) > 2
        for removed in members
        if (excess := value - imset.get(members - {removed}, 0.0)) > _MIN_VIOLATION
    ]
    violations.sort(key=lambda row: -row[0] / len(row[1]) ** 2)
    for _, larger, smaller in violations[: parameters.max_clique_rows]:
        full = (
            CountingTerm(v, _remove_member(larger, v), len(larger) - 1, len(larger) - 1)
            for v in larger
        )
        incomplete = (
            CountingTerm(v, _remove_member(smaller, v), 0, len(smaller) - 2) for v in smaller
        )
        yield CountingCut((*full, *incomplete), len(smaller))


def _remove_member(members: list[int], variable: int) -> tuple[int, ...]:
    return tuple(member for member in members if member != variable)


def _separate_crossing_rows(point: Families, start: int, end: int) -> Iterator[CountingCut]:
    """Find minimum cuts in a flow network in which each family's capacity is its LP value."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order, maximum_flow

    count, nodes = point.variable_count, point.variable_count + np.arange(point.family_count)
    tails = np.concatenate((point.parents, nodes)).astype(np.int32)
    heads = np.concatenate((np.repeat(nodes, np.diff(point.starts)), point.child)).astype(np.int32)
    capacities = np.concatenate((np.full(len(point.parents), 2.0), point.scores)) * _FLOW_UNITS
    network = csr_array(
        (capacities.astype(np.int32), (tails, heads)), shape=(count + len(nodes),) * 2
    )
    flow = maximum_flow(network, start, end)
    if flow.flow_value < _FLOW_UNITS * (1 - 1e-3):
        residual, all_variables = (network - flow.flow) > 0, np.arange(count)
        source_side = np.isin(all_variables, breadth_first_order(residual, start)[0])
        sink_side = np.isin(all_variables, breadth_first_order(residual.T, end)[0])
        for inside in sink_side, ~source_side:
            outside = tuple(np.flatnonzero(~inside).tolist())
            terms = tuple(CountingTerm(v, outside, 0, 0) for v in np.flatnonzero(inside).tolist())
            yield CountingCut(terms, len(terms) - 1)


def _separate_order_rows(
    point: Families, start: int, end: int, parameters: ConstraintParameters
) -> Iterator[CountingCut]:
    """`end` follows `start`, so it is not the first member of any set that contains both.

    Grow such a set greedily, minimising the LP value of its other members' families that have no
    parent in the set.
    """
    count = point.variable_count
    has_parent = np.zeros((point.family_count, count), np.bool_)
    family_indices = np.repeat(np.arange(point.family_count), np.diff(point.starts))
    has_parent[family_indices, point.parents] = True
    violated_sets = set()
    for cost_weight in parameters.order_cost_weights:
        inside = np.isin(np.arange(count), (start, end))
        uncovered_weights = point.scores * (
            (point.child != end) & ~has_parent[:, inside].any(axis=1)
        )
        for _ in range(parameters.max_order_growth_steps):
            member_families = np.flatnonzero(inside[point.child])
            if uncovered_weights[member_families].sum() < 1 - _MIN_VIOLATION:
                violated_sets.add(tuple(np.flatnonzero(inside).tolist()))
            covered_weights = np.where(
                inside, 0.0, uncovered_weights[member_families] @ has_parent[member_families]
            )
            if not covered_weights.any():
                break
            costs = np.bincount(point.child, uncovered_weights, count)
            added = np.where(
                covered_weights > 0, covered_weights - cost_weight * costs, -np.inf
            ).argmax()
            inside[added] = True
            uncovered_weights[has_parent[:, added]] = 0.0
    for members in sorted(violated_sets, key=len)[: parameters.max_order_rows]:
        terms = tuple(CountingTerm(v, members, 1, len(members)) for v in members if v != end)
        yield CountingCut(terms, len(members) - 2)


def _separate_path_rows(arcs: Floats, start: int, end: int) -> Iterator[CountingCut]:
    """Find the shortest path, where an arc's length is 1 minus its LP value."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    arc_lengths = np.where(arcs.T > 0, (1 - arcs.T).clip(0) + 1e-7, 0.0)
    distances, predecessors = dijkstra(
        csr_array(arc_lengths), indices=start, return_predecessors=True
    )
    if distances[end] < 1 - _MIN_VIOLATION:
        path = [end]
        while path[0] != start:
            path.insert(0, int(predecessors[path[0]]))
        terms = (CountingTerm(v, tuple(sorted(path[:k])), 1, k) for k, v in enumerate(path) if k)
        yield CountingCut(tuple(terms), len(path) - 2)
