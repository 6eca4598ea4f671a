"""The kernel that estimates a family's neighbourhood under a penalised Gaussian likelihood.

It extends the Cholesky factor of the previous call's parents, so a value depends on the sequence of
the parents, but not on earlier calls. Its values only guide a search, whose result is rescored.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from distbn.arrays import Bools, Floats, Ints, SmallInts
from distbn.compiled.kernel import subroutine

# A smaller residual, as a fraction of the variance, is inaccurate if computed from correlations.
_MIN_RESIDUAL = 1e-9
# If `columns` is available, a smaller residual of the child is recomputed from it.
_MIN_UNREFINED_RESIDUAL = 1e-5
# A parent that would leave a smaller refined residual is not added: that is rounding error.
_MIN_REFINED_RESIDUAL = 1e-27
# A smaller estimate of the fraction that a parent leaves unexplained is rounding error.
_MIN_UNEXPLAINED = 1e-12


class Regression(NamedTuple):
    """The data, and the factor of the parents `factored[:factored_count[0]]`.

    With k parents and a residual fraction r, child v scores `empty_scores[v] - half_weight * ln(r)
    - k * parent_penalty`. `columns` has one centred row of unit norm per variable, or no entries.
    `factor[j]` holds each variable's coordinate on the j-th orthogonalised parent, `residuals[j]`
    its residual fraction given j parents, and `inverse` the inverse of the parents' Cholesky
    factor. The last four arrays are scratch space.
    """

    correlation: Floats
    columns: Floats
    empty_scores: Floats
    half_weight: float
    parent_penalty: float
    factored: SmallInts
    factored_count: Ints
    factor: Floats
    residuals: Floats
    inverse: Floats
    coefficients: Floats
    inflations: Floats
    covariances: Floats
    errors: Floats


@subroutine
def _subtract_multiple(target: Floats, multiplier: float, source: Floats, length: int) -> None:
    for index in range(length):
        target[index] -= multiplier * source[index]


@subroutine
def _update_factor(regression: Regression, parents: SmallInts, size: int) -> bool:
    """Factorise `parents[:size]`. Return False if they are nearly collinear."""
    factor, inverse, residuals = regression.factor, regression.inverse, regression.residuals
    variable_count, start = len(regression.correlation), 0
    while start < min(size, regression.factored_count[0]):
        if regression.factored[start] != parents[start]:
            break
        start += 1
    for j in range(start, size):
        parent, row, inverse_row = parents[j], factor[j], inverse[j]
        if not residuals[j, parent] > _MIN_RESIDUAL:
            return False
        scale = 1 / math.sqrt(residuals[j, parent])
        correlations, previous, updated = (
            regression.correlation[parent],
            residuals[j],
            residuals[j + 1],
        )
        for v in range(variable_count):
            row[v] = correlations[v] * scale
        inverse_row[j] = scale
        for i in range(j):
            inverse_row[i] = 0.0
            _subtract_multiple(row, factor[i, parent] * scale, factor[i], variable_count)
            _subtract_multiple(inverse_row, factor[i, parent] * scale, inverse[i], i + 1)
        for v in range(variable_count):
            updated[v] = previous[v] - row[v] * row[v]
        regression.factored[j], regression.factored_count[0] = parent, j + 1
    return True


@subroutine
def _compute_dot_product(first: Floats, second: Floats) -> float:
    """Four partial sums hide the latency of the additions."""
    a = b = c = d = 0.0
    block_count = len(first) // 4
    for block in range(block_count):
        index = np.uint64(4 * block)
        a += first[index] * second[index]
        b += first[index + np.uint64(1)] * second[index + np.uint64(1)]
        c += first[index + np.uint64(2)] * second[index + np.uint64(2)]
        d += first[index + np.uint64(3)] * second[index + np.uint64(3)]
    for tail in range(4 * block_count, len(first)):
        a += first[tail] * second[tail]
    return a + b + c + d


@subroutine
def _refine_residual(regression: Regression, child: int, parents: SmallInts, size: int) -> float:
    """Recompute the residual and `covariances` from `columns`, with one correction step."""
    columns, errors, inverse = regression.columns, regression.errors, regression.inverse
    products, row_count = regression.covariances, len(regression.errors)
    for row in range(row_count):
        errors[row] = columns[child, row]
    for i in range(size):
        _subtract_multiple(errors, regression.coefficients[i], columns[parents[i]], row_count)
    for i in range(size):
        products[i] = _compute_dot_product(errors, columns[parents[i]])
    for j in range(size - 1, -1, -1):
        products[j] = _compute_dot_product(inverse[j, : j + 1], products)
    for i in range(size):
        correction = 0.0
        for j in range(i, size):
            correction += inverse[j, i] * products[j]
        _subtract_multiple(errors, correction, columns[parents[i]], row_count)
    for v in range(len(columns)):
        regression.covariances[v] = _compute_dot_product(errors, columns[v])
    return _compute_dot_product(errors, errors)


@subroutine
def compute_regression_gains(
    regression: Regression,
    child: int,
    parents: SmallInts,
    size: int,
    is_allowed: Bools,
    can_grow: bool,
    gains: NDArray[np.float32],
) -> float:
    """Return the family's score, and write the gain from adding or removing each variable.

    A negative gain from an addition is a lower bound. Return NaN if the values would be inaccurate.
    """
    if not _update_factor(regression, parents, size):
        return math.nan
    coefficients, inflations = regression.coefficients, regression.inflations
    covariances, residuals = regression.covariances, regression.residuals[size]
    variable_count, correlations = len(gains), regression.correlation[child]
    for v in range(variable_count):
        covariances[v] = correlations[v]
    for j in range(size):
        coordinate, inverse_row = regression.factor[j, child], regression.inverse[j]
        _subtract_multiple(covariances, coordinate, regression.factor[j], variable_count)
        coefficients[j] = inflations[j] = 0.0
        for i in range(j + 1):
            coefficients[i] += coordinate * inverse_row[i]
            inflations[i] += inverse_row[i] * inverse_row[i]
    residual, has_columns = residuals[child], len(regression.errors) > 0
    if has_columns and residual < _MIN_UNREFINED_RESIDUAL:
        residual = _refine_residual(regression, child, parents, size)
    if not residual > (_MIN_REFINED_RESIDUAL / 100 if has_columns else _MIN_RESIDUAL):
        return math.nan
    half_weight, penalty = regression.half_weight, regression.parent_penalty
    # Up to this fraction of the residual, a parent gains less than its penalty.
    min_explained = -math.expm1(-penalty / half_weight)
    min_unexplained = _MIN_RESIDUAL if has_columns else _MIN_RESIDUAL / residual
    if has_columns and size + 3 >= len(regression.errors):
        # The last parent that the rows allow often fits almost exactly, by chance.
        min_unexplained = 0.0
    for v in range(variable_count):
        gains[v] = -math.inf
    for i in range(size):
        gains[parents[i]] = 0.0
    for v in range(variable_count * can_grow):
        if is_allowed[v] and gains[v] < 0:
            explained = covariances[v] * covariances[v] / (residuals[v] * residual)
            explained = min(explained, 1 - _MIN_UNEXPLAINED)
            if not (residuals[v] > _MIN_RESIDUAL and 1 - explained > min_unexplained):
                return math.nan
            if explained <= min_explained:
                gains[v] = half_weight * explained - penalty
            elif (1 - explained) * residual > _MIN_REFINED_RESIDUAL:
                gains[v] = -half_weight * math.log1p(-explained) - penalty
    for i in range(size):
        increase = coefficients[i] * coefficients[i] / (inflations[i] * residual)
        gains[parents[i]] = penalty - half_weight * math.log1p(increase)
    return regression.empty_scores[child] - half_weight * math.log(residual) - size * penalty
