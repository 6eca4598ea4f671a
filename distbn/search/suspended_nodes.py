"""The nodes that workers have suspended, and the subtasks that they wait for."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from distbn.search.frontier import Frontier
from distbn.search.subproblem import Subproblem
from distbn.search.subtasks import Subtask


@dataclass(slots=True, eq=False)
class SuspendedNode:
    """`subproblem` stays leased to the worker that has held its state since task `task_id`."""

    frontier: Frontier
    subproblem: Subproblem
    task_id: int
    subtasks: tuple[Subtask[object], ...]
    results: dict[int, object] = field(default_factory=dict)
    is_cancelled: bool = False

    @property
    def is_waiting(self) -> bool:
        return len(self.results) < len(self.subtasks)


class PendingSubtask(NamedTuple):
    node: SuspendedNode
    subtask_index: int


class SuspendedNodes:
    """Holds at most one suspended node per worker."""

    def __init__(self) -> None:
        self._nodes: dict[int, SuspendedNode] = {}
        self._pending: deque[PendingSubtask] = deque()

    def find_node(self, worker_id: int) -> SuspendedNode | None:
        return self._nodes.get(worker_id)

    def add_node(self, worker_id: int, node: SuspendedNode) -> None:
        self.cancel_node(worker_id)
        self._nodes[worker_id] = node
        self._pending.extend(PendingSubtask(node, index) for index in range(len(node.subtasks)))

    def resume_node(self, worker_id: int) -> None:
        del self._nodes[worker_id]

    def cancel_node(self, worker_id: int) -> None:
        """Requeue the worker's suspended subproblem, if it has one."""
        if (node := self._nodes.pop(worker_id, None)) is not None:
            node.is_cancelled = True
            node.frontier.requeue_subproblem(node.subproblem)

    def pop_subtask(self) -> PendingSubtask | None:
        while self._pending:
            if not (pending := self._pending.popleft()).node.is_cancelled:
                return pending
        return None

    def requeue_subtask(self, pending: PendingSubtask) -> None:
        self._pending.appendleft(pending)
