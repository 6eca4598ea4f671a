"""The dynamic program over subsets that finds the best acyclic selection on a few variables."""

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.checker.errors import require_condition
from distbn.compiled.bits import count_trailing_zeros
from distbn.compiled.kernel import kernel, subroutine

_MAX_MEMBERS = 24


def compute_suffix_scores(size: int, children: Ints, masks: Ints, values: Floats) -> Floats:
    """For each subset of `size` members, return its best total score as a suffix of the order.

    Member `children[i]` may score `values[i]` if all of `masks[i]` precede it. No mask contains its
    child. Integer values give exact totals below 2^53. Call `check_memory_limit` first.
    """
    return _compute_subset_scores(size, children, masks, values, True)


def compute_prefix_scores(size: int, children: Ints, masks: Ints, values: Floats) -> Floats:
    """Like `compute_suffix_scores`, with each subset as a prefix of the order."""
    return _compute_subset_scores(size, children, masks, values, False)


def check_memory_limit(size: int, memory_limit: int, reserved_entry_count: int = 0) -> None:
    """Raise MemoryError if the DP and `reserved_entry_count` floats exceed `memory_limit` bytes."""
    require_condition(
        0 < size <= _MAX_MEMBERS,
        f"A cut or a group has {size} members; the valid range is 1 to {_MAX_MEMBERS}.",
    )
    if 8 * ((size + 2 << size - 1) + reserved_entry_count) > memory_limit:
        raise MemoryError


def _compute_subset_scores(
    size: int, children: Ints, masks: Ints, values: Floats, is_suffix: bool
) -> Floats:
    totals = np.empty(1 << size)
    _fill_subset_scores(
        children, masks, values, np.full((size, 1 << size - 1), -np.inf), is_suffix, totals
    )
    return totals


@subroutine
def _remove_bit(mask: int, member: int) -> int:
    """Delete bit `member` from `mask`, shifting the higher bits down."""
    return mask & ((1 << member) - 1) | mask >> (member + 1) << member


@kernel
def _fill_subset_scores(
    children: Ints, masks: Ints, values: Floats, best_local: Floats, is_suffix: bool, totals: Floats
) -> None:
    size, half = best_local.shape
    for entry in range(len(children)):
        member = children[entry]
        predecessors = _remove_bit(masks[entry], member)
        best_local[member, predecessors] = max(best_local[member, predecessors], values[entry])
    # Unsigned indices need no wraparound check, so these loops are vectorised.
    for member in range(size):
        row = best_local[member]
        for bit in range(size - 1):
            step = np.uint64(1 << bit)
            for block in range(np.uint64(0), np.uint64(half), step + step):
                for without in range(block, block + step):
                    row[without + step] = max(row[without + step], row[without])
    # A suffix's first member follows the complement; a prefix's last one follows its other members.
    complement = half - 1 if is_suffix else 0
    totals[0] = 0.0
    for members in range(1, len(totals)):
        best, rest = -np.inf, members
        while rest:
            member = count_trailing_zeros(rest)
            rest &= rest - 1
            gain = best_local[member, _remove_bit(members, member) ^ complement]
            best = max(best, gain + totals[members ^ 1 << member])
        totals[members] = best
