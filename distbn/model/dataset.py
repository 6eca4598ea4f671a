"""A table, encoded for scoring."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from distbn.arrays import Floats, Ints


@dataclass(frozen=True, slots=True)
class CategoricalColumn:
    """Invariant: every label occurs, and `codes` index `labels`."""

    name: str
    labels: tuple[str, ...]
    codes: NDArray[np.unsignedinteger]

    @property
    def is_constant(self) -> bool:
        return len(self.labels) == 1


@dataclass(frozen=True, slots=True)
class ContinuousColumn:
    """Invariant: every value is finite."""

    name: str
    values: Floats

    @property
    def is_constant(self) -> bool:
        return bool(self.values.min() == self.values.max())


Column = CategoricalColumn | ContinuousColumn


@dataclass(frozen=True, slots=True)
class Dataset:
    """Complete data: one column per variable, all of the same length.

    `weights` are positive, and None where each row counts once. `intervened` maps a variable
    to the rows in which it was intervened on. `notes` tell the user how the table was read.
    """

    columns: tuple[Column, ...]
    weights: Floats | None = None
    intervened: dict[int, Ints] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def row_count(self) -> int:
        first_column = self.columns[0]
        return len(
            first_column.codes
            if isinstance(first_column, CategoricalColumn)
            else first_column.values
        )
