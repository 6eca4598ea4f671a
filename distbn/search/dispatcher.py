"""Selects the next task for each idle worker."""

from dataclasses import dataclass

from distbn.options.parameters.scheduling import SchedulingParameters
from distbn.search.frontier import Frontier
from distbn.search.plugins import PluginSet
from distbn.search.shared_search_data import NO_SHARED_DATA
from distbn.search.subproblem import Subproblem
from distbn.search.suspended_nodes import PendingSubtask, SuspendedNode, SuspendedNodes
from distbn.search.tasks import HeuristicTask, NodeTask, SearchTask, SearchTaskResult, SubtaskTask


@dataclass(frozen=True, slots=True)
class _TaskLease:
    worker_id: int
    subtask: PendingSubtask | None = None


class Dispatcher:
    """By priority: heuristics when due, the worker's suspended node, open nodes, subtasks.

    A worker with none of these is idle, and runs short heuristic tasks.
    """

    def __init__(self, plugins: PluginSet, parameters: SchedulingParameters) -> None:
        self._plugins, self._parameters = plugins, parameters
        self._suspended = SuspendedNodes()
        self._leases: dict[int, _TaskLease] = {}
        self._idle_workers: set[int] = set()
        self._heuristic_task_ids: set[int] = set()
        self._task_id = 0
        self._node_effort = self._heuristic_effort = self._effort_at_last_improvement = 0

    def lease_task(
        self, worker_id: int, frontiers: list[Frontier], is_depth_first: bool
    ) -> SearchTask | None:
        self._task_id += 1
        task = self._select_task(worker_id, frontiers, is_depth_first)
        if task is not None:
            self._leases.setdefault(task.task_id, _TaskLease(worker_id))
        return task

    def has_reserved_task(self, worker_id: int) -> bool:
        return self._suspended.find_node(worker_id) is not None

    def clear_reservation(self, worker_id: int) -> None:
        self._idle_workers.discard(worker_id)
        self._suspended.cancel_node(worker_id)

    def accept_result(
        self,
        task: SearchTask,
        result: SearchTaskResult,
        frontier: Frontier | None,
        has_improved: bool,
    ) -> None:
        """`frontier` is None if the task's component has been solved or split meanwhile."""
        lease = self._end_lease(task)
        if lease.subtask is not None:
            lease.subtask.node.results[lease.subtask.subtask_index] = result.subtask_result
        elif isinstance(task, NodeTask):
            self._node_effort += result.statistics.effort
            if result.is_suspended and frontier is not None:
                [subproblem] = result.subproblems
                frontier.leased.add(subproblem)
                node = SuspendedNode(frontier, subproblem, task.task_id, result.subtasks)
                self._suspended.add_node(lease.worker_id, node)
        elif has_improved:
            self._effort_at_last_improvement = self._heuristic_effort

    def release_task(self, task: SearchTask) -> None:
        """The worker may be lost, and its state with it."""
        lease = self._end_lease(task)
        self.clear_reservation(lease.worker_id)
        if lease.subtask is not None:
            self._suspended.requeue_subtask(lease.subtask)

    def _end_lease(self, task: SearchTask) -> _TaskLease:
        self._heuristic_task_ids.discard(task.task_id)
        return self._leases.pop(task.task_id)

    def _select_task(
        self, worker_id: int, frontiers: list[Frontier], is_depth_first: bool
    ) -> SearchTask | None:
        parameters = self._parameters
        self._idle_workers.discard(worker_id)
        nonempty = [frontier for frontier in frontiers if frontier.queued_count]
        node = self._suspended.find_node(worker_id)
        if node is not None and (
            node.frontier not in frontiers or node.subproblem.bound <= node.frontier.cutoff
        ):
            self._suspended.cancel_node(worker_id)
            node = None
        if node is not None and node.is_waiting:
            return self._create_subtask_task(worker_id)
        can_run_heuristics = self._can_run_heuristics(frontiers)
        is_needed_elsewhere = bool(node and node.subtasks) or bool(self._idle_workers)
        if can_run_heuristics and self._is_heuristic_due() and not is_needed_elsewhere:
            effort_limit = self._heuristic_effort // 2 + parameters.base_heuristic_effort
            return self._create_heuristic_task(frontiers, effort_limit)
        if node is not None:
            self._suspended.resume_node(worker_id)
            return self._create_node_task(node.frontier, node.subproblem, node, bool(nonempty))
        if nonempty:
            frontier = max(nonempty, key=_compute_priority)
            subproblem = frontier.pop_subproblem(is_depth_first)
            has_queued_nodes = len(nonempty) + frontier.queued_count > 1
            return self._create_node_task(frontier, subproblem, None, has_queued_nodes)
        if parameters.uses_subtasks:
            self._idle_workers.add(worker_id)
        if (task := self._create_subtask_task(worker_id)) is not None:
            return task
        is_saturated = len(self._heuristic_task_ids) >= parameters.max_stalled_heuristic_tasks
        if not can_run_heuristics or (
            is_saturated and self._heuristic_effort >= self._bonus_effort
        ):
            return None
        effort_limit = parameters.idle_task_effort * len(self._idle_workers)
        return self._create_heuristic_task(frontiers, effort_limit or parameters.max_task_effort)

    @property
    def _task_effort(self) -> int:
        effort = max(
            (self._node_effort + self._heuristic_effort) // 2, self._parameters.min_task_effort
        )
        return min(effort, self._parameters.max_task_effort)

    @property
    def _bonus_effort(self) -> float:
        return self._parameters.improvement_factor * self._effort_at_last_improvement

    def _can_run_heuristics(self, frontiers: list[Frontier]) -> bool:
        is_deferred = self._node_effort < self._parameters.min_effort_before_heuristics
        has_incumbent = frontiers[0].selection is not None
        return bool(self._plugins.improvement_heuristics) and not (is_deferred and has_incumbent)

    def _is_heuristic_due(self) -> bool:
        """Heuristics get a small fraction of the effort, and a large one while they improve."""
        parameters = self._parameters
        effort_limit = min(
            parameters.max_heuristic_fraction * self._node_effort,
            parameters.min_heuristic_fraction * self._node_effort + self._bonus_effort,
        )
        return self._heuristic_effort < parameters.base_heuristic_effort + effort_limit

    def _create_node_task(
        self,
        frontier: Frontier,
        subproblem: Subproblem,
        node: SuspendedNode | None,
        has_queued_nodes: bool,
    ) -> NodeTask:
        leased_count = len(frontier.leased)
        scaling = 1 + leased_count // self._parameters.task_scaling_node_count
        idle_worker_count = len(self._idle_workers) // max(1, leased_count)
        return NodeTask(
            self._task_id,
            frontier.component,
            frontier.selection,
            self._plugins,
            self._task_effort * min(scaling, self._parameters.max_task_scaling),
            subproblem,
            previous_task_id=node.task_id if node else None,
            subtask_results=[node.results[index] for index in sorted(node.results)] if node else [],
            shared_data=NO_SHARED_DATA if node else frontier.shared_data,
            idle_worker_count=0 if has_queued_nodes else idle_worker_count,
        )

    def _create_subtask_task(self, worker_id: int) -> SubtaskTask | None:
        pending = self._suspended.pop_subtask()
        if pending is None:
            return None
        self._leases[self._task_id] = _TaskLease(worker_id, pending)
        frontier, subtask = pending.node.frontier, pending.node.subtasks[pending.subtask_index]
        return SubtaskTask(self._task_id, frontier.component, frontier.selection, subtask)

    def _create_heuristic_task(self, frontiers: list[Frontier], effort_limit: int) -> HeuristicTask:
        frontier = max(frontiers, key=lambda frontier: frontier.bound - frontier.score)
        effort_limit = min(effort_limit, self._task_effort)
        self._heuristic_effort += effort_limit
        self._heuristic_task_ids.add(self._task_id)
        return HeuristicTask(
            self._task_id, frontier.component, frontier.selection, self._plugins, effort_limit
        )


def _compute_priority(frontier: Frontier) -> tuple[bool, float]:
    """Components that are at their root come first, smallest first; then the widest gap."""
    if frontier.is_at_root:
        return True, -len(frontier.component.variables)
    return False, frontier.bound - frontier.score
