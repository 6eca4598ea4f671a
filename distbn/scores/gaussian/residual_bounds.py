"""Lower bounds on residual sums of squares that hold whatever the conditioning of the data."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from distbn.arrays import Bools, Floats, Ints
from distbn.scores.gaussian.resolution import MIN_RESIDUAL_FRACTION


class ScatterBound(NamedTuple):
    """`matrix`, scaled to the diagonal `exp(log_diagonal)`, is below the exact scatter matrix.

    The order is that of positive semidefinite matrices, in which residuals and determinants are
    monotone. A column whose `log_diagonal` is -inf is constant, and has a row of the identity.
    """

    matrix: Floats
    log_diagonal: Floats


def bound_scatter(
    columns: Sequence[Floats], weights: Floats, rows: Ints, prior_diagonal: float
) -> ScatterBound:
    """Bound the centred scatter of `columns` on `rows`, plus `prior_diagonal` on its diagonal."""
    centred, weights = np.empty((len(columns), len(rows))), weights[rows]
    for values, column in zip(centred, columns, strict=True):
        # Subtracting the first entry makes a constant column exactly 0.
        np.subtract(column[rows], column[rows[0]], out=values)
    scales = np.maximum(centred.max(axis=1), -centred.min(axis=1)).clip(math.sqrt(prior_diagonal))
    scales[scales == 0] = 1.0
    centred /= scales[:, None]
    for _ in range(2):  # The second pass removes the rounding error of the first mean.
        centred -= (centred @ weights / weights.sum())[:, None]
    centred *= np.sqrt(weights)
    matrix = centred @ centred.T
    diagonal = matrix.diagonal() + np.square(math.sqrt(prior_diagonal) / scales)
    norms = np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
    matrix /= np.outer(norms, norms)
    # An entry errs by at most a unit roundoff per row, and Cholesky adds one per column. The shift
    # is four times the norm of these errors, so it also exceeds the checker's.
    column_count, row_count = centred.shape
    np.fill_diagonal(matrix, 1 - 2 * math.ulp(1.0) * column_count * (row_count + column_count + 16))
    return ScatterBound(matrix, np.where(diagonal > 0, 2 * np.log(norms * scales), -np.inf))


def bound_log_residuals(scatter: ScatterBound, is_member: Bools) -> tuple[Floats, Floats] | None:
    """Bound each column's log residual given all others, and each member's in a complete DAG.

    In that DAG the members come last. Return None if the matrix is not positive definite.
    """
    order = np.argsort(is_member, kind="stable")
    try:
        factor = np.linalg.cholesky(scatter.matrix[np.ix_(order, order)])
    except np.linalg.LinAlgError:
        return None
    logarithms = np.empty((2, len(order)))
    logarithms[0, order] = -np.log(np.square(np.linalg.inv(factor)).sum(axis=0))
    logarithms[1, order] = 2 * np.log(factor.diagonal())
    logarithms += scatter.log_diagonal
    return logarithms[0], logarithms[1, is_member]


def bound_log_variance(column: Floats, weights: Floats) -> float:
    """Bound the log residual variance of any regression of `column` that is not an exact fit.

    On any rows, it leaves `MIN_RESIDUAL_FRACTION` of a sum of squares with two distinct values.
    """
    min_step = np.diff(np.unique(column)).min()
    log_weight_fraction = math.log(weights.min()) - math.log(weights.sum())
    return math.log(MIN_RESIDUAL_FRACTION / 2) + log_weight_fraction + 2 * math.log(min_step)
