"""A search to which families can be added while it runs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from distbn.arrays import Ints
from distbn.model.families import Families
from distbn.model.family_store import FamilyStore
from distbn.model.problem import Problem
from distbn.model.solver import Solver, WarmStart
from distbn.model.statistics import Statistics
from distbn.model.work import Task
from distbn.solvers.defaults import create_solver

type SolverFactory = Callable[[Problem, WarmStart | None], Solver]


class IncrementalSearch:
    """A `Work`. `solver` searches the current view of `store`, and its bound covers that view.

    Fixings, node bounds and splits hold only for the view that produced them. New families
    therefore restart the tree, with the incumbent and the root's cuts, which stay valid.
    """

    phase: Literal["search"] = "search"

    def __init__(
        self,
        problem: Problem,
        warm_start: WarmStart | None = None,
        solver_factory: SolverFactory = create_solver,
    ) -> None:
        self.store = FamilyStore(problem.families)
        self.solver = solver_factory(problem, warm_start)
        self._problem, self._solver_factory = problem, solver_factory
        self._task_owners: dict[int, Solver] = {}
        self._previous_statistics = Statistics()

    @property
    def shared(self) -> Problem:
        """A new object after each restart, which makes a pool send it to the workers."""
        return self.solver.shared

    @property
    def is_finished(self) -> bool:
        return self.solver.is_finished

    @property
    def statistics(self) -> Statistics:
        return self._previous_statistics + self.solver.statistics

    def add_families(self, batch: Families) -> Ints:
        """Return the stable id of each family of `batch`."""
        version = self.store.view.version
        ids = self.store.add_families(batch)
        if (view := self.store.view).version != version:
            self._previous_statistics = self.statistics
            problem = replace(self._problem, families=view.families, known_optimum=None)
            self.solver = self._solver_factory(problem, self.solver.export_warm_start())
        return ids

    def lease_task(self, worker_id: int) -> Task | None:
        if (task := self.solver.lease_task(worker_id)) is not None:
            self._task_owners[id(task)] = self.solver
        return task

    def accept_result(self, task: Task, result: Any) -> None:
        """A task from before a restart contributes only its solution."""
        owner = self._task_owners.pop(id(task))
        owner.accept_result(task, result)
        if owner is not self.solver and owner.incumbent is not None:
            self.solver.submit_solution(owner.incumbent)

    def release_task(self, task: Task) -> None:
        self._task_owners.pop(id(task)).release_task(task)

    def has_reserved_task(self, worker_id: int) -> bool:
        return self.solver.has_reserved_task(worker_id)

    def clear_reservation(self, worker_id: int) -> None:
        self.solver.clear_reservation(worker_id)
