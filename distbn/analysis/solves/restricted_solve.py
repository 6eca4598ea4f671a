"""One solve of a batch: the best DAG that uses only some families of the shared problem."""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from distbn.analysis.solves.shared_relaxation import SharedRelaxation, exceeds_score
from distbn.analysis.solves.tasks import LocalSearchTask, ProblemRestriction, SolverTask, SolveTask
from distbn.arrays import Ints
from distbn.model.constraint import Constraint
from distbn.model.family_lookup import find_selection
from distbn.model.problem import NoAcyclicSelectionError
from distbn.model.solution import compute_selection_score, create_solution
from distbn.model.solver import Solver, WarmStart
from distbn.solvers.defaults import create_solver

_restriction_ids = itertools.count()


class _ActiveSolver(NamedTuple):
    solver: Solver
    restriction: ProblemRestriction


class RestrictedSolve:
    """Runs one local search, and then a solver on the families that reduced-cost fixing leaves.

    Invariant: no feasible DAG of the families `list_families()` scores above `bound`. They are
    listed lazily, since a batch may hold thousands of solves that never start. All family indices
    refer to the shared problem. `start` is a DAG that is likely to be close to the optimum.
    """

    def __init__(
        self,
        relaxation: SharedRelaxation,
        list_families: Callable[[], Ints],
        start: Ints,
        bound: float,
        constraint: Constraint | None = None,
    ) -> None:
        self.bound = bound
        self.score = -math.inf
        self.selection: Ints | None = None
        self.effort = 0
        self.leased_count = 0
        self.is_solved = bound == -math.inf
        self.is_out_of_memory = False
        self._relaxation, self._list_families, self._start = relaxation, list_families, start
        self._constraint = constraint or relaxation.problem.constraint
        # A DAG that uses a family removed by reduced-cost fixing scores below this.
        self._fixing_cutoff = -math.inf
        self._active: _ActiveSolver | None = None
        self._worker_ids: set[int] = set()

    def submit_selection(self, selection: Ints) -> None:
        """Adopt a DAG if it is better than the incumbent. It must be feasible for this solve."""
        if self._update_incumbent(selection) and self._active:
            solution = create_solution(self._relaxation.problem.families, selection)
            self._active.solver.submit_solution(solution)

    def apply_shared_bound(self) -> None:
        """Tighten `bound` with the shared dual, without starting the solve."""
        bound, _ = self._relaxation.restrict_to_families(self._list_families(), math.inf)
        self._update_bound(bound)

    def lease_task(self, worker_id: int, cutoff: float) -> SolveTask | None:
        """The caller needs no DAG that scores below `cutoff`, so `bound` need not fall below it."""
        cutoff = max(cutoff, self.score)
        task: SolveTask | None = None
        if (
            not self._active
            and not self.leased_count
            and (restriction := self._fix_families(cutoff))
        ):
            if self.effort or self._has_single_parents(restriction):
                self._start_solver(restriction)
            else:
                task = LocalSearchTask(restriction, self._start)
        if self._active:
            task = self._lease_solver_task(self._active, worker_id, cutoff)
        self.leased_count += task is not None
        return task

    def accept_result(self, task: SolveTask, result: Any) -> None:
        self.leased_count -= 1
        if isinstance(task, LocalSearchTask):
            self.effort += max(result.effort, 1)
            if result.selection is not None:
                self._update_incumbent(result.selection)
        elif self._active:
            solver = self._active.solver
            previous_effort = solver.statistics.effort
            solver.accept_result(task.task, result)
            self.effort += max(solver.statistics.effort - previous_effort, 1)
            self._read_solver_state(self._active)

    def release_task(self, task: SolveTask) -> None:
        self.leased_count -= 1
        if isinstance(task, SolverTask) and self._active:
            self._active.solver.release_task(task.task)

    def _fix_families(self, cutoff: float) -> ProblemRestriction | None:
        """Return None if no DAG of this solve can reach `cutoff`."""
        self._fixing_cutoff = cutoff
        bound, indices = self._relaxation.restrict_to_families(self._list_families(), cutoff)
        self._update_bound(bound)
        if not len(indices):
            return None
        if self.selection is not None:
            indices = np.union1d(indices, self.selection)
        return ProblemRestriction(next(_restriction_ids), indices, self._constraint)

    def _has_single_parents(self, restriction: ProblemRestriction) -> bool:
        """Such a problem is usually solved in one task, which a local search would only delay."""
        starts, indices = self._relaxation.problem.families.starts, restriction.family_indices
        return bool((starts[indices + 1] - starts[indices]).max() <= 1)

    def _start_solver(self, restriction: ProblemRestriction) -> None:
        relaxation, selection = self._relaxation, self.selection
        warm_start = WarmStart(
            None if selection is None else create_solution(relaxation.problem.families, selection),
            relaxation.cuts,
            np.flatnonzero(np.isin(restriction.family_indices, relaxation.basic_families)),
        )
        try:
            solver = create_solver(restriction.build_problem(relaxation.problem), warm_start)
        except NoAcyclicSelectionError:
            self._update_bound(-math.inf)
            return
        self._active = _ActiveSolver(solver, restriction)
        self._read_solver_state(self._active)

    def _lease_solver_task(
        self, active: _ActiveSolver, worker_id: int, cutoff: float
    ) -> SolverTask | None:
        solver = active.solver
        solver.set_cutoff(cutoff)
        if solver.is_finished:
            self._read_solver_state(active)
            return None
        if not solver.has_reserved_task(worker_id):
            # A worker with a reservation may have moved to another solve, so this one takes over.
            for other_id in itertools.islice(filter(solver.has_reserved_task, self._worker_ids), 1):
                solver.clear_reservation(other_id)
        self._worker_ids.add(worker_id)
        task = solver.lease_task(worker_id)
        return None if task is None else SolverTask(active.restriction, task)

    def _read_solver_state(self, active: _ActiveSolver) -> None:
        solver = active.solver
        if solver.score > self.score and solver.incumbent is not None:
            selection = find_selection(solver.shared.families, solver.incumbent.parents)
            assert selection is not None
            self._update_incumbent(active.restriction.family_indices[selection])
        self._update_bound(solver.bound)
        if solver.is_finished or self.is_solved:
            self.is_out_of_memory = solver.is_out_of_memory
            self._active = None

    def _update_incumbent(self, selection: Ints) -> bool:
        score = compute_selection_score(self._relaxation.problem.families, selection)
        if score <= self.score:
            return False
        self.score, self.selection = score, selection
        self._update_bound(math.inf)
        return True

    def _update_bound(self, restricted_bound: float) -> None:
        """`restricted_bound` holds for the families that reduced-cost fixing has left."""
        self.bound = max(self.score, min(self.bound, max(restricted_bound, self._fixing_cutoff)))
        self.is_solved = not exceeds_score(self.bound, self.score)
