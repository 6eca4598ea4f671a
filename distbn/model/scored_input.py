"""Everything that a search and its result need from the input, once it is scored."""

import math
from dataclasses import dataclass, field

from distbn.model.column_types import ColumnTypes
from distbn.model.correlation import Correlation
from distbn.model.local_scores import Coverage, LocalScores
from distbn.model.solution import Solution
from distbn.model.table_shape import TableShape


@dataclass(frozen=True, slots=True)
class ScoredInput:
    """Each of `targets` names the variables of one intervention.

    `previous_incumbent` and `upper_bound` are what was known when `scores` were collected: the best
    DAG, and a bound on every DAG of `scores`. `table_shape` is None for precomputed scores.
    """

    scores: LocalScores
    targets: tuple[tuple[str, ...], ...] = ()
    column_types: ColumnTypes = field(default_factory=ColumnTypes)
    table_shape: TableShape | None = None
    previous_incumbent: Solution | None = None
    upper_bound: float | None = None
    correlation: Correlation | None = None

    @property
    def is_truncated(self) -> bool:
        return self.scores.coverage.is_truncated

    def covers_problem(self, requested_max_parents: int | None) -> bool:
        """Whether the search space is the requested problem, as it is for precomputed scores."""
        if self.is_truncated:
            return False
        is_unlimited = self.scores.coverage.max_parents is None
        return is_unlimited or requested_max_parents is not None or self.table_shape is None

    def has_more_coverage_than(self, other: Coverage) -> bool:
        return _compute_sort_key(self.scores.coverage) > _compute_sort_key(other)


def _compute_sort_key(coverage: Coverage) -> tuple[bool, float, int]:
    max_parents = math.inf if coverage.max_parents is None else coverage.max_parents
    return not coverage.is_truncated, max_parents, coverage.larger_set_count
