"""The kernel that selects one child's parents greedily."""

import math

from distbn.arrays import Ints, SmallInts
from distbn.compiled.kernel import kernel_without_refcounts
from distbn.enumeration.greedy.neighbourhood_table import NeighbourhoodTable, look_up_neighbourhood

# A smaller gain is treated as rounding error.
MIN_GAIN = 1e-7
# If both an addition and a removal gain: repeat the previous kind of step, starting with an
# addition; take the larger gain; or remove. `NO_STEPS` only looks up the family.
GROW_SHRINK, BEST_STEP, SHRINK_FIRST, NO_STEPS = 0, 1, 2, 3


@kernel_without_refcounts
def select_parents(
    table: NeighbourhoodTable,
    child: int,
    parents: SmallInts,
    size: int,
    ranks: Ints,
    strategy: int,
    max_size: int,
) -> tuple[int, int]:
    """Add and remove single parents in `parents[:size]` while the score increases.

    Only a variable with a lower rank than the child is added, and only up to `max_size` parents. A
    degenerate start is replaced by the required parents. Return the size and the table's slot.
    """
    required_count, child_rank = table.required_counts[child], ranks[child]
    # The last step, which is undone if it did not increase the score.
    previous_score, removed_index, removed_parent = -math.inf, -1, -1
    is_final = strategy == NO_STEPS
    while True:
        slot = look_up_neighbourhood(table, child, parents, size)
        score, gains = table.scores[slot], table.gains[slot]
        if is_final:
            return size, slot
        if not score > previous_score:
            if previous_score == -math.inf:
                size, is_final = required_count, size == required_count
            elif removed_index < 0:
                size, is_final = size - 1, True
            else:
                for index in range(size, removed_index, -1):
                    parents[index] = parents[index - 1]
                parents[removed_index], size, is_final = removed_parent, size + 1, True
            continue
        removal_gain, best_index = MIN_GAIN, -1
        for index in range(required_count, size):
            if gains[parents[index]] > removal_gain:
                removal_gain, best_index = gains[parents[index]], index
        addition_gain, best_parent = MIN_GAIN, -1
        for v in range(len(gains) * (size < max_size)):
            if gains[v] > addition_gain and ranks[v] < child_rank:
                is_parent = False
                for index in range(size):
                    is_parent |= parents[index] == v
                if not is_parent:
                    addition_gain, best_parent = gains[v], v
        prefers_removal = (
            strategy == SHRINK_FIRST
            or (strategy == BEST_STEP and removal_gain > addition_gain)
            or (strategy == GROW_SHRINK and removed_index >= 0)
        )
        previous_score = score
        if best_index >= 0 and (best_parent < 0 or prefers_removal):
            removed_index, removed_parent, size = best_index, parents[best_index], size - 1
            for index in range(best_index, size):
                parents[index] = parents[index + 1]
        elif best_parent >= 0:
            parents[size], size, removed_index = best_parent, size + 1, -1
        else:
            return size, slot
