"""The kernel that regresses one variable on many subsets of up to 63 variables."""

import math

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.compiled.kernel import inlined, kernel


@kernel
def regress_on_subsets(
    matrix: Floats, child: int, parent_masks: Ints, free_masks: Ints
) -> tuple[Floats, Ints]:
    """Return the residual of `child` given each mask, or 0 if a Cholesky pivot is not positive.

    Also return the member of each non-zero free mask whose removal raises the residual the most.
    """
    variable_count = len(matrix)
    residuals, branch_parents = np.zeros(len(parent_masks)), np.zeros(len(parent_masks), np.int64)
    members, column = np.empty(variable_count, np.int64), np.empty(variable_count)
    factor = np.zeros((variable_count, variable_count))
    for m in range(len(parent_masks)):
        size = 0
        for v in range(variable_count):
            members[size] = v
            size += parent_masks[m] >> v & 1
        members[size] = child
        residuals[m] = _factorise_submatrix(matrix, members, size, factor)
        max_loss = -1.0
        for j in range(size):
            if free_masks[m] >> members[j] & 1:
                loss = _compute_removal_loss(factor, size, j, column) if residuals[m] else 0.0
                if loss > max_loss:
                    max_loss = loss
                    branch_parents[m] = members[j]
    return residuals, branch_parents


@inlined
def _factorise_submatrix(matrix: Floats, members: Ints, last: int, factor: Floats) -> float:
    """Return the pivot of `members[last]`, or 0. The diagonal of `factor` holds reciprocals."""
    pivot = 0.0
    for row in range(last + 1):
        pivot = matrix[members[row], members[row]]
        for j in range(row):
            entry = matrix[members[row], members[j]]
            for k in range(j):
                entry -= factor[row, k] * factor[j, k]
            factor[row, j] = entry * factor[j, j]
            pivot -= factor[row, j] * factor[row, j]
        if not pivot > 0:
            return 0.0
        factor[row, row] = 1 / math.sqrt(pivot)
    return pivot


@inlined
def _compute_removal_loss(factor: Floats, last: int, j: int, column: Floats) -> float:
    """Return regressor j's squared coefficient over its diagonal entry of the inverse matrix."""
    column[j] = factor[j, j]
    coefficient, inverse_diagonal = column[j] * factor[last, j], column[j] * column[j]
    for row in range(j + 1, last):
        entry = 0.0
        for k in range(j, row):
            entry -= factor[row, k] * column[k]
        column[row] = entry * factor[row, row]
        coefficient += column[row] * factor[last, row]
        inverse_diagonal += column[row] * column[row]
    return coefficient * coefficient / inverse_diagonal
