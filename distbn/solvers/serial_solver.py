"""The common part of the solvers that run one task at a time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from distbn.arrays import Ints
from distbn.model.problem import Problem, is_gap_closed
from distbn.model.solution import Solution, compute_selection_score, create_solution
from distbn.model.solver import WarmStart
from distbn.model.statistics import Statistics
from distbn.model.work import Task
from distbn.search.proof_log import ProofLog


class SerialSolver(ABC):
    """A `Solver`. It may end without a proof, which leaves `bound` above `score`."""

    phase: Literal["search"] = "search"

    def __init__(self, problem: Problem) -> None:
        self.shared = problem
        self.statistics = Statistics()
        self.incumbent: Solution | None = None
        self.score = -math.inf
        self.is_leased = False
        self._selection: Ints | None = None
        self._bound = compute_selection_score(problem.families, problem.families.offsets[:-1])
        self._cutoff = -math.inf
        self._has_ended = False

    @property
    @abstractmethod
    def proof_step(self) -> dict[str, Any]:
        """The certificate's step that proves `bound`."""

    @abstractmethod
    def _create_task(self) -> Task: ...

    @abstractmethod
    def _apply_result(self, result: Any) -> None: ...

    @abstractmethod
    def export_state(self) -> dict[str, np.ndarray]: ...

    @abstractmethod
    def import_state(self, state: Mapping[str, Any]) -> None:
        """A state without this solver's arrays is ignored."""

    @property
    def bound(self) -> float:
        return self.score if is_gap_closed(self._bound, self.score) else self._bound

    @property
    def open_count(self) -> int:
        return int(not self.is_finished)

    @property
    def is_finished(self) -> bool:
        return self._has_ended or self.bound <= max(self.score, self._cutoff)

    @property
    def is_out_of_memory(self) -> bool:
        return False

    def submit_solution(self, solution: Solution) -> None:
        self._submit_selection(self.shared.find_feasible_selection(solution.parents))

    def set_cutoff(self, score: float) -> None:
        self._cutoff = score

    def lease_task(self, worker_id: int) -> Task | None:
        if self.is_leased or self.is_finished:
            return None
        self.is_leased = True
        return self._create_task()

    def accept_result(self, task: Any, result: Any) -> None:
        self.is_leased = False
        self._apply_result(result)

    def release_task(self, task: Any) -> None:
        self.is_leased = False

    def has_reserved_task(self, worker_id: int) -> bool:
        return False

    def clear_reservation(self, worker_id: int) -> None:
        return None

    def export_proof(self) -> dict[str, np.ndarray]:
        proof_log = ProofLog()
        proof_log.set_root_step(self.proof_step)
        return proof_log.export_state()

    def export_warm_start(self) -> WarmStart:
        return WarmStart(self.incumbent)

    def _submit_selection(self, selection: Ints | None) -> None:
        families = self.shared.families
        if selection is not None and compute_selection_score(families, selection) > self.score:
            self._selection, self.incumbent = selection, create_solution(families, selection)
            self.score = self.incumbent.score

    def _export_selection(self) -> Ints:
        return np.zeros(0, np.int64) if self._selection is None else self._selection

    def _import_selection(self, stored: Any) -> None:
        self._submit_selection(np.array(stored) if len(stored) else None)
