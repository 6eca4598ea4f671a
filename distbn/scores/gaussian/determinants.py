"""The kernel of every Gaussian score: Cholesky factors of many principal submatrices."""

import math

import numpy as np

from distbn.arrays import Floats, SmallInts
from distbn.compiled.kernel import inlined, kernel_without_refcounts


def compute_factor_logarithms(
    scatter: Floats, error_scales: Floats, log_units: Floats, sets: SmallInts, max_inflation: float
) -> Floats:
    """Return each set's log determinant, and the log residual of its last member given the others.

    `log_units[v]` is added to each logarithm of member v. The rounding error of both results is
    proportional to the set's inflation, the sum of `error_scales` times the diagonal of the
    inverse. Both are NaN where that exceeds `max_inflation`.
    """
    size, result = sets.shape[1], np.zeros((2, len(sets)))
    if size:
        factor, work = np.empty((size, size)), np.zeros((3, size + 1))
        _factorise_submatrices(
            scatter, error_scales, log_units, sets, max_inflation, factor, work, result
        )
    return result


@inlined
def count_shared_members(sets: SmallInts, index: int) -> int:
    """Return the length of the proper prefix that set `index` shares with the previous set."""
    length = 0
    while index and length < sets.shape[1] - 1 and sets[index, length] == sets[index - 1, length]:
        length += 1
    return length


@kernel_without_refcounts
def _factorise_submatrices(
    scatter: Floats,
    error_scales: Floats,
    log_units: Floats,
    sets: SmallInts,
    max_inflation: float,
    factor: Floats,
    work: Floats,
    result: Floats,
) -> None:
    """The rows of `factor` for a common prefix are reused, and its diagonal holds reciprocals.

    A constant member gets a column of zeros, which omits it from later regressions.
    """
    size, logarithms, inflations, coefficients = sets.shape[1], work[0], work[1], work[2]
    for m in range(len(sets)):
        logarithm = 0.0
        for row in range(count_shared_members(sets, m), size):
            v = np.uint32(sets[m, row])
            residual = scatter[v, v]
            for column in range(row):
                entry = scatter[np.uint32(sets[m, column]), v]
                for k in range(column):
                    entry -= factor[row, k] * factor[column, k]
                entry *= factor[column, column]
                factor[row, column] = entry
                residual -= entry * entry
            # The member adds `increment / residual` to the inflation. A bound on `increment`
            # suffices for most last members; the exact value needs the regression coefficients.
            inflation, is_last = inflations[row], row == size - 1
            increment = (1 + inflation) * error_scales[v]
            if not (is_last and increment < (max_inflation - inflation) * residual):
                increment = error_scales[v]
                for column in range(row - 1, -1, -1):
                    entry = factor[row, column]
                    for k in range(column + 1, row):
                        entry -= factor[k, column] * coefficients[k]
                    entry *= factor[column, column]
                    coefficients[column] = entry
                    increment += entry * entry * error_scales[sets[m, column]]
            if residual > 0 and increment < (max_inflation - inflation) * residual:
                logarithm = math.log(residual) + log_units[v]
                if not is_last:
                    factor[row, row] = 1 / math.sqrt(residual)
                    inflations[row + 1] = inflation + increment / residual
            elif error_scales[v] == 0 and inflation < max_inflation:
                factor[row, row], logarithm, inflations[row + 1] = 0.0, -math.inf, inflation
            else:
                factor[row, row], logarithm, inflations[row + 1] = 0.0, math.nan, math.inf
            logarithms[row + 1] = logarithms[row] + logarithm
        result[0, m], result[1, m] = logarithms[size], logarithm
