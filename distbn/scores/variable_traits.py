"""The properties of a data set's variables that decide how a score treats them."""

from typing import NamedTuple

import numpy as np

from distbn.arrays import Bools
from distbn.model.dataset import CategoricalColumn, Dataset
from distbn.options.score_definition import ColumnType, ScoreDefinition


class VariableTraits(NamedTuple):
    """One flag per variable in each array.

    A constant variable changes no score as a parent. A variable has a zero score, whatever its
    parents, if it is constant or intervened on in every row.
    """

    is_continuous: Bools
    is_constant: Bools
    has_zero_score: Bools
    #: Whether the score excludes the variable as a parent of a categorical child.
    needs_continuous_child: Bools

    def mask_columns(self, column_type: ColumnType) -> Bools:
        """Flag the non-constant variables of `column_type`."""
        return ~self.is_constant & (self.is_continuous == (column_type is ColumnType.CONTINUOUS))


def classify_variables(dataset: Dataset, definition: ScoreDefinition) -> VariableTraits:
    """All flags are false for a custom score, which reads no column."""
    if definition.is_custom:
        return VariableTraits(*np.zeros((4, len(dataset.columns)), np.bool_))
    is_continuous = np.array([not isinstance(c, CategoricalColumn) for c in dataset.columns])
    is_constant = np.array([column.is_constant for column in dataset.columns], np.bool_)
    has_zero_score = is_constant.copy()
    for v, rows in dataset.intervened.items():
        has_zero_score[v] |= len(rows) == dataset.row_count
    is_excluded = not definition.can_be_parent(ColumnType.CONTINUOUS, ColumnType.CATEGORICAL)
    needs_continuous_child = is_continuous & ~is_constant & is_excluded
    return VariableTraits(is_continuous, is_constant, has_zero_score, needs_continuous_child)
