"""An upper bound on all DAGs, by breadth-first search of the order graph.

A state is the set of variables not yet in the order, with the best score of those in it.
"""

import math

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.checker.completion_bound import CompletionBound
from distbn.checker.errors import require_condition
from distbn.checker.family_operations import compute_parent_masks
from distbn.checker.lagrangian import WeightedCuts
from distbn.compiled.bits import count_trailing_zeros, popcount
from distbn.compiled.kernel import kernel
from distbn.model.families import Families

_BATCH_SIZE = 4096
_BYTES_PER_STATE = 80
_DIGIT_BITS = 6

type _States = tuple[Ints, Floats]


def compute_order_graph_bound(
    families: Families,
    weighted_cuts: WeightedCuts,
    partitions: list[list[Ints]],
    threshold: float,
    memory_limit: int,
) -> float:
    """Return a valid bound: the maximum of `threshold` and the optimum, plus the rounding error."""
    variable_count = families.variable_count
    require_condition(
        variable_count <= 64, f"An 'order' step has {variable_count} variables; the maximum is 64."
    )
    for groups in partitions:
        members = np.sort(np.concatenate(groups))
        require_condition(
            np.array_equal(members, np.arange(variable_count)),
            "The groups of an 'order' step are not a partition of the variables.",
        )
    completion_bounds = []
    for groups in partitions:
        completion_bounds.append(CompletionBound(families, weighted_cuts, groups, memory_limit))
        memory_limit -= completion_bounds[-1].byte_count
    error = max(completion_bound.error for completion_bound in completion_bounds)
    require_condition(math.isfinite(error), "A bound overflows.")
    # States that the solver pruned for being exactly at the threshold must be pruned here too.
    threshold += error
    index = _build_family_index(families)
    layer = np.array([(1 << np.arange(variable_count)).sum()]), np.zeros(1)
    for _ in range(variable_count):
        batches: list[_States] = [(np.zeros(0, np.int64), np.zeros(0))]
        unmerged_count = 0
        for first in range(0, len(layer[0]), _BATCH_SIZE):
            remaining = layer[0][first : first + _BATCH_SIZE]
            scores = layer[1][first : first + _BATCH_SIZE]
            moves = np.zeros_like(remaining)
            successor_scores = np.zeros((len(remaining), variable_count))
            _find_moves(families, *index, remaining, scores, moves, successor_scores)
            totals = completion_bounds[0].add_determinant_activities(
                remaining, moves, successor_scores
            )
            for completion_bound in completion_bounds:
                completion_bound.prune_moves(remaining, moves, totals, threshold)
            move_flags = np.unpackbits(moves.astype("<i8").view(np.uint8), bitorder="little")
            states, variables = np.divmod(np.flatnonzero(move_flags.view(np.bool_)), 64)
            batches.append(
                (remaining[states] ^ 1 << variables, successor_scores[states, variables])
            )
            unmerged_count += len(states)
            if unmerged_count > len(batches[0][0]) + 256 * _BATCH_SIZE:
                batches, unmerged_count = [_merge_states(batches, memory_limit)], 0
        layer = _merge_states(batches, memory_limit)
    return float(layer[1].max(initial=threshold)) + error


def _merge_states(batches: list[_States], memory_limit: int) -> _States:
    remaining = np.concatenate([sets for sets, _ in batches])
    order = np.argsort(remaining)
    remaining, scores = remaining[order], np.concatenate([scores for _, scores in batches])[order]
    first_indices = np.flatnonzero(np.diff(remaining, prepend=~remaining[:1]))
    if 2 * len(first_indices) * _BYTES_PER_STATE > memory_limit:
        raise MemoryError
    return remaining[first_indices], np.maximum.reduceat(scores, first_indices)


def _build_family_index(families: Families) -> tuple[Ints, Ints]:
    """Build the tables that find a variable's best family with no parent in a given set.

    Bit j of `blocked_bits[b, d, x]` is set if family 64 b + j has a parent in x, the d-th digit of
    the set's mask. `better_parents[f]` is the union of the parents of the families that precede f
    and have the same child.
    """
    masks = compute_parent_masks(families, np.arange(families.variable_count))
    better_parents = np.zeros_like(masks)
    for first, last in zip(families.offsets[:-1], families.offsets[1:], strict=True):
        better_parents[first + 1 : last] = np.bitwise_or.accumulate(masks[first : last - 1])
    blocks = np.pad(masks, (0, -len(masks) % 64)).reshape(-1, 64)
    blocked_bits = np.zeros(
        (len(blocks), math.ceil(families.variable_count / _DIGIT_BITS), 1 << _DIGIT_BITS), np.int64
    )
    for variable in range(families.variable_count):
        family_bits = ((blocks >> variable & 1) << np.arange(64)).sum(axis=1)
        digit, bit = divmod(variable, _DIGIT_BITS)
        blocked_bits[:, digit, np.arange(1 << _DIGIT_BITS) >> bit & 1 == 1] |= family_bits[:, None]
    return blocked_bits, better_parents


@kernel
def _find_moves(
    families: Families,
    blocked_bits: Ints,
    better_parents: Ints,
    remaining: Ints,
    scores: Floats,
    moves: Ints,
    successor_scores: Floats,
) -> None:
    """Write each state's variables to expand to `moves`, and their `successor_scores`.

    A variable *depends on* the remaining parents of the families that score above its best
    available one. If a set is closed under dependencies, moving it to the front of an order lowers
    no variable's score, so only its members are expanded.
    """
    offsets = families.offsets
    dependencies = np.zeros(64, np.int64)
    for state in range(len(remaining)):
        remaining_mask = remaining[state]
        rest, possible, seed = remaining_mask, 0, count_trailing_zeros(remaining_mask)
        while rest:
            variable = count_trailing_zeros(rest)
            rest &= rest - 1
            family, end = offsets[variable], offsets[variable + 1]
            while family < end:
                blocked = (1 << (family & 63)) - 1
                for digit in range(blocked_bits.shape[1]):
                    blocked |= blocked_bits[
                        family >> 6,
                        digit,
                        remaining_mask >> digit * _DIGIT_BITS & (1 << _DIGIT_BITS) - 1,
                    ]
                family = (family & ~63) + count_trailing_zeros(~blocked)
                if blocked != -1:
                    break
            dependencies[variable] = remaining_mask
            if family < end:
                possible |= 1 << variable
                dependencies[variable] &= better_parents[family]
                successor_scores[state, variable] = scores[state] + families.scores[family]
            if popcount(dependencies[variable]) < popcount(dependencies[seed]):
                seed = variable
            if dependencies[variable] == 0:
                break
        closure, visited = 1 << seed, 0
        while closure != visited and closure != remaining_mask:
            variable = count_trailing_zeros(closure & ~visited)
            visited |= 1 << variable
            closure |= dependencies[variable]
        moves[state] = closure & possible
