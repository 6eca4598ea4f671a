"""Decides whether any DAG satisfies the constraints, ignoring scores.

Each constraint either requires arcs or is monotone: once violated, it stays violated as arcs are
added. It therefore suffices to backtrack over the arcs that can satisfy an unsatisfied constraint.
Variable sets are bit masks in Python integers.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from distbn.arrays import Bools
from distbn.constraints.constraint_set import ConstraintSet, Pair
from distbn.model.families import ParentSets


class EffortLimitError(Exception):
    """The search exceeded its effort limit. The decision problem is NP-hard."""


@dataclass(slots=True)
class _PartialDag:
    """One bit mask per variable in each list. `descendants[v]` includes v."""

    parents: list[int]
    children: list[int]
    descendants: list[int]
    allowed_children: list[int]

    def copy(self) -> _PartialDag:
        return _PartialDag(
            self.parents[:], self.children[:], self.descendants[:], self.allowed_children[:]
        )


def find_feasible_dag(constraints: ConstraintSet, effort_limit: int) -> ParentSets | None:
    """Return a sparse DAG that satisfies `constraints`, or None if there is none.

    Raise EffortLimitError after `effort_limit`, which is in estimated microseconds.
    """
    count = constraints.variable_count
    descendants = [1 << v for v in range(count)]
    initial_state = _PartialDag(
        [0] * count, [0] * count, descendants, _pack_rows(constraints.allowed.T)
    )
    required = np.argwhere(constraints.required).tolist()
    if not all(_add_arc(constraints, initial_state, (parent, child)) for child, parent in required):
        return None
    if constraints.is_connected and not _can_have_spanning_tree(constraints):
        return None
    step_effort = (
        5
        + count * (2 + len(constraints.ancestors))
        + len(constraints.adjacent + constraints.non_ancestors)
    )
    # A spanning tree takes one step per variable. If that exceeds the limit, ignore connectivity.
    is_spanning = constraints.is_connected and count * step_effort <= effort_limit
    stack = [iter([initial_state])]
    while stack:
        if (effort_limit := effort_limit - step_effort) < 0:
            raise EffortLimitError
        if (state := next(stack[-1], None)) is None:
            stack.pop()
        elif (arcs := _select_branching_arcs(constraints, state, is_spanning)) is None:
            if constraints.is_connected and not is_spanning:
                raise EffortLimitError
            return tuple(tuple(_iterate_bits(mask)) for mask in state.parents)
        else:
            stack.append(_generate_extensions(constraints, state, arcs))
    return None


def _can_have_spanning_tree(constraints: ConstraintSet) -> bool:
    """Test necessary conditions that backtracking would be slow to refute."""
    members = np.flatnonzero(~constraints.isolated).tolist()
    if constraints.max_degree < min(2, len(members) - 1):
        return False
    allowed_children = _pack_rows((constraints.allowed & (constraints.limits > 0)[:, None]).T)
    root = seen = 0
    for variable in members:
        if not seen >> variable & 1:
            root, seen = variable, seen | _compute_reachable(allowed_children, variable, ~seen)
    return _compute_reachable(allowed_children, root, -1).bit_count() >= len(members)


def _generate_extensions(
    constraints: ConstraintSet, state: _PartialDag, arcs: Iterator[Pair]
) -> Iterator[_PartialDag]:
    for tail, head in arcs:
        extended = state.copy()
        if _add_arc(constraints, extended, (tail, head)):
            yield extended
        state.allowed_children[tail] &= ~(1 << head)


def _add_arc(constraints: ConstraintSet, state: _PartialDag, arc: Pair) -> bool:
    """Return False if `arc` violates a constraint, in which case `state` must be discarded."""
    tail, head = arc
    if not state.allowed_children[tail] >> head & 1 or state.descendants[head] >> tail & 1:
        return False
    state.parents[head] |= 1 << tail
    state.children[tail] |= 1 << head
    new_descendants = state.descendants[head]
    state.descendants = [
        mask | new_descendants if mask >> tail & 1 else mask for mask in state.descendants
    ]
    return (
        state.parents[head].bit_count() <= constraints.limits[head]
        and all(_compute_degree(state, end) <= constraints.max_degree for end in arc)
        and not any(state.descendants[start] >> end & 1 for start, end in constraints.non_ancestors)
    )


def _select_branching_arcs(
    constraints: ConstraintSet, state: _PartialDag, is_spanning: bool
) -> Iterator[Pair] | None:
    """Return arcs of which every feasible completion has one, or None if `state` is feasible."""
    parents, children = state.parents, state.children
    unsatisfied = [
        (start, end)
        for start, end in constraints.ancestors
        if not state.descendants[start] >> end & 1
    ]
    usable = _compute_usable_arcs(constraints, state) if unsatisfied or is_spanning else []
    if any(not _compute_reachable(usable, start, -1) >> end & 1 for start, end in unsatisfied):
        return iter(())
    required_edges = constraints.adjacent[:]
    for mask in parents if constraints.is_moral else ():
        for first in _iterate_bits(mask):
            required_edges += [
                (first, v)
                for v in _iterate_bits(mask & ~(parents[first] | children[first] | 1 << first))
            ]
    for first, second in required_edges:
        if not (parents[first] | children[first]) >> second & 1:
            return iter([(first, second), (second, first)])
    for start, end in unsatisfied:
        ancestors = sum(1 << v for v, mask in enumerate(state.descendants) if mask >> end & 1)
        others = (1 << constraints.variable_count) - 1 & ~state.descendants[start] & ~ancestors
        tails = [*_iterate_bits(state.descendants[start]), *_iterate_bits(others)]
        return ((t, head) for t in tails for head in _iterate_bits(usable[t] & ancestors))
    roots = [v for v, mask in enumerate(parents) if not mask and not constraints.isolated[v]]
    if is_spanning and len(roots) > 1:
        # Of any two roots, one must get a parent.
        return (
            (t, head) for head in roots[-2:] for t, mask in enumerate(usable) if mask >> head & 1
        )
    return None


def _compute_usable_arcs(constraints: ConstraintSet, state: _PartialDag) -> list[int]:
    """Return each variable's children, plus those that the degree and parent limits still allow."""
    has_free_degree = [
        _compute_degree(state, v) < constraints.max_degree
        for v in range(constraints.variable_count)
    ]
    rows = zip(state.parents, constraints.limits.tolist(), has_free_degree, strict=True)
    heads = sum(
        1 << v
        for v, (mask, limit, can_add_edge) in enumerate(rows)
        if can_add_edge and mask.bit_count() < limit
    )
    return [
        children | (allowed_children & heads if can_add_edge else 0)
        for children, allowed_children, can_add_edge in zip(
            state.children, state.allowed_children, has_free_degree, strict=True
        )
    ]


def _compute_degree(state: _PartialDag, variable: int) -> int:
    return (state.parents[variable] | state.children[variable]).bit_count()


def _compute_reachable(children: list[int], start: int, allowed_mask: int) -> int:
    reached = frontier = 1 << start
    while frontier:
        new = 0
        for variable in _iterate_bits(frontier):
            new |= children[variable]
        frontier = new & allowed_mask & ~reached
        reached |= frontier
    return reached


def _iterate_bits(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1


def _pack_rows(matrix: Bools) -> list[int]:
    packed = np.packbits(matrix, axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in packed]
