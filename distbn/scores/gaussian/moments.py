"""Weighted scatter matrices, whose precision does not depend on offsets or units."""

import math
from typing import NamedTuple

import numpy as np

from distbn.arrays import Bools, Floats, Ints
from distbn.compiled.kernel import kernel_without_refcounts
from distbn.model.dataset import ContinuousColumn, Dataset

# The sums of blocks are added pairwise, so the rounding error hardly grows with the row count.
_BLOCK_ROWS = 2048
_MAX_PLAIN_SUM_LENGTH = 48
# Subtracting rows from a scatter matrix is accurate if this fraction of each diagonal remains.
_MIN_REMAINING_FRACTION = 0.05
#: The reciprocal of a smaller magnitude could overflow.
MIN_MAGNITUDE = 1e-300


class Moments(NamedTuple):
    """The moments of a set of rows, in which column v is multiplied by `scales[v]`."""

    row_count: int
    weight: float
    #: Powers of two that bring the values into (-1, 1).
    scales: Floats
    #: Row 0 bounds each column's values from below, and row 1 from above.
    ranges: Floats
    #: A mean is `centres + corrections`, which one float cannot hold if the offset is large.
    centres: Floats
    corrections: Floats
    scatter: Floats
    #: The sums of squares to which the rounding errors of `scatter` are proportional.
    error_scales: Floats


def stack_columns(dataset: Dataset) -> Floats:
    """Return a matrix with one row per column. Categorical columns become zeros."""
    values = np.zeros((len(dataset.columns), dataset.row_count))
    for v, column in enumerate(dataset.columns):
        if isinstance(column, ContinuousColumn):
            values[v] = column.values
    return values


def get_row_weights(dataset: Dataset) -> Floats:
    return np.ones(dataset.row_count) if dataset.weights is None else dataset.weights


def list_observed_rows(row_count: int, intervened: Ints | None) -> Ints:
    is_observed: Bools = np.ones(row_count, np.bool_)
    if intervened is not None:
        is_observed[intervened] = False
    return np.flatnonzero(is_observed)


def compute_moments(
    values: Floats, weights: Floats, min_magnitude: float = MIN_MAGNITUDE
) -> Moments:
    """A column whose values are all below `min_magnitude` is scaled as if they reached it."""
    values, total = np.ascontiguousarray(values), float(weights.sum())
    statistics = np.empty((4, len(values)))
    _measure_columns(values, weights, total, min_magnitude, statistics)
    scales, ranges, centres = statistics[0], statistics[1:3], statistics[3]
    sums, scatter = _sum_deviations(values, weights, scales, centres, 0, len(weights))
    error_scales, corrections = scatter.diagonal().copy(), sums / total
    scatter -= sums[:, None] * corrections
    return Moments(len(weights), total, scales, ranges, centres, corrections, scatter, error_scales)


def compute_subset_moments(
    full: Moments, values: Floats, weights: Floats, rows: Ints, min_magnitude: float
) -> Moments:
    """Return the moments of `rows`, by subtracting the other rows where that is accurate."""
    weight = float(weights[rows].sum())
    if 2 * weight > full.weight:
        excluded = list_observed_rows(full.row_count, rows)
        sums, products = _sum_deviations(
            values.take(excluded, axis=1),
            weights[excluded],
            full.scales,
            full.centres,
            0,
            len(excluded),
        )
        corrections = (full.weight * full.corrections - sums) / weight
        scatter = full.scatter - products
        scatter += np.outer(full.weight * full.corrections, full.corrections)
        scatter -= np.outer(weight * corrections, corrections)
        if (scatter.diagonal() >= _MIN_REMAINING_FRACTION * full.error_scales).all():
            return full._replace(
                row_count=len(rows), weight=weight, corrections=corrections, scatter=scatter
            )
    return compute_moments(values.take(rows, axis=1), weights[rows], min_magnitude)


def _sum_deviations(
    values: Floats, weights: Floats, scales: Floats, centres: Floats, start: int, end: int
) -> tuple[Floats, Floats]:
    """Return the weighted sums of the deviations from `centres`, and those of their products.

    The rounding errors of a long sum of repeated values do not cancel. The leading 18 bits of the
    deviations are therefore multiplied separately: their products add exactly.
    """
    if end - start > _BLOCK_ROWS:
        middle = (start + end) // 2
        sums, products = _sum_deviations(values, weights, scales, centres, start, middle)
        other_sums, other_products = _sum_deviations(values, weights, scales, centres, middle, end)
        products += other_products
        return sums + other_sums, products
    sums, parts = np.empty(len(values)), np.empty((4, len(values), end - start))
    _split_deviations(values, np.sqrt(weights[start:end]), scales, centres, start, sums, parts)
    if end - start <= _MAX_PLAIN_SUM_LENGTH:
        return sums, parts[0] @ parts[0].T
    cross_products = parts[2] @ parts[3].T
    products = parts[1] @ parts[1].T
    products += cross_products + cross_products.T
    return sums, products


@kernel_without_refcounts
def _measure_columns(
    values: Floats, weights: Floats, total: float, min_magnitude: float, result: Floats
) -> None:
    """Write the scales, and the scaled minima, maxima and means, to the rows of `result`."""
    for v in range(len(values)):
        minimum = maximum = values[v, 0]
        for row in range(len(weights)):
            minimum, maximum = min(minimum, values[v, row]), max(maximum, values[v, row])
        scale = math.ldexp(1.0, -math.frexp(max(maximum, -minimum, min_magnitude))[1])
        # Starting from the minimum makes the deviations of a constant column exactly 0.
        minimum, shift = minimum * scale, 0.0
        for row in range(len(weights)):
            shift += (values[v, row] * scale - minimum) * weights[row]
        result[0, v], result[1, v], result[2, v] = scale, minimum, maximum * scale
        result[3, v] = minimum + shift / total


@kernel_without_refcounts
def _split_deviations(
    values: Floats,
    root_weights: Floats,
    scales: Floats,
    centres: Floats,
    start: int,
    sums: Floats,
    parts: Floats,
) -> None:
    """Write the weighted sums of the deviations, from row `start`, and four matrices.

    `parts` gets the deviations times `root_weights`; their leading bits; the remainders; and the
    means of the first two.
    """
    row_count = len(root_weights)
    for v in range(len(values)):
        total, magnitude, column = 0.0, 0.0, values[v, start:]
        for row in range(row_count):
            deviation = (column[row] * scales[v] - centres[v]) * root_weights[row]
            parts[0, v, row] = deviation
            total += deviation * root_weights[row]
            magnitude = max(magnitude, abs(deviation))
        sums[v], offset = total, 2.0**35 * magnitude
        for row in range(row_count):
            deviation = parts[0, v, row]
            leading = (deviation + offset) - offset
            parts[1, v, row], parts[2, v, row] = leading, deviation - leading
            parts[3, v, row] = (deviation + leading) / 2
