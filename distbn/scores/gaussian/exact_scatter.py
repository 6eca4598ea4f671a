"""Scatter matrices in rational arithmetic: exact for any floats, and slow."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from distbn.arrays import Floats, Ints


class ExactScatter:
    """The centred, weighted scatter matrix of `rows`. Each entry is computed on first use."""

    def __init__(self, values: Floats, weights: Floats, rows: Ints) -> None:
        self._values, self._weights, self._rows = values, weights, rows
        self._sums: dict[tuple[int, ...], Fraction] = {}

    def compute_mean(self, variable: int) -> Fraction:
        return self._get_sum(variable) / self._get_sum()

    def eliminate_members(self, members: Sequence[int], prior: float = 0.0) -> list[list[Fraction]]:
        """Return U of the LU factors of the submatrix plus `prior` on its diagonal.

        Its diagonal holds each member's residual given the earlier ones; only the last may be 0.
        """
        matrix = [
            [self._get_sum(u, v) - self._get_sum(u) * self.compute_mean(v) for v in members]
            for u in members
        ]
        for index, pivot_row in enumerate(matrix):
            pivot_row[index] += Fraction(prior)
            for row in matrix[index + 1 :]:
                ratio = row[index] / pivot_row[index]
                row[:] = [a - ratio * b for a, b in zip(row, pivot_row, strict=True)]
        return matrix

    def _get_sum(self, *variables: int) -> Fraction:
        """Return the weighted sum of the product of `variables`."""
        key = tuple(sorted(variables))
        if key not in self._sums:
            products, exponents = _split_floats(self._weights[self._rows])
            for v in key:
                mantissas, column_exponents = _split_floats(self._values[v, self._rows])
                products, exponents = products * mantissas, exponents + column_exponents
            lowest = int(exponents.min())
            total = (products << (exponents - lowest).astype(object)).sum()
            self._sums[key] = total * Fraction(2) ** lowest
        return self._sums[key]


def compute_logarithm(value: Fraction) -> float:
    """Return the logarithm of a positive `value` that may be outside the range of floats."""
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    return math.log(value / Fraction(2) ** exponent) + exponent * math.log(2)


def _split_floats(values: Floats) -> tuple[Any, Any]:
    """Return Python integers and exponents of 2 whose products are `values`."""
    mantissas, exponents = np.frexp(values)
    return np.ldexp(mantissas, 53).astype(np.int64).astype(object), exponents - 53
