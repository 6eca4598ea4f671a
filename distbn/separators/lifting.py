"""Sequential lifting of an inequality on a few entries to a maximal local cut on `families`."""

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.compiled.bits import count_trailing_zeros
from distbn.compiled.kernel import kernel, subroutine
from distbn.model.families import Families
from distbn.relaxation.member_masks import build_member_bits, compute_parent_mask
from distbn.relaxation.subset_dp import (
    build_exclusion_tables,
    fill_best_order_scores,
    insert_zero_bit,
    propagate_max_to_subsets,
    remove_bit,
)


@kernel
def lift_entries(
    families: Families, members: Ints, entries: SmallInts, first_position: int
) -> tuple[SmallInts, int]:
    """Maximize each member's coefficients in turn, from `first_position`; return entries and rhs.

    A parent set's coefficient is the right-hand side minus the maximum activity of the other
    members, over the orders in which its parents precede its child. All values are integers, so the
    right-hand side is exact.
    """
    offsets, _, _, starts, parents = families
    member_count = len(members)
    full_mask, last_index = (1 << member_count) - 1, (1 << (member_count - 1)) - 1
    bits = build_member_bits(families, members)
    by_excluded = build_exclusion_tables(member_count, entries)
    by_allowed = np.zeros((member_count, last_index + 1))
    for member in range(member_count):
        for index in range(last_index + 1):
            by_allowed[member, index] = by_excluded[member, last_index ^ index]
    prefix_scores = np.zeros(full_mask + 1)
    suffix_scores = np.zeros(full_mask + 1)
    other_scores = np.zeros(last_index + 1)
    is_stale = True
    for step in range(member_count):
        member = (first_position + step) % member_count
        if is_stale:
            fill_best_order_scores(by_allowed, prefix_scores)
            fill_best_order_scores(by_excluded, suffix_scores)
        for index in range(last_index + 1):
            predecessors = insert_zero_bit(index, member)
            other_scores[index] = (
                prefix_scores[predecessors]
                + suffix_scores[full_mask ^ predecessors ^ (1 << member)]
            )
            by_excluded[member, index] = 0.0
        propagate_max_to_subsets(other_scores)
        # Relative to the empty set's coefficient, which therefore stays 0 and keeps the row sparse.
        for family in range(offsets[members[member]], offsets[members[member] + 1]):
            index = remove_bit(compute_parent_mask(starts, parents, family, bits), member)
            by_excluded[member, last_index ^ index] = other_scores[0] - other_scores[index]
        propagate_max_to_subsets(by_excluded[member])
        is_stale = False
        for index in range(last_index + 1):
            is_stale |= by_allowed[member, index] != by_excluded[member, last_index ^ index]
            by_allowed[member, index] = by_excluded[member, last_index ^ index]
    fill_best_order_scores(by_allowed, prefix_scores)
    return _extract_minimal_entries(by_allowed, len(families.scores)), int(prefix_scores[full_mask])


@subroutine
def _extract_minimal_entries(by_allowed: Floats, max_count: int) -> SmallInts:
    """List the sets that outweigh all their subsets, by member and then by descending weight."""
    entries = np.empty((min(max_count, by_allowed.size), 3), np.int32)
    entry_count = 0
    for member in range(len(by_allowed)):
        first = entry_count
        for index in range(1, by_allowed.shape[1]):
            weight, remaining = by_allowed[member, index], index
            while (
                remaining
                and by_allowed[member, index ^ (1 << count_trailing_zeros(remaining))] < weight
            ):
                remaining &= remaining - 1
            if remaining == 0:
                slot = entry_count
                while slot > first and entries[slot - 1, 2] < weight:
                    entries[slot, 1], entries[slot, 2] = entries[slot - 1, 1], entries[slot - 1, 2]
                    slot -= 1
                entries[entry_count, 0] = member
                entries[slot, 1], entries[slot, 2] = insert_zero_bit(index, member), weight
                entry_count += 1
    return entries[:entry_count]
