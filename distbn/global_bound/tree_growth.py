"""One round of growing the partition trees, as one task per tree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from distbn.arrays import Ints
from distbn.global_bound.partition_tree import PartitionTree, TreeInput
from distbn.model.statistics import Statistics
from distbn.model.work import Workspace


@dataclass(frozen=True, slots=True)
class TreeTask:
    """Its result is the grown tree and the effort that it took."""

    tree: PartitionTree
    predecessors: Ints
    effort_limit: int

    def run(self, workspace: Workspace) -> tuple[PartitionTree, int]:
        shared: TreeInput = workspace.shared
        shared = shared._replace(scorer_set=shared.scorer_set.create_copy())
        tree, effort = self.tree, 0
        while len(tree.leaves) and effort < self.effort_limit and not workspace.should_stop():
            tree, step_effort = tree.split_leaves(shared, self.predecessors)
            effort += step_effort
        return tree, effort


class TreeGrowth:
    """Divides `effort_limit` among the trees that have leaves, and replaces them in `trees`."""

    def __init__(
        self,
        shared: TreeInput,
        trees: dict[int, PartitionTree],
        orders: Sequence[Ints],
        effort_limit: int,
    ) -> None:
        self.shared, self._trees = shared, trees
        self.statistics = Statistics()
        open_trees = [tree for tree in trees.values() if len(tree.leaves)]
        task_effort = max(effort_limit // len(open_trees), shared.parameters.min_task_effort)
        task_effort = min(task_effort, shared.parameters.max_task_effort)
        self._queue = [
            TreeTask(tree, _compute_predecessor_masks(orders, tree.child), task_effort)
            for tree in open_trees
        ]
        self._unfinished_children = {tree.child for tree in open_trees}

    @property
    def is_finished(self) -> bool:
        return not self._unfinished_children

    def lease_task(self, worker_id: int) -> TreeTask | None:
        return self._queue.pop() if self._queue else None

    def accept_result(self, task: TreeTask, result: tuple[PartitionTree, int]) -> None:
        self._unfinished_children.remove(task.tree.child)
        self._trees[task.tree.child], effort = result
        self.statistics.effort += effort

    def release_task(self, task: TreeTask) -> None:
        self._queue.append(task)

    def has_reserved_task(self, worker_id: int) -> bool:
        return False

    def clear_reservation(self, worker_id: int) -> None:
        """No task depends on a worker's state."""


def _compute_predecessor_masks(orders: Sequence[Ints], child: int) -> Ints:
    """Each of `orders` gives the position of every variable."""
    positions = np.array(orders)
    return (positions < positions[:, [child]]) @ (1 << np.arange(positions.shape[1]))
