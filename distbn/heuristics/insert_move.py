"""The insert move: remove one variable from the order and insert it at another position.

An order is represented by one position in (0, 1) per variable, so a move changes only one value. As
a function of that value, the score is piecewise constant, with breakpoints at the variable's
candidate parents and children.
"""

from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints, Words
from distbn.compiled.kernel import inlined
from distbn.compiled.random import draw_uniform
from distbn.heuristics.family_index import FamilyIndex, compute_last_parent_position

# Score differences below this are rounding errors.
SCORE_TOLERANCE = 1e-9

# The effort per operation, in units of about 1 ns.
FAMILY_EFFORT = 3
_ARC_EFFORT = 2
_BREAKPOINT_EFFORT = 70


class Breakpoints(NamedTuple):
    """Buffers for the positions at which a moving variable changes the score.

    When it passes `positions[i]`, the family of `variables[i]` changes from `before[i]` to
    `after[i]`, and the score by `gains[i]`. `sort_order` lists the breakpoints by position.
    """

    positions: Floats
    gains: Floats
    variables: Ints
    before: Ints
    after: Ints
    sort_order: Ints


def create_breakpoints(variable_count: int) -> Breakpoints:
    size = 2 * variable_count
    return Breakpoints(np.empty(size), np.empty(size), *np.empty((4, size), np.int64))


@inlined
def reinsert_variable(
    index: FamilyIndex,
    positions: Floats,
    selection: Ints,
    breakpoints: Breakpoints,
    v: int,
    min_gain: float,
    random: Words,
) -> int:
    """Move `v` to a random feasible position that gains at least `min_gain`, if there is one.

    Returns the effort. Invariant: `selection` is the best DAG for the order in `positions`.
    """
    scores = index.families.scores
    old_position, slack = positions[v], max(-min_gain, 0.0) + SCORE_TOLERANCE
    cursor, high, max_child_gain, effort = _record_child_breakpoints(
        index, positions, selection, breakpoints, v, slack
    )

    # Add the families of v that can reach `min_gain`, each feasible earlier than the previous one.
    count, low, current_score = cursor, high, scores[selection[v]]
    for family in range(index.families.offsets[v], index.families.offsets[v + 1]):
        if scores[family] < current_score - max_child_gain - slack:
            break
        effort += FAMILY_EFFORT
        last_position = compute_last_parent_position(index, positions, family, low)
        if last_position < low:
            if count > cursor:
                breakpoints.gains[count - 1] -= scores[family] - current_score
            low = breakpoints.positions[count] = last_position
            breakpoints.variables[count], breakpoints.after[count] = v, family
            breakpoints.gains[count] = scores[family] - current_score
            count += 1

    _sort_breakpoints(breakpoints, count)
    total_gain = 0.0
    for i in range(count):
        if breakpoints.positions[i] < old_position:
            total_gain -= breakpoints.gains[i]
    target, total_weight = old_position, 0.0
    for rank in range(count):
        left = breakpoints.positions[breakpoints.sort_order[rank]]
        right = (
            min(breakpoints.positions[breakpoints.sort_order[rank + 1]], high)
            if rank + 1 < count
            else high
        )
        total_gain += breakpoints.gains[breakpoints.sort_order[rank]]
        if total_gain >= min_gain and low <= left:
            candidate = left + (right - left) * draw_uniform(random)
            if left < candidate < right:
                # Sampling is weighted by distance, since long moves reach new DAGs sooner.
                weight = abs(candidate - old_position)
                total_weight += weight
                if draw_uniform(random) * total_weight < weight:
                    target = candidate

    positions[v] = target
    for i in range(cursor):
        selection[breakpoints.variables[i]] = (
            breakpoints.after[i] if breakpoints.positions[i] <= target else breakpoints.before[i]
        )
    while breakpoints.positions[cursor] >= target:
        cursor += 1
    selection[v] = breakpoints.after[cursor]
    return effort + _BREAKPOINT_EFFORT * count


@inlined
def _record_child_breakpoints(
    index: FamilyIndex,
    positions: Floats,
    selection: Ints,
    breakpoints: Breakpoints,
    v: int,
    slack: float,
) -> tuple[int, float, float, int]:
    """Record a breakpoint for each child that scores higher when `v` precedes it.

    Returns the breakpoint count, the position that `v` cannot pass without losing more than
    `slack`, the children's maximum gain if `v` moves earlier, and the effort. Overwrites
    `positions[v]`.
    """
    families, arcs, scores = index.families, index.arcs, index.families.scores
    old_position = positions[v]
    max_loss = scores[families.offsets[v]] - scores[selection[v]] + slack
    count, high, max_child_gain = 0, 1.0, 0.0
    effort = _ARC_EFFORT * (arcs.offsets[v + 1] - arcs.offsets[v])
    for arc in range(arcs.offsets[v], arcs.offsets[v + 1]):
        child = arcs.child[arc]
        before = after = selection[child]
        if index.best_family[arc] > after:
            continue
        child_position = positions[child]
        effort += 5 * FAMILY_EFFORT
        if child_position <= old_position:
            positions[v] = 0.0
            for k in range(arcs.starts[arc], arcs.starts[arc + 1]):
                family = arcs.family_indices[k]
                if family > after:
                    break
                effort += FAMILY_EFFORT
                if (
                    compute_last_parent_position(index, positions, family, child_position)
                    < child_position
                ):
                    before = family
                    max_child_gain += scores[before] - scores[after]
                    break
        elif child_position < high:
            positions[v] = 1.0
            end, min_score = families.offsets[child + 1], scores[before] - max_loss
            while (
                compute_last_parent_position(index, positions, after, child_position)
                >= child_position
            ):
                after += 1
                effort += FAMILY_EFFORT
                if after == end or scores[after] < min_score:
                    high, after = child_position, before
                    break
        if before != after:
            breakpoints.positions[count], breakpoints.variables[count] = child_position, child
            breakpoints.before[count], breakpoints.after[count] = before, after
            breakpoints.gains[count] = scores[after] - scores[before]
            count += 1
    return count, high, max_child_gain, effort


@inlined
def _sort_breakpoints(breakpoints: Breakpoints, count: int) -> None:
    """Shell sort: an insertion sort for a small `count`, and still fast for a large one."""
    sort_order = breakpoints.sort_order
    for i in range(count):
        sort_order[i] = i
    stride = count
    while stride > 1:
        stride = stride // 5 | 1
        for i in range(stride, count):
            item, j = sort_order[i], i
            while (
                j >= stride
                and breakpoints.positions[sort_order[j - stride]] > breakpoints.positions[item]
            ):
                sort_order[j] = sort_order[j - stride]
                j -= stride
            sort_order[j] = item
