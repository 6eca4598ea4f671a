"""The dynamic program for chordal graphs, as a `Solver`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from distbn.exact.chordal.bounds import estimate_table_bytes
from distbn.exact.chordal.threshold_search import ThresholdSearch, ThresholdState
from distbn.model.problem import Problem
from distbn.model.work import Workspace
from distbn.solvers.serial_solver import SerialSolver


def can_use_chordal_solver(problem: Problem) -> bool:
    variable_count = problem.families.variable_count
    is_small = 1 < variable_count <= problem.parameters.portfolio.max_chordal_variables
    return is_small and estimate_table_bytes(variable_count) <= problem.memory // 3


class _Continuation(NamedTuple):
    task_id: int
    search: ThresholdSearch
    steps: Iterator[None]


@dataclass(frozen=True, slots=True, eq=False)
class ThresholdTask:
    """Continues the worker's search if it ran the previous task, and otherwise starts one."""

    task_id: int
    state: ThresholdState

    def run(self, workspace: Workspace) -> ThresholdState:
        problem, continuation = workspace.shared, workspace.scratch.pop("threshold_search", None)
        if continuation is None or continuation.task_id != self.task_id - 1:
            search = ThresholdSearch(problem, replace(self.state))
            continuation = _Continuation(self.task_id, search, search.run_steps())
        state = continuation.search.state
        state.score, state.selection = self.state.score, self.state.selection
        for _ in range(problem.parameters.portfolio.chordal_steps_per_task):
            next(continuation.steps, None)
        if not state.is_finished:
            workspace.scratch["threshold_search"] = continuation._replace(task_id=self.task_id)
        return replace(state)


class ChordalSolver(SerialSolver):
    """Ends without a proof if memory is short, or if the constraint rejects the best graph."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._threshold_step = 0.0
        self._task_id = 0

    @property
    def proof_step(self) -> dict[str, Any]:
        return {"kind": "chordal", "floor": self._bound}

    def export_state(self) -> dict[str, np.ndarray]:
        return {
            "descent": np.array([self._bound, self._threshold_step]),
            "descent_choice": self._export_selection(),
        }

    def import_state(self, state: Mapping[str, Any]) -> None:
        if "descent" in state:
            self._bound, self._threshold_step = state["descent"].tolist()
            self._import_selection(state["descent_choice"])

    def _create_task(self) -> ThresholdTask:
        self._task_id += 1
        state = ThresholdState(self._bound, self._threshold_step, self.score, self._selection)
        return ThresholdTask(self._task_id, state)

    def _apply_result(self, result: ThresholdState) -> None:
        self.statistics.effort += self.shared.parameters.portfolio.chordal_task_effort
        self._bound = min(self._bound, result.bound)
        self._threshold_step, self._has_ended = result.threshold_step, result.is_finished
        self._submit_selection(result.selection)
