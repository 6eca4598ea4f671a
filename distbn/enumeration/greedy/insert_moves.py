"""The kernels of a local search over variable orders, with no limit on the parent sets.

A move takes one variable to another index by adjacent swaps. After a swap, the two families are
repaired greedily, starting from their previous parents (Wienöbst, Henckel and Weichwald, 2025). A
swap needs no repair unless it takes away a parent or offers one with a positive gain.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from distbn.arrays import Bools, Floats, Ints, SmallInts, Words
from distbn.compiled.kernel import kernel_without_refcounts, subroutine
from distbn.compiled.random import draw_integer
from distbn.enumeration.greedy.neighbourhood_table import HAS_FAILED, NeighbourhoodTable
from distbn.enumeration.greedy.selection import BEST_STEP, MIN_GAIN, select_parents

# Moves whose gains differ by less are tied. It covers the rounding of single-precision gains.
TIE_TOLERANCE = 1e-4


class OrderState(NamedTuple):
    """An order, and a DAG that is consistent with it: child v has `parents[v, :sizes[v]]`.

    `ranks[v]` is twice the index of v, so that a moving variable has a rank between two others.
    `scores[v]` and `gains[v]` are the neighbourhood of its family. A move of a variable with
    `is_queued` may improve the DAG. The last two arrays are scratch space.
    """

    order: Ints
    ranks: Ints
    parents: SmallInts
    sizes: Ints
    scores: Floats
    gains: NDArray[np.float32]
    is_queued: Bools
    random_state: Words
    trial_parents: SmallInts
    trial_gains: NDArray[np.float32]


@subroutine
def _find_parent(parents: SmallInts, size: int, parent: int) -> int:
    """Return the index of `parent` in `parents[:size]`, or -1."""
    for index in range(size):
        if parents[index] == parent:
            return index
    return -1


@subroutine
def _copy_items(source: NDArray[np.generic], target: NDArray[np.generic], length: int) -> None:
    for index in range(length):
        target[index] = source[index]


@subroutine
def _remove_item(items: SmallInts, length: int, removed_index: int) -> int:
    """Remove the item at `removed_index` unless that is -1, and return the new length."""
    if removed_index < 0:
        return length
    for index in range(removed_index, length - 1):
        items[index] = items[index + 1]
    return length - 1


@subroutine
def _enqueue_family(state: OrderState, child: int) -> None:
    state.is_queued[child] = True
    for index in range(state.sizes[child]):
        state.is_queued[state.parents[child, index]] = True


@subroutine
def _slide_variable(
    state: OrderState,
    table: NeighbourhoodTable,
    variable: int,
    target_index: int,
    is_applied: bool,
    is_enqueued: bool,
    max_seconds: float,
) -> tuple[float, int]:
    """Swap `variable` towards `target_index`, until a required arc or `max_seconds` stops it.

    If `is_applied`, change the state, and return the gain and the final index; `is_enqueued` queues
    the members of the changed families. Otherwise return the best gain and its index, with ties
    broken at random.
    """
    index = initial_index = state.ranks[variable] // 2
    step = 1 if target_index > index else -1
    size, score = state.sizes[variable], state.scores[variable]
    parents, other_parents, gains = (
        state.trial_parents[0],
        state.trial_parents[1],
        state.trial_gains,
    )
    _copy_items(state.parents[variable], parents, size)
    _copy_items(state.gains[variable], gains, len(gains))
    seconds = table.effort.seconds
    gain, best_gain, best_index, tie_count = 0.0, 0.0, index, 1
    deadline, has_changed = seconds[0] + max_seconds, False
    while index != target_index and seconds[0] < deadline and not table.control[HAS_FAILED]:
        other = state.order[index + step]
        other_size = state.sizes[other]
        # The arc between the two, if any, is removed from the variable that becomes the earlier.
        removed_index = _find_parent(parents, size, other) if step < 0 else -1
        other_index = _find_parent(state.parents[other], other_size, variable) if step > 0 else -1
        if 0 <= removed_index < table.required_counts[variable]:
            break
        if 0 <= other_index < table.required_counts[other]:
            break
        index += step
        state.ranks[variable] = 2 * index + step
        if removed_index >= 0 or (step > 0 and gains[other] > MIN_GAIN):
            size = _remove_item(parents, size, removed_index)
            size, slot = select_parents(
                table, variable, parents, size, state.ranks, int(BEST_STEP), len(parents)
            )
            gain += table.scores[slot] - score
            score, has_changed = table.scores[slot], True
            _copy_items(table.gains[slot], gains, len(gains))
        if other_index >= 0 or (step < 0 and state.gains[other, variable] > MIN_GAIN):
            if is_applied or table.is_regressed[other] or max(removed_index, other_index) >= 0:
                _copy_items(state.parents[other], other_parents, other_size)
                other_size = _remove_item(other_parents, other_size, other_index)
                other_size, slot = select_parents(
                    table,
                    other,
                    other_parents,
                    other_size,
                    state.ranks,
                    int(BEST_STEP),
                    len(parents),
                )
                other_score, other_gains = table.scores[slot], table.gains[slot]
                gain += other_score - state.scores[other]
                if is_applied:
                    _replace_family(
                        state,
                        other,
                        other_parents,
                        other_size,
                        other_score,
                        other_gains,
                        is_enqueued,
                    )
            else:
                # A call to the scorer is expensive, and the first step bounds the repair's gain.
                gain += state.gains[other, variable]
        if gain > best_gain + TIE_TOLERANCE:
            best_gain, best_index, tie_count = gain, index, 1
        elif gain > best_gain - TIE_TOLERANCE:
            tie_count += 1
            if draw_integer(state.random_state, tie_count) == 0:
                best_index = index
    seconds[0] += 1e-9 * (100 + 12 * abs(index - initial_index))
    if not is_applied:
        state.ranks[variable] = 2 * initial_index
        return best_gain, best_index
    if has_changed:
        _replace_family(state, variable, parents, size, score, gains, is_enqueued)
    for shifted_index in range(initial_index, index, step):
        state.order[shifted_index] = state.order[shifted_index + step]
        state.ranks[state.order[shifted_index]] = 2 * shifted_index
    state.order[index], state.ranks[variable] = variable, 2 * index
    return gain, index


@subroutine
def _replace_family(
    state: OrderState,
    child: int,
    parents: SmallInts,
    size: int,
    score: float,
    gains: NDArray[np.float32],
    is_enqueued: bool,
) -> None:
    if is_enqueued:
        _enqueue_family(state, child)
    _copy_items(parents, state.parents[child], size)
    _copy_items(gains, state.gains[child], len(gains))
    state.sizes[child], state.scores[child] = size, score
    if is_enqueued:
        _enqueue_family(state, child)


@kernel_without_refcounts
def run_moves(
    state: OrderState,
    table: NeighbourhoodTable,
    forced_moves: Ints,
    max_seconds: float,
    max_slide_seconds: float,
) -> None:
    """Apply `forced_moves`, and then the best move of each queued variable, in random order.

    A row of `forced_moves` is a variable and its target index. Return when the queue is empty or
    the effort has reached `max_seconds`.
    """
    variable_count, move_count = len(state.order), 0
    while not table.control[HAS_FAILED]:
        if move_count < len(forced_moves):
            variable, target_index = forced_moves[move_count, 0], forced_moves[move_count, 1]
            move_count += 1
            is_improving, limit_seconds = True, max_slide_seconds
        else:
            variable = _dequeue_variable(state) if table.effort.seconds[0] < max_seconds else -1
            if variable < 0:
                return
            best_gain, target_index = -math.inf, 0
            side = draw_integer(state.random_state, 2)
            for end in (side, 1 - side):
                gain, index = _slide_variable(
                    state,
                    table,
                    variable,
                    end * (variable_count - 1),
                    False,
                    False,
                    max_slide_seconds,
                )
                if gain > best_gain + TIE_TOLERANCE:
                    best_gain, target_index = gain, index
            is_improving, limit_seconds = best_gain > TIE_TOLERANCE, math.inf
        _slide_variable(state, table, variable, target_index, True, is_improving, limit_seconds)


@subroutine
def _dequeue_variable(state: OrderState) -> int:
    """Remove and return a random queued variable, or return -1."""
    variable_count = len(state.order)
    start = draw_integer(state.random_state, variable_count)
    for offset in range(variable_count):
        variable = (start + offset) % variable_count
        if state.is_queued[variable]:
            state.is_queued[variable] = False
            return variable
    return -1
