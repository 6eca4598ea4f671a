"""Many solves on the same families, as one `Work`."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from distbn.analysis.solves.restricted_solve import RestrictedSolve
from distbn.analysis.solves.shared_relaxation import SharedRelaxation, compute_improvement_threshold
from distbn.analysis.solves.tasks import SolveTask
from distbn.arrays import Bools, Ints


class BatchInput(NamedTuple):
    """`known_selections` are feasible DAGs, of which the first is the run's incumbent.

    `is_undominated` marks the families that subset pruning without slack keeps. No DAG scores above
    `upper_bound`.
    """

    relaxation: SharedRelaxation
    known_selections: list[Ints]
    is_undominated: Bools
    upper_bound: float


class SolveBatch:
    """Runs `solves` in time slices of doubling effort, so that no solve blocks the others."""

    phase: Literal["search"] = "search"

    def __init__(self, batch_input: BatchInput) -> None:
        self.shared = batch_input.relaxation.problem
        self.incumbent = batch_input.known_selections[0]
        self.solves: list[RestrictedSolve] = []
        self._relaxation = batch_input.relaxation
        self._is_undominated = batch_input.is_undominated
        self._base_slice_effort = self.shared.parameters.analysis.base_slice_effort
        # Each worker's current solve, and the effort of that solve at which the slice ends.
        self._slices: dict[int, tuple[RestrictedSolve, int]] = {}
        self._leased: dict[SolveTask, RestrictedSolve] = {}

    @property
    def cutoff(self) -> float:
        """The batch needs no DAG that scores at most this. It never decreases."""
        return -math.inf

    @property
    def is_finished(self) -> bool:
        return not any(self._filter_open(self.solves))

    @property
    def open_count(self) -> int:
        return len(list(self._filter_open(self.solves)))

    @property
    def selections(self) -> list[Ints]:
        """The DAGs of the result so far."""
        return [solve.selection for solve in self.solves if solve.selection is not None]

    def lease_task(self, worker_id: int) -> SolveTask | None:
        while True:
            for solve in self._schedule_solves(worker_id):
                if (task := solve.lease_task(worker_id, self.cutoff)) is not None:
                    self._leased[task] = solve
                    return task
                if not self._is_open(solve):
                    # The solve closed without a task, which may create new solves.
                    self._process_solve(solve)
                    break
            else:
                return None

    def accept_result(self, task: SolveTask, result: Any) -> None:
        solve = self._leased.pop(task)
        solve.accept_result(task, result)
        self._process_solve(solve)

    def release_task(self, task: SolveTask) -> None:
        self._leased.pop(task).release_task(task)

    def submit_selection(self, selection: Ints) -> None:
        """Receive a DAG that a solve has found, or that was known before. Subclasses share it."""

    def _process_solve(self, solve: RestrictedSolve) -> None:
        if solve.selection is not None:
            self.submit_selection(solve.selection)

    def _compute_priority(self, solve: RestrictedSolve) -> float:
        """Lower values run first. All local searches precede the solvers, for finite intervals."""
        return solve.effort // self._base_slice_effort if solve.effort else -math.inf

    def _is_open(self, solve: RestrictedSolve) -> bool:
        return any(self._filter_open([solve]))

    def _filter_open(self, solves: Iterable[RestrictedSolve]) -> Iterator[RestrictedSolve]:
        threshold = compute_improvement_threshold(self.cutoff)
        return (
            s for s in solves if s.bound > threshold and not (s.is_solved or s.is_out_of_memory)
        )

    def _schedule_solves(self, worker_id: int) -> Iterator[RestrictedSolve]:
        """Yield the worker's current solve if its slice lasts, then idle solves, then the rest."""
        current, slice_end = self._slices.pop(worker_id, (None, 0))
        if current is not None and current.effort < slice_end and self._is_open(current):
            self._slices[worker_id] = current, slice_end
            yield current
        open_solves = self._filter_open(self.solves)
        for solve in sorted(open_solves, key=lambda s: (s.leased_count, self._compute_priority(s))):
            slice_end = 2 * solve.effort + self._base_slice_effort if solve.effort else 0
            self._slices[worker_id] = solve, slice_end
            yield solve
