"""Tasks on a subset of the families of a shared problem."""

import dataclasses
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

import numpy as np

from distbn.arrays import Ints
from distbn.heuristics.order_search import OrderSearch
from distbn.model.constraint import Constraint
from distbn.model.lru_cache import get_or_build
from distbn.model.problem import Problem
from distbn.model.work import Task, Workspace


@dataclass(frozen=True, slots=True, eq=False)
class ProblemRestriction:
    """Restricts the shared problem to `family_indices`, and replaces its constraint.

    `restriction_id` is unique in a batch, and is the key of a worker's warm state.
    """

    restriction_id: int
    family_indices: Ints
    constraint: Constraint | None

    def build_problem(self, shared: Problem) -> Problem:
        """Idle workers take other solves of the batch, so the solver creates no subtasks."""
        parameters = shared.parameters.analysis
        scheduling = {
            "uses_subtasks": False,
            "min_task_effort": parameters.min_task_effort,
            "min_effort_before_heuristics": parameters.min_effort_before_heuristics,
        }
        # Forests need no search at any size, and a batch may have thousands of solves.
        portfolio = {"max_forest_variables": shared.families.variable_count}
        return dataclasses.replace(
            shared,
            families=shared.families.select_families(self.family_indices),
            constraint=self.constraint,
            parameters=shared.parameters.override_values(
                scheduling=scheduling, portfolio=portfolio
            ),
        )


class LocalSearchResult(NamedTuple):
    """`selection` indexes the shared problem's families, and is None if it was infeasible."""

    selection: Ints | None
    effort: int


@dataclass(frozen=True, slots=True, eq=False)
class LocalSearchTask:
    """Searches the restricted problem's orders, from a topological order of the DAG `start`."""

    restriction: ProblemRestriction
    start: Ints

    def run(self, workspace: Workspace) -> LocalSearchResult:
        problem = self.restriction.build_problem(workspace.shared)
        families, constraint = problem.families, problem.constraint
        parameters = problem.parameters.analysis
        effort = min(
            parameters.local_search_effort_per_family * families.family_count,
            parameters.max_local_search_effort,
        )
        start_parents = workspace.shared.families.get_parent_sets(self.start)
        order = TopologicalSorter(dict(enumerate(start_parents))).static_order()
        order_search = OrderSearch(families, problem.seed, problem.parameters.heuristics)
        order_search.improve_order(np.fromiter(order, np.int64), effort)
        selection = order_search.best_selection
        if selection is None or (
            constraint and not constraint.is_satisfied_by(families.get_parent_sets(selection))
        ):
            return LocalSearchResult(None, effort)
        return LocalSearchResult(self.restriction.family_indices[selection], effort)


@dataclass(frozen=True, slots=True, eq=False)
class SolverTask:
    """Runs a `task` of the restricted problem's solver, in a separate workspace."""

    restriction: ProblemRestriction
    task: Task

    def run(self, workspace: Workspace) -> Any:
        shared: Problem = workspace.shared
        restricted_workspace = get_or_build(
            workspace.scratch.setdefault("restricted_workspaces", {}),
            self.restriction.restriction_id,
            lambda: Workspace(self.restriction.build_problem(shared), workspace.should_stop),
            shared.parameters.analysis.max_cached_workspaces,
        )
        return self.task.run(restricted_workspace)


type SolveTask = LocalSearchTask | SolverTask
