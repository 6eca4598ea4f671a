"""Enumeration of a dataset's families under the options of a run."""

from typing import Literal

from distbn.enumeration.enumerator import FamilyEnumerator
from distbn.graphs.essential import compute_intervention_targets
from distbn.learning.constraint_compiler import compile_constraints
from distbn.model.column_types import ColumnTypes
from distbn.model.dataset import Dataset
from distbn.model.parent_rules import ParentRules
from distbn.model.scored_input import ScoredInput
from distbn.model.solution import Solution
from distbn.model.table_shape import TableShape
from distbn.options.learn_options import LearnOptions


class DatasetScoring:
    """`enumerator` may be stopped and continued, and `collect_scores` called in between."""

    def __init__(self, dataset: Dataset, options: LearnOptions, memory: int) -> None:
        self._column_types = ColumnTypes.from_data(dataset, options)
        self.constraints = compile_constraints(options, dataset.variables, self._column_types)
        rules = ParentRules.create_unrestricted(len(dataset.columns))
        requested_max_parents = options.requested_max_parents
        max_parents: int | Literal["auto"] = (
            "auto" if requested_max_parents is None else requested_max_parents
        )
        if constraints := self.constraints:
            constraints.validate_consistency()
            rules = constraints.constraint_set.build_parent_rules()
            max_parents = constraints.max_parents
        self.enumerator = FamilyEnumerator(
            dataset,
            options.score,
            rules,
            max_parents,
            memory,
            options.parameters.enumeration,
            requested_max_parents,
        )
        self._required_solution = Solution(*self.enumerator.required_solution)
        self._latest_solution: Solution | None = None
        self.notes = dataset.notes
        targets = compute_intervention_targets(dataset.variables, dataset.intervened)
        self._targets = tuple(map(tuple, targets))
        self._table_shape = TableShape.from_dataset(dataset)
        self._correlation = None
        if self._column_types.continuous:
            # A categorical table does not import the Gaussian kernels.
            from distbn.learning.correlation import compute_correlation

            self._correlation = compute_correlation(dataset, options.parameters.log_determinant)

    def find_incumbent(self) -> Solution | None:
        """Return the order search's DAG, or else the DAG of the required arcs, if it is feasible.

        Return None if that DAG was returned before.
        """
        solution = self.enumerator.incumbent or self._required_solution
        if solution is self._latest_solution:
            return None
        self._latest_solution = solution
        is_feasible = self.constraints is None or self.constraints.is_satisfied_by(solution.parents)
        return solution if is_feasible else None

    def collect_scores(self) -> ScoredInput:
        """Return the families scored so far, presolved under the constraints."""
        if self.constraints:
            scores = self.constraints.collect_scores(self.enumerator)
        else:
            scores = self.enumerator.build_local_scores()
        return ScoredInput(
            scores,
            self._targets,
            self._column_types,
            self._table_shape,
            correlation=self._correlation,
        )
