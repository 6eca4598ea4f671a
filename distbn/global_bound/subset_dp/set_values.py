"""The values of all sets between two nested sets, from one recursion of Schur complements."""

from collections.abc import Sequence

import numpy as np

from distbn.arrays import Floats
from distbn.compiled.bits import popcount
from distbn.compiled.kernel import kernel, kernel_without_refcounts
from distbn.scores.gaussian.set_function import SetFunction


def compute_set_values(
    function: SetFunction, included: Sequence[int], free: Sequence[int]
) -> Floats:
    """Entry m is the value of `included` plus each `free[i]` for which m has bit i."""
    members, count = [*included, *free], len(included)
    matrix, log_units = function.matrix[np.ix_(members, members)], function.log_units[members]
    values = np.empty(1 << len(free))
    _compute_pivots(matrix, count, np.empty(2 * len(values)), values)
    np.log(values[1:], out=values[1:])
    values[0] = np.log(matrix.diagonal()[:count]).sum() + log_units[:count].sum()
    _convert_log_pivots(
        values, log_units[count:], function.constants[count:], function.slopes[count:]
    )
    return values


@kernel
def _compute_pivots(matrix: Floats, included_count: int, buffer: Floats, pivots: Floats) -> None:
    """Eliminate the first `included_count` variables in the upper triangle of `matrix`.

    Then set `pivots[2**k + m]` to the residual of free variable k, given also the mask m < 2**k.
    Entry (i, j >= i) of the Schur complements is an array over the masks below `2**i`.
    """
    for k in range(included_count):
        for i in range(k + 1, len(matrix)):
            for j in range(i, len(matrix)):
                matrix[i, j] -= matrix[k, i] * matrix[k, j] / matrix[k, k]
    count = len(matrix) - included_count
    starts, end = np.empty((count, count), np.int64), 0
    for i in range(count):
        for j in range(i, count):
            starts[i, j], buffer[end] = end, matrix[included_count + i, included_count + j]
            end += 1 << i
    for k in range(count):
        length = 1 << k
        diagonal, output = buffer[starts[k, k] :], pivots[length:]
        for i in range(k + 1, count):
            left = buffer[starts[k, i] :]
            for j in range(i, count):
                right, entries = buffer[starts[k, j] :], buffer[starts[i, j] :]
                updated = entries[length:]
                for m in range(length):
                    updated[m] = entries[m] - left[m] * right[m] / diagonal[m]
        for m in range(length):
            output[m] = diagonal[m]


@kernel_without_refcounts
def _convert_log_pivots(
    values: Floats, log_units: Floats, constants: Floats, slopes: Floats
) -> None:
    """Sum the log pivots to log determinants, starting at `values[0]`, and those to set values."""
    for k in range(len(log_units)):
        supersets, log_unit = values[1 << k :], log_units[k]
        for m in range(1 << k):
            supersets[m] += values[m] + log_unit
    for m in range(len(values)):
        size = np.uint64(popcount(m))
        values[m] = constants[size] - slopes[size] * values[m]
