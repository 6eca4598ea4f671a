"""Runs a serial solver beside branch and cut, until either of them has a proof."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from distbn.model.problem import is_gap_closed
from distbn.model.solution import Solution
from distbn.model.solver import WarmStart
from distbn.model.statistics import Statistics
from distbn.model.work import Task
from distbn.search.branch_and_cut import BranchAndCutSolver
from distbn.search.tasks import ComponentTask
from distbn.solvers.serial_solver import SerialSolver


class Portfolio:
    """A `Solver` whose members share their incumbent. One worker runs `serial`, the rest `tree`.

    A single worker alternates: `tree` gets `initial_tree_effort`, and then `tree_effort_fraction`
    of the effort of `serial`.
    """

    phase: Literal["search"] = "search"

    def __init__(
        self,
        serial: SerialSolver,
        tree: BranchAndCutSolver,
        initial_tree_effort: int = 0,
        tree_effort_fraction: float = 0.0,
    ) -> None:
        self.shared = tree.shared
        self._serial, self._tree = serial, tree
        self._initial_tree_effort = initial_tree_effort
        self._tree_effort_fraction = tree_effort_fraction
        self._cutoff = -math.inf
        # The tree's task that a single worker runs while `serial` waits.
        self._interleaved_task: Task | None = None
        self._worker_ids: set[int] = set()
        self._share_incumbent()

    @property
    def incumbent(self) -> Solution | None:
        return self._tree.incumbent

    @property
    def score(self) -> float:
        return self._tree.score

    @property
    def bound(self) -> float:
        bound = min(self._serial.bound, self._tree.bound)
        return self.score if is_gap_closed(bound, self.score) else bound

    @property
    def open_count(self) -> int:
        return self._tree.open_count if self.bound > self.score else 0

    @property
    def is_finished(self) -> bool:
        return self.bound <= max(self.score, self._cutoff) or self.is_out_of_memory

    @property
    def is_out_of_memory(self) -> bool:
        return self._tree.is_out_of_memory and self._serial.is_finished and self.bound > self.score

    @property
    def statistics(self) -> Statistics:
        return self._tree.statistics + self._serial.statistics

    def submit_solution(self, solution: Solution) -> None:
        self._tree.submit_solution(solution)
        self._share_incumbent()

    def set_cutoff(self, score: float) -> None:
        self._cutoff = score

    def lease_task(self, worker_id: int) -> Task | None:
        if self.is_finished:
            return None
        self._worker_ids.add(worker_id)
        if self._serial.is_leased or self._serial.is_finished or self._interleaved_task is not None:
            return self._tree.lease_task(worker_id)
        if len(self._worker_ids) > 1:
            # Its suspended node would otherwise wait for the whole serial solver.
            self._tree.clear_reservation(worker_id)
        elif self._is_tree_due():
            self._interleaved_task = self._tree.lease_task(worker_id)
        # A pool first asks the worker that has just returned, which holds the serial state.
        return self._interleaved_task or self._serial.lease_task(worker_id)

    def has_reserved_task(self, worker_id: int) -> bool:
        return self._tree.has_reserved_task(worker_id)

    def clear_reservation(self, worker_id: int) -> None:
        self._worker_ids.discard(worker_id)
        self._tree.clear_reservation(worker_id)

    def accept_result(self, task: Any, result: Any) -> None:
        self._end_task(task).accept_result(task, result)
        self._share_incumbent()

    def release_task(self, task: Any) -> None:
        self._end_task(task).release_task(task)

    def export_state(self) -> dict[str, np.ndarray]:
        self._record_serial_proof()
        return self._tree.export_state() | self._serial.export_state()

    def import_state(self, state: Mapping[str, Any]) -> None:
        """The state of branch and cut alone is accepted: with less memory, it runs alone."""
        self._tree.import_state(state)
        self._serial.import_state(state)
        self._share_incumbent()

    def export_proof(self) -> dict[str, np.ndarray]:
        self._record_serial_proof()
        return self._tree.export_proof()

    def export_warm_start(self) -> WarmStart:
        return self._tree.export_warm_start()

    def _record_serial_proof(self) -> None:
        if self.shared.keep_proof and self._serial.bound < self._tree.bound:
            self._tree.proof_log.set_root_step(self._serial.proof_step)

    def _is_tree_due(self) -> bool:
        effort_limit = self._initial_tree_effort
        effort_limit += int(self._tree_effort_fraction * self._serial.statistics.effort)
        min_effort = self.shared.parameters.portfolio.min_tree_effort
        return effort_limit - self._tree.statistics.effort >= min_effort

    def _end_task(self, task: Task) -> SerialSolver | BranchAndCutSolver:
        """Return the member that leased `task`."""
        if task is self._interleaved_task:
            self._interleaved_task = None
        return self._tree if isinstance(task, ComponentTask) else self._serial

    def _share_incumbent(self) -> None:
        serial, tree = self._serial, self._tree
        if serial.incumbent is not None and serial.score > tree.score:
            tree.submit_solution(serial.incumbent)
        elif tree.incumbent is not None and tree.score > serial.score:
            serial.submit_solution(tree.incumbent)
