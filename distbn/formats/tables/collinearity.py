"""Detects linearly dependent continuous columns, which make a Gaussian score infinite."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from distbn.arrays import Floats
from distbn.errors import InputError
from distbn.model.dataset import ContinuousColumn
from distbn.scores.gaussian.resolution import (
    MAX_ROUNDING_FRACTION,
    RELATIVE_RESOLUTION,
    compute_rounding_floors,
)
from distbn.text import format_list

_MAX_FACTORED_COLUMNS = 2000
_MIN_BLOCK_ROWS = 5000
_FLOAT32 = np.finfo(np.float32)


def validate_linear_independence(source: str, columns: Sequence[ContinuousColumn]) -> None:
    columns = [column for column in columns if not column.is_constant]
    if len(columns) < 2 or len(columns[0].values) < 4:
        return
    values = [column.values for column in columns]
    # Fast path: columns that are independent on a subset of the rows are independent on all.
    step = len(values[0]) // max(_MIN_BLOCK_ROWS, 4 * len(values))
    if step > 1 and not _find_dependent_columns(
        [column[: len(column) // step] for column in values]
    ):
        return
    if dependent_indices := _find_dependent_columns(values):
        *regressors, dependent_name = (columns[j].name for j in dependent_indices)
        raise InputError(
            f"{source}: column {dependent_name!r} is a copy, a rescaling or a weighted sum of "
            f"{format_list(map(repr, regressors), 50)}, so a Gaussian score would be infinite. "
            "Exclude one of them with --ignore, or use --score bge."
        )


def _find_dependent_columns(columns: list[Floats]) -> list[int]:
    """Return the regressors of the first linearly dependent column, then that column; or []."""
    if len(columns) <= min(len(columns[0]) - 3, _MAX_FACTORED_COLUMNS):
        return _find_first_dependence(columns)
    # With about as many columns as rows, dependence is inevitable; the parent limit handles it.
    factored_count = min(len(columns[0]) - 3, _MAX_FACTORED_COLUMNS) // 2
    return _find_first_dependence(columns[:factored_count]) or _find_proportional_pair(columns)


def _find_first_dependence(columns: list[Floats]) -> list[int]:
    """A column is dependent if the rounding floors of its regression cover its residual."""
    if len(columns) < 2:
        return []
    floors = np.array([_compute_floor_fraction(column) for column in columns])
    triangle = _factorise_columns(columns)
    residuals = triangle.diagonal() ** 2
    # The inverse may not exist from the first column that its own floor covers.
    last = int(np.argmax(np.append(residuals[:-1] <= floors[:-1], True)))
    unit_triangle = np.eye(last + 1)
    unit_triangle[:last] = triangle[:last, : last + 1] / triangle.diagonal()[:last, None]
    with np.errstate(over="ignore", invalid="ignore"):
        squared_coefficients = np.linalg.inv(unit_triangle) ** 2
        noise = floors[: last + 1] @ squared_coefficients
    for j in np.flatnonzero(residuals[: last + 1] <= noise).tolist():
        threshold = min(100 * noise[j], MAX_ROUNDING_FRACTION)
        return np.flatnonzero(squared_coefficients[:, j] > max(threshold, 1e-20)).tolist()
    return []


def _compute_floor_fraction(column: Floats) -> float:
    """Return the fraction of the variance of `column` that rounding error can explain."""
    magnitude = np.abs(column).max()
    # Small integers fit in a float32 too, but are not rounded to it.
    is_float32 = (
        magnitude < _FLOAT32.max
        and (column.astype(np.float32) == column).all()
        and (magnitude > 2**24 or (column % 1).any())
    )
    resolution = float(_FLOAT32.eps) if is_float32 else RELATIVE_RESOLUTION
    if not (variance := ((column - column[0]) / (magnitude or 1.0)).var()):
        return 1.0
    mean_square = np.square(column / magnitude).mean()
    return float(compute_rounding_floors(mean_square, variance, resolution) / variance)


def _standardise_column(column: Floats) -> Floats:
    """Return `column` centred and with unit norm, or zeros if it is constant."""
    # Subtract the first value first, exactly, so a large offset costs the mean no precision.
    shifted = (column - column[0]) / (np.ptp(column) or 1.0)
    shifted -= shifted.mean()
    shifted /= np.linalg.norm(shifted) or 1.0
    return shifted


def _factorise_columns(columns: list[Floats]) -> Floats:
    """Return the R factor of the standardised columns; it resolves twice the digits of Cholesky."""
    blocks: Any = np.array([_standardise_column(column) for column in columns]).T
    step = max(_MIN_BLOCK_ROWS, 8 * len(columns))
    # Factorising in a tree of blocks keeps the rounding error independent of the row count.
    while len(blocks) > len(columns):
        starts = range(0, len(blocks), step)
        blocks = np.concatenate([np.linalg.qr(blocks[i : i + step], mode="r") for i in starts])
    return np.asarray(blocks)


def _find_proportional_pair(columns: list[Floats]) -> list[int]:
    """Return two proportional columns, or []. They are adjacent when sorted by a correlation."""
    probe = np.sin(np.arange(len(columns[0])) ** 2.0)
    order = np.argsort([abs(_standardise_column(column) @ probe) for column in columns]).tolist()
    for a, b in pairwise(order):
        correlation = _standardise_column(columns[a]) @ _standardise_column(columns[b])
        if 1 - correlation**2 < 4 * MAX_ROUNDING_FRACTION and _find_first_dependence(
            [columns[a], columns[b]]
        ):
            return sorted((a, b))
    return []
