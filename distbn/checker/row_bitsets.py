"""Counts unweighted rows with bitsets, which is the fastest method when there are few cells."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from distbn.arrays import Bools, Floats, Words
from distbn.model.dataset import CategoricalColumn, Dataset

# Each category takes one bit per row.
_MAX_ARITY = 16


class RowBitsets:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._columns = {
            v: c for v, c in enumerate(dataset.columns) if isinstance(c, CategoricalColumn)
        }
        self._get_observed_rows = functools.cache(self._build_observed_rows)
        self._get_category_rows = functools.cache(self._build_category_rows)

    def estimate_word_count(self, variables: Sequence[int]) -> float:
        """Return the number of words that `count_cells` processes, or inf if it does not apply."""
        arities = [float(len(self._columns[variable].labels)) for variable in variables]
        if self._dataset.weights is not None or max(arities, default=1) > _MAX_ARITY:
            return math.inf
        return math.prod(arities) * self._dataset.row_count / 64

    def count_cells(self, child: int | None, variables: Sequence[int]) -> Floats:
        """Count the rows of each cell, excluding those with an intervention on `child`."""
        cells = self._get_observed_rows(child)
        for variable in variables:
            cells = (cells[:, None] & self._get_category_rows(variable)).reshape(-1, cells.shape[1])
        return np.bitwise_count(cells).sum(axis=1, dtype=np.uint32).astype(np.float64)

    def _build_observed_rows(self, child: int | None) -> Words:
        is_observed = np.ones((1, self._dataset.row_count), np.bool_)
        if child is not None:
            is_observed[0, self._dataset.intervened[child]] = False
        return _pack_bits(is_observed)

    def _build_category_rows(self, variable: int) -> Words:
        column = self._columns[variable]
        return _pack_bits(np.array([column.codes == code for code in range(len(column.labels))]))


def _pack_bits(flags: Bools) -> Words:
    padded = np.pad(flags, ((0, 0), (0, -flags.shape[1] % 64)))
    return np.packbits(padded, axis=1).view(np.uint64)
