"""The properties of a table's columns that exclude arcs."""

from dataclasses import dataclass

from distbn.model.dataset import ContinuousColumn, Dataset
from distbn.model.local_scores import LocalScores
from distbn.options.learn_options import LearnOptions


@dataclass(frozen=True, slots=True)
class ColumnTypes:
    """Variable indices. A `constant` has no edge, and a `continuous` no categorical child."""

    continuous: tuple[int, ...] = ()
    constant: tuple[int, ...] = ()

    @classmethod
    def from_data(cls, data: Dataset | LocalScores, options: LearnOptions) -> ColumnTypes:
        if isinstance(data, LocalScores) or options.score.definition.is_custom:
            return cls()
        constant = [v for v, column in enumerate(data.columns) if column.is_constant]
        continuous = [
            v for v, column in enumerate(data.columns) if isinstance(column, ContinuousColumn)
        ]
        return cls(tuple(sorted({*continuous} - {*constant})), tuple(constant))
