"""The regression of a family's child on its parents, under a given covariance matrix."""

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.compiled.kernel import inlined, subroutine


@subroutine
def build_member_positions(variable_count: int, members: Ints) -> Ints:
    """Map each variable to its index in `members`, or to -1."""
    positions = np.full(variable_count, -1, np.int64)
    for position in range(len(members)):
        positions[members[position]] = position
    return positions


@inlined
def gather_positions(
    starts: Ints, parents: SmallInts, family: int, positions: Ints, child: int, result: Ints
) -> int:
    """Write the positions of the parents that are members, then `child`. Return their count."""
    size = 0
    for slot in range(starts[family], starts[family + 1]):
        result[size] = positions[parents[slot]]
        size += result[size] >= 0
    result[size] = child
    return size + 1


@inlined
def factorize_submatrix(matrix: Floats, indices: Ints, size: int, factor: Floats) -> float:
    """Factorise the submatrix at `indices[:size]` as L D L', and return the last pivot.

    That is the variance of the last index given the others. `factor` gets L below its diagonal,
    the reciprocal of D on it, and D L' above it.
    """
    pivot = 1.0
    for row in range(np.uint64(size)):
        index = np.uint64(indices[row])
        pivot = matrix[index, index]
        for column in range(row):
            value = matrix[index, np.uint64(indices[column])]
            for inner in range(column):
                value -= factor[inner, row] * factor[column, inner]
            factor[column, row] = value
            factor[row, column] = ratio = value * factor[column, column]
            pivot -= value * ratio
        factor[row, row] = 1 / pivot
    return pivot
