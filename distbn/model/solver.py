"""The interface of every algorithm that searches a `Problem` for its best DAG."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from distbn.arrays import Ints
from distbn.model.cuts import Cut
from distbn.model.problem import Problem
from distbn.model.solution import Solution
from distbn.model.statistics import Statistics
from distbn.model.work import Work, WorkerAffinity


class WarmStart(NamedTuple):
    """What a related problem on the same variables can contribute to a new solver.

    `cuts` must be valid for the new problem. `basic_families` are indices of its families with
    which the root LP starts.
    """

    solution: Solution | None = None
    cuts: tuple[Cut, ...] = ()
    basic_families: Ints | None = None


class Solver(Work, WorkerAffinity, Protocol):
    """Invariant: no feasible DAG of `shared` scores above `bound`, which never increases.

    A solver is finished once `bound` has reached `score` or the cutoff, or if it cannot continue.
    """

    @property
    def shared(self) -> Problem: ...

    @property
    def incumbent(self) -> Solution | None: ...

    @property
    def score(self) -> float:
        """The primal bound: the incumbent's score, or minus infinity."""

    @property
    def bound(self) -> float:
        """The dual bound."""

    @property
    def open_count(self) -> int:
        """The number of open subproblems."""

    @property
    def is_out_of_memory(self) -> bool: ...

    @property
    def statistics(self) -> Statistics: ...

    def submit_solution(self, solution: Solution) -> None:
        """Adopt a DAG if it is feasible, better than the incumbent, and made of known families."""

    def set_cutoff(self, score: float) -> None:
        """Finish as soon as `bound` is at most `score`."""

    def export_state(self) -> dict[str, np.ndarray]:
        """Return the arrays of a checkpoint, which include the proof so far."""

    def import_state(self, state: Mapping[str, Any]) -> None:
        """Continue from the exported state of a solver of the same problem."""

    def export_proof(self) -> dict[str, np.ndarray]:
        """Return the proof of `bound`, as arrays of a certificate. Needs `Problem.keep_proof`."""

    def export_warm_start(self) -> WarmStart:
        """Return the incumbent, and cuts that stay valid if families are added."""
