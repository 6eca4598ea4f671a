"""The kernels on tables with one entry per subset of a block's inner variables.

Indices are unsigned, since loops without wraparound checks are vectorised.
"""

import numpy as np
from numpy.typing import NDArray

from distbn.arrays import Floats
from distbn.compiled.bits import count_trailing_zeros, popcount
from distbn.compiled.kernel import kernel_without_refcounts

type VariableIndices = NDArray[np.uint8]


@kernel_without_refcounts
def raise_family_scores(
    table: Floats, family_values: Floats, parent_values: Floats, child_bit: int, max_size: int
) -> None:
    """Raise each entry whose mask has at most `max_size` bits to the difference of the values.

    The index of the values is the mask with a zero inserted at `child_bit`.
    """
    length = np.uint64(1 << child_bit)
    if child_bit < 2 or popcount(len(table) - 1) > max_size:
        for mask in range(np.uint64(len(table))):
            index = mask + (mask & ~(length - np.uint64(1)))
            score = family_values[index] - parent_values[index]
            table[mask] = max(table[mask], score if popcount(mask) <= max_size else -np.inf)
        return
    for start in range(np.uint64(0), np.uint64(len(table)), length):
        for mask in range(start, start + length):
            score = family_values[start + mask] - parent_values[start + mask]
            table[mask] = max(table[mask], score)


@kernel_without_refcounts
def maximise_over_subsets(table: Floats, allowed: int, required: int) -> None:
    """Set each entry to the maximum over its subsets that lie between `required` and `allowed`."""
    if required or ~allowed & (len(table) - 1):
        for mask in range(len(table)):
            if mask & ~allowed or required & ~mask:
                table[mask] = -np.inf
    size, length = np.uint64(len(table)), np.uint64(1)
    while length < size:
        for start in range(np.uint64(0), size, length + length):
            for subset in range(start, start + length):
                table[subset + length] = max(table[subset + length], table[subset])
        length += length


@kernel_without_refcounts
def append_inner_variables(tables: Floats, scores: Floats, last_variables: VariableIndices) -> None:
    """Raise the best score of each prefix by ending it with an inner variable.

    `tables[v]` is indexed by the predecessors of v, with bit v deleted. When the loop reaches
    `end`, all lower entries are final, and the last `2**v` of them are extended by v.
    """
    for end in range(1, len(scores)):
        variable = count_trailing_zeros(end)
        length = np.uint64(1 << variable)
        start = np.uint64(end) - length
        table_start = start >> np.uint64(1)
        for offset in range(length):
            score = scores[start + offset] + tables[variable, table_start + offset]
            if score > scores[start + length + offset]:
                scores[start + length + offset] = score
                last_variables[start + length + offset] = variable
