"""Cuts and multipliers for all families, computed once for many searches on subsets of them.

A normal search soon fixes most families to zero, and its cuts are then weak for those families.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.model.cuts import Cut
from distbn.model.families import Families
from distbn.model.problem import Problem
from distbn.model.work import Workspace
from distbn.relaxation.dual import Dual, compute_lagrangian_bound, compute_trivial_dual
from distbn.relaxation.rows import build_rows
from distbn.search.component_state import ComponentState
from distbn.search.components import create_root_component
from distbn.search.node import Node
from distbn.search.plugins import PluginSet
from distbn.search.serialized_cuts import SerializedCuts
from distbn.search.shared_search_data import NO_SHARED_DATA
from distbn.search.subproblem import Subproblem
from distbn.solvers.defaults import select_plugins


@dataclass(frozen=True, slots=True)
class RootRelaxation:
    """An LP basis, as `cuts` and `basic_families`, and the `multipliers` of its `active_cuts`."""

    cuts: tuple[Cut, ...] = ()
    active_cuts: tuple[Cut, ...] = ()
    multipliers: Floats = field(default_factory=lambda: np.zeros(0))
    basic_families: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    effort: int = 0

    def compute_dual(self, families: Families) -> Dual:
        if not self.active_cuts:
            return compute_trivial_dual(families)
        return compute_lagrangian_bound(
            families,
            list(self.active_cuts),
            build_rows(families, self.active_cuts),
            self.multipliers,
        )


@dataclass(frozen=True, slots=True)
class _CutRoundsTask:
    previous: RootRelaxation
    incumbent: Ints

    def run(self, workspace: Workspace) -> tuple[RootRelaxation, bool]:
        """Return the latest relaxation, and whether the cut loop has ended."""
        if "cut_rounds" not in workspace.scratch:
            workspace.scratch["cut_rounds"] = self._run_rounds(workspace.shared)
        parameters, latest = workspace.shared.parameters, self.previous
        effort_limit = self.previous.effort + parameters.scheduling.max_task_effort
        for latest in workspace.scratch["cut_rounds"]:
            if latest.effort >= effort_limit or workspace.should_stop():
                return latest, latest.effort >= parameters.portfolio.max_root_cut_effort
        return latest, True

    def _run_rounds(self, problem: Problem) -> Iterator[RootRelaxation]:
        # Cuts near the incumbent would be weaker for the DAGs that differ from it.
        parameters = problem.parameters.override_values(
            cut_round={"incumbent_weight": 0.0},
            node={"pricing_gap_fraction": 0.0, "max_branch_postponements": 0},
        )
        problem = replace(problem, parameters=parameters, keep_proof=False)
        state = ComponentState(problem, create_root_component(problem.families), problem.seed)
        state.submit_selection(self.incumbent)
        root = Subproblem(
            path=(),
            bound=compute_trivial_dual(problem.families).bound,
            cuts=SerializedCuts(self.previous.cuts),
            basic_families=self.previous.basic_families,
            effort=self.previous.effort,
        )
        plugins = PluginSet(separators=select_plugins(problem).separators)
        node = Node(state, root, NO_SHARED_DATA, plugins)
        context = node.context
        for _ in () if context.is_closed else node.run_cut_loop():
            subproblem, dual = context.export_subproblem(), context.dual
            cuts, basic_families = tuple(subproblem.cuts), subproblem.basic_families
            yield RootRelaxation(cuts, dual.cuts, dual.multipliers, basic_families, context.effort)
            if context.is_closed:
                return


class RootCutLoop:
    """A `Work` for one worker: it adds cuts until the bound reaches `incumbent`, or stalls."""

    phase: Literal["search"] = "search"

    def __init__(self, problem: Problem, incumbent: Ints) -> None:
        self.shared = problem
        self.root_relaxation = RootRelaxation()
        self.is_finished = False
        self._incumbent = incumbent
        self._is_leased = False

    def lease_task(self, worker_id: int) -> _CutRoundsTask | None:
        was_leased, self._is_leased = self._is_leased, True
        return None if was_leased else _CutRoundsTask(self.root_relaxation, self._incumbent)

    def accept_result(self, task: _CutRoundsTask, result: tuple[RootRelaxation, bool]) -> None:
        self.root_relaxation, self.is_finished = result
        self._is_leased = False

    def release_task(self, task: _CutRoundsTask) -> None:
        self._is_leased = False
