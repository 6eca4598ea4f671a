"""Branch and cut as a `Solver`: the driver's side of the search. It does no I/O."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from distbn.arrays import Ints
from distbn.model.problem import Problem
from distbn.model.solution import Solution, compute_selection_score, create_solution
from distbn.model.solver import WarmStart
from distbn.model.statistics import Statistics
from distbn.search.dispatcher import Dispatcher
from distbn.search.frontier import Frontier
from distbn.search.plugins import PluginSet
from distbn.search.proof_log import ProofLog
from distbn.search.proof_steps import ProofSegment
from distbn.search.search_tree import SearchTree
from distbn.search.serialized_cuts import SerializedCuts
from distbn.search.state_codec import decode_search_state, encode_search_state
from distbn.search.subproblem import Subproblem
from distbn.search.tasks import NodeTask, SearchTask, SearchTaskResult


class BranchAndCutSolver:
    """Raises `NoAcyclicSelectionError` if the problem's families admit no DAG."""

    phase: Literal["search"] = "search"

    def __init__(
        self, problem: Problem, plugins: PluginSet, warm_start: WarmStart | None = None
    ) -> None:
        families, warm_start = problem.families, warm_start or WarmStart()
        self.shared = problem
        self.statistics = Statistics()
        self.proof_log = ProofLog()
        self._root_cuts = SerializedCuts(warm_start.cuts)
        trivial_bound = compute_selection_score(families, families.offsets[:-1])
        root = Subproblem((), trivial_bound, cuts=self._root_cuts)
        if warm_start.basic_families is not None:
            root = replace(root, basic_families=warm_start.basic_families)
        self._tree = SearchTree(families, root)
        self._dispatcher = Dispatcher(plugins, problem.parameters.scheduling)
        self._cutoff = -math.inf
        self._cached_incumbent: tuple[Ints, Solution] | None = None
        if problem.is_feasible(families, self._tree.combined_selection):
            self._tree.submit_selection(self._tree.combined_selection.copy())
        if warm_start.solution is not None:
            self.submit_solution(warm_start.solution)

    @property
    def incumbent(self) -> Solution | None:
        if (selection := self._tree.incumbent) is None:
            return None
        if self._cached_incumbent is None or self._cached_incumbent[0] is not selection:
            self._cached_incumbent = selection, create_solution(self.shared.families, selection)
        return self._cached_incumbent[1]

    @property
    def score(self) -> float:
        return self._tree.score

    @property
    def bound(self) -> float:
        return self._tree.bound

    @property
    def open_count(self) -> int:
        return self._tree.open_count

    @property
    def is_finished(self) -> bool:
        return not self._tree.frontiers or self.bound <= self._cutoff or self.is_out_of_memory

    @property
    def is_out_of_memory(self) -> bool:
        return self._tree.queued_bytes > self.shared.memory // 2

    def submit_solution(self, solution: Solution) -> None:
        if (selection := self.shared.find_feasible_selection(solution.parents)) is not None:
            self._tree.submit_selection(selection)

    def set_cutoff(self, score: float) -> None:
        self._cutoff = score

    def lease_task(self, worker_id: int) -> SearchTask | None:
        if self.is_finished:
            return None
        is_memory_low = self._tree.queued_bytes > self.shared.memory // 4
        frontiers = list(self._tree.frontiers.values())
        return self._dispatcher.lease_task(worker_id, frontiers, is_depth_first=is_memory_low)

    def has_reserved_task(self, worker_id: int) -> bool:
        return self._dispatcher.has_reserved_task(worker_id)

    def clear_reservation(self, worker_id: int) -> None:
        self._dispatcher.clear_reservation(worker_id)

    def accept_result(self, task: SearchTask, result: SearchTaskResult) -> None:
        self.statistics += result.statistics
        frontier = self._tree.frontiers.get(task.component.name)
        has_improved = frontier is not None and frontier.submit_selection(result.selection)
        self._dispatcher.accept_result(task, result, frontier, has_improved)
        if frontier is not None and isinstance(task, NodeTask):
            self._apply_node_result(frontier, task.subproblem, result)
        if has_improved or isinstance(task, NodeTask):
            self._tree.update_bounds()

    def release_task(self, task: SearchTask) -> None:
        self._dispatcher.release_task(task)
        frontier = self._tree.frontiers.get(task.component.name)
        if frontier is not None and isinstance(task, NodeTask):
            frontier.requeue_subproblem(task.subproblem)

    def export_state(self) -> dict[str, np.ndarray]:
        proof = self.export_proof() if self.shared.keep_proof else {}
        return encode_search_state(self._tree.export_state()) | proof

    def import_state(self, state: Mapping[str, Any]) -> None:
        self._tree.import_state(decode_search_state(state))
        if self.shared.keep_proof:
            self.proof_log.import_state(state)

    def export_proof(self) -> dict[str, np.ndarray]:
        return self.proof_log.export_state()

    def export_warm_start(self) -> WarmStart:
        return WarmStart(self.incumbent, tuple(self._root_cuts))

    def _apply_node_result(
        self, frontier: Frontier, subproblem: Subproblem, result: SearchTaskResult
    ) -> None:
        """Replace `subproblem` by what its task has left of it."""
        frontier.leased.remove(subproblem)
        component_name = frontier.component.name
        if result.proof_steps:
            segment = ProofSegment(component_name, subproblem.path, result.proof_steps)
            self.proof_log.add_segment(segment)
        if not component_name and not subproblem.path:
            cuts = result.subproblems[0].cuts if result.subproblems else result.root_cuts
            self._root_cuts = cuts or self._root_cuts
        if result.is_suspended:
            return
        scheduling = self.shared.parameters.scheduling
        frontier.shared_data = frontier.shared_data.merge_data(result.shared_data, scheduling)
        if result.split is not None:
            self._tree.apply_split(frontier, result.split)
        for child in result.subproblems:
            frontier.push_subproblem(child)
