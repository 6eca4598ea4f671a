"""Dynamic programming over the orders of a small set of variables, the *members*.

A member's table has one value for each set of the other members, indexed by `remove_bit`.
"""

import numpy as np

from distbn.arrays import Floats, SmallInts
from distbn.compiled.bits import count_trailing_zeros
from distbn.compiled.kernel import subroutine


@subroutine
def remove_bit(mask: int, position: int) -> int:
    """Delete the bit at `position` from `mask`, shifting the higher bits down."""
    low_mask = (1 << position) - 1
    return (mask & low_mask) | ((mask >> 1) & ~low_mask)


@subroutine
def insert_zero_bit(index: int, position: int) -> int:
    """Invert `remove_bit`. The bit at `position` is 0 in the result."""
    low_mask = (1 << position) - 1
    return (index & low_mask) | ((index & ~low_mask) << 1)


@subroutine
def propagate_max_to_subsets(values: Floats) -> None:
    """Replace each value by the maximum over its supersets."""
    size = np.uint64(len(values))
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    step = one
    if size >= four:
        for block in range(np.uint64(0), size, four):
            values[block + two] = max(values[block + two], values[block + three])
            values[block + one] = max(values[block + one], values[block + three])
            values[block] = max(values[block], values[block + one], values[block + two])
        step = four
    while step < size:
        for block in range(np.uint64(0), size, step + step):
            for index in range(block, block + step):
                values[index] = max(values[index], values[index + step])
        step += step


@subroutine
def fill_best_order_scores(tables: Floats, best_scores: Floats) -> None:
    """Set `best_scores[X]` to the maximum of `best_scores[X - i] + tables[i, X - i]` over i in X.

    Once an aligned block of sets is final, it updates the same sets with one more member, so that
    the inner loop accesses contiguous memory.
    """
    best_scores[0] = 0.0
    for mask in range(1, len(best_scores)):
        best_scores[mask] = -np.inf
    for mask in range(1, len(best_scores)):
        member = count_trailing_zeros(mask)
        width = np.uint64(1 << member)
        target = np.uint64(mask)
        source = target - width
        entry = source >> np.uint64(1)
        for step in range(width):
            score = best_scores[source + step] + tables[member, entry + step]
            best_scores[target + step] = max(best_scores[target + step], score)


@subroutine
def build_exclusion_tables(member_count: int, entries: SmallInts) -> Floats:
    """Tabulate each member's maximum coefficient in a local cut, by set of excluded parents."""
    last_index = (1 << (member_count - 1)) - 1
    by_excluded = np.zeros((member_count, last_index + 1))
    for entry in range(len(entries)):
        member = entries[entry, 0]
        index = last_index ^ remove_bit(entries[entry, 1], member)
        by_excluded[member, index] = max(by_excluded[member, index], entries[entry, 2])
    for member in range(member_count):
        propagate_max_to_subsets(by_excluded[member])
    return by_excluded
