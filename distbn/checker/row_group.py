"""Regressions on a group of rows: by QR decomposition, or in integers if that is inaccurate."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from distbn.arrays import Floats

# A column's rounding floor is the smaller of these fractions of its raw and its centred sum of
# squares. Columns are dependent unless their scatter matrix minus the floors is positive definite.
_RAW_FLOOR_FRACTION, _CENTRED_FLOOR_FRACTION = Fraction(5, 10**15) ** 2, Fraction(1, 10**8)
# Columns of unit norm whose singular values all exceed this are independent, whatever the floors.
_MIN_SINGULAR_VALUE = 2e-4
# The error of a log-likelihood from QR, per row, times the smallest singular value; and its limit.
_QR_ERROR, _ABSOLUTE_TOLERANCE, _TOLERANCE_PER_ROW = 1e-15, 1e-8, 2e-13
_BLOCK_ROWS = 4096


class _Integers(NamedTuple):
    """A column as Python integers in units of `2**exponent`, and their weighted sum."""

    values: Any
    exponent: int
    total: int


class RowGroup:
    """`columns` has one row per variable. `sample_size` is the weight of all the child's groups."""

    def __init__(self, columns: Floats, weights: Floats, sample_size: float) -> None:
        self.row_count, self.weight = len(weights), float(weights.sum())
        self._columns, self._weights = columns, weights
        tolerance = _ABSOLUTE_TOLERANCE / sample_size + _TOLERANCE_PER_ROW
        self._min_singular_value = max(_MIN_SINGULAR_VALUE, _QR_ERROR / tolerance)
        self._is_constant = columns.min(axis=1) == columns.max(axis=1)
        centred = columns - columns[:, [weights.argmax()]]
        for _ in range(2):  # The second pass removes the rounding error of the first mean.
            centred -= (centred @ weights)[:, None] / self.weight
        self._triangle = _compute_triangle((centred * np.sqrt(weights)).T)
        self._exact_entries: dict[tuple[int, int], int] = {}
        self._integer_columns: dict[int, _Integers] = {}

    def compute_log_residual(self, parents: Sequence[int], child: int) -> float:
        """Return the log residual sum of squares, or -inf for an exact fit.

        A parent that is dependent on parents with lower indices is omitted.
        """
        if self._is_constant[child] or self.row_count <= len(parents) + 1:
            return -math.inf
        members = [*sorted(v for v in parents if not self._is_constant[v]), child]
        if (logarithms := self._compute_float_log_pivots(self._triangle[:, members])) is not None:
            return float(logarithms[-1])
        floors = [-self._compute_floor(v) for v in members]
        pivots = self._compute_exact_pivots(members, floors)
        if not pivots[-1]:
            return -math.inf
        members = [v for v, pivot in zip(members, pivots, strict=True) if pivot]
        pivots = self._compute_exact_pivots(members, [Fraction(0)] * len(members))
        return _compute_logarithm(pivots[-1])

    def compute_log_pivots(self, members: Sequence[int], prior: float) -> Floats:
        """Return each member's log residual given the earlier ones; `prior` is on the diagonal."""
        prior_rows = math.sqrt(prior) * np.eye(len(members))
        columns = np.concatenate((self._triangle[:, members], prior_rows))
        if (logarithms := self._compute_float_log_pivots(columns)) is not None:
            return logarithms
        pivots = self._compute_exact_pivots(members, [Fraction(prior)] * len(members))
        return np.array([_compute_logarithm(pivot) for pivot in pivots])

    def _compute_float_log_pivots(self, columns: Floats) -> Floats | None:
        """Return None if `columns` are too ill-conditioned for floats."""
        norms = np.hypot.reduce(columns, axis=0)
        if not norms.all():
            return None
        triangle: Any = np.linalg.qr(columns / norms, mode="r")
        if np.linalg.svd(triangle, compute_uv=False)[-1] < self._min_singular_value:
            return None
        logarithms: Floats = 2 * (np.log(np.abs(triangle.diagonal())) + np.log(norms))
        return logarithms

    def _compute_exact_pivots(
        self, members: Sequence[int], diagonal: Sequence[Fraction]
    ) -> list[Fraction]:
        """Eliminate without fractions (Bareiss, 1968). A pivot <= 0 is skipped and becomes 0."""
        units = [self._get_unit(v) for v in members]
        shifts = [shift / unit for shift, unit in zip(diagonal, units, strict=True)]
        multiplier = math.lcm(*(shift.denominator for shift in shifts))
        matrix = [[multiplier * self._get_exact_entry(u, v) for v in members] for u in members]
        for index, shift in enumerate(shifts):
            matrix[index][index] += int(shift * multiplier)
        pivots, previous_minor = [], 1
        for index, pivot_row in enumerate(matrix):
            minor = max(pivot_row[index], 0)
            pivots.append(Fraction(minor, previous_minor * multiplier) * units[index])
            if minor:
                for i in range(index + 1, len(members)):
                    for j in range(i, len(members)):
                        product = matrix[i][j] * minor - pivot_row[i] * pivot_row[j]
                        matrix[i][j] = product // previous_minor
                previous_minor = minor
        return pivots

    def _compute_floor(self, variable: int) -> Fraction:
        centred = self._get_exact_entry(variable, variable)
        raw = centred + self._get_integer_column(variable).total ** 2
        floor = min(_RAW_FLOOR_FRACTION * raw, _CENTRED_FLOOR_FRACTION * centred)
        return floor * self._get_unit(variable)

    def _get_exact_entry(self, first: int, second: int) -> int:
        """Return an entry of the scatter matrix, in the geometric mean of the two units."""
        key = min(first, second), max(first, second)
        if key not in self._exact_entries:
            weights = self._integer_weights
            x, y = self._get_integer_column(first), self._get_integer_column(second)
            products = (weights.values * x.values).dot(y.values)
            self._exact_entries[key] = weights.total * products - x.total * y.total
        return self._exact_entries[key]

    def _get_unit(self, variable: int) -> Fraction:
        """Return the unit of the diagonal entry of `variable`."""
        weights, column = self._integer_weights, self._get_integer_column(variable)
        return Fraction(2) ** (2 * column.exponent + weights.exponent) / weights.total

    def _get_integer_column(self, variable: int) -> _Integers:
        if variable not in self._integer_columns:
            column = _convert_to_integers(self._columns[variable], self._integer_weights.values)
            self._integer_columns[variable] = column
        return self._integer_columns[variable]

    @cached_property
    def _integer_weights(self) -> _Integers:
        return _convert_to_integers(self._weights, 1)


def _compute_triangle(matrix: Floats) -> Floats:
    """Return the R factor, from those of both halves: the error hardly grows with the row count."""
    if len(matrix) > max(_BLOCK_ROWS, 8 * matrix.shape[1]):
        matrix = np.concatenate([_compute_triangle(half) for half in np.array_split(matrix, 2)])
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _convert_to_integers(values: Floats, weights: Any) -> _Integers:
    ratios = [value.as_integer_ratio() for value in values.tolist()]
    common = max(denominator for _, denominator in ratios)
    integers = np.array(
        [numerator * (common // denominator) for numerator, denominator in ratios], object
    )
    return _Integers(integers, 1 - common.bit_length(), (weights * integers).sum())


def _compute_logarithm(value: Fraction) -> float:
    shift = value.denominator.bit_length() - value.numerator.bit_length()
    return math.log(value * Fraction(2) ** shift) - shift * math.log(2)
