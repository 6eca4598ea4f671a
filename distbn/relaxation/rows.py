"""Cuts as a sparse matrix with one column per family."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.compiled.kernel import kernel
from distbn.model.cuts import Coefficients, Cut
from distbn.model.families import Families


class SparseRows(NamedTuple):
    """CSR format: row r has `values[starts[r]:starts[r + 1]]` in the same slice of `columns`."""

    starts: Ints
    columns: SmallInts
    values: Coefficients
    rhs: Floats

    def concatenate_rows(self, other: SparseRows) -> SparseRows:
        return SparseRows(
            np.concatenate((self.starts, other.starts[1:] + self.starts[-1])),
            np.concatenate((self.columns, other.columns)),
            np.concatenate((self.values, other.values)),
            np.concatenate((self.rhs, other.rhs)),
        )

    def select_submatrix(self, rows: Ints, columns: Ints, column_count: int) -> SparseRows:
        """Select `rows` and `columns`, renumbered in that order. A column index of -1 is empty."""
        column_positions = np.full(column_count + 1, -1, np.int32)
        column_positions[columns] = np.arange(len(columns))
        return SparseRows(*_select_entries(self, rows, column_positions), self.rhs[rows])


def build_rows(families: Families, cuts: Sequence[Cut]) -> SparseRows:
    coefficients = [cut.compute_coefficients(families) for cut in cuts]
    return SparseRows(
        np.cumsum([0] + [len(family_indices) for family_indices, _ in coefficients]),
        np.concatenate(
            [np.empty(0, np.int32)] + [family_indices for family_indices, _ in coefficients]
        ),
        np.concatenate([np.empty(0, np.float32)] + [values for _, values in coefficients]),
        np.array([cut.rhs for cut in cuts], np.float64),
    )


@kernel
def compute_adjusted_scores(scores: Floats, rows: SparseRows, multipliers: Floats) -> Floats:
    """Subtract from each family's score its coefficients, weighted by `multipliers`."""
    starts, columns, values, _ = rows
    adjusted_scores = scores.copy()
    for row in range(len(multipliers)):
        multiplier = multipliers[row]
        if multiplier > 0:
            for slot in range(starts[row], starts[row + 1]):
                adjusted_scores[np.uint32(columns[slot])] -= multiplier * values[slot]
    return adjusted_scores


@kernel
def _select_entries(
    rows: SparseRows, row_indices: Ints, column_positions: SmallInts
) -> tuple[Ints, SmallInts, Coefficients]:
    starts, columns, values, _ = rows
    new_starts = np.zeros(len(row_indices) + 1, np.int64)
    new_columns = np.empty(len(columns), np.int32)
    new_values = np.empty(len(columns), np.float32)
    entry_count = np.uint64(0)
    for index in range(len(row_indices)):
        for slot in range(
            np.uint64(starts[row_indices[index]]), np.uint64(starts[row_indices[index] + 1])
        ):
            column = column_positions[np.uint32(columns[slot])]
            new_columns[entry_count] = column
            new_values[entry_count] = values[slot]
            entry_count += np.uint64(column >= 0)
        new_starts[index + 1] = entry_count
    return new_starts, new_columns[: new_starts[-1]], new_values[: new_starts[-1]]
