"""The optimal branching of a problem whose families have at most one parent, as a `Solver`."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from distbn.arrays import Ints
from distbn.constraints.constraint_set import ConstraintSet, InfeasibleError
from distbn.constraints.graph_constraint import GraphConstraint
from distbn.constraints.score_matrix import build_score_matrix
from distbn.exact.forest import find_optimal_forest
from distbn.model.problem import Problem
from distbn.model.work import Workspace
from distbn.solvers.serial_solver import SerialSolver


class _ForestResult(NamedTuple):
    """If `is_proved`, `selection` is optimal, or None because the problem is infeasible."""

    selection: Ints | None
    is_proved: bool


class ForestTask:
    def run(self, workspace: Workspace) -> _ForestResult:
        problem: Problem = workspace.shared
        if isinstance(problem.constraint, GraphConstraint):
            constraints = problem.constraint.constraints
        else:
            constraints = ConstraintSet(problem.families.variable_count, ())
        try:
            forest = find_optimal_forest(build_score_matrix(problem.families), constraints)
        except InfeasibleError:
            return _ForestResult(None, is_proved=True)
        selection = None if forest is None else problem.find_feasible_selection(forest)
        return _ForestResult(selection, is_proved=selection is not None)


class ForestSolver(SerialSolver):
    """Needs one task. It ends without a proof if the constraint rejects the best branching."""

    @property
    def proof_step(self) -> dict[str, Any]:
        return {"kind": "forest"}

    def export_state(self) -> dict[str, np.ndarray]:
        return {"forest_bound": np.array([self._bound]), "forest": self._export_selection()}

    def import_state(self, state: Mapping[str, Any]) -> None:
        if "forest" in state:
            [self._bound] = state["forest_bound"].tolist()
            self._import_selection(state["forest"])

    def _create_task(self) -> ForestTask:
        return ForestTask()

    def _apply_result(self, result: _ForestResult) -> None:
        self._has_ended = True
        self._submit_selection(result.selection)
        if result.is_proved:
            self._bound = -math.inf if result.selection is None else self.score
