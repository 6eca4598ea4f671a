"""The `Work` that finds the best DAG under the rules of a `SubsetDpPlan`."""

import math
from typing import Any, Literal

from distbn.arrays import Floats
from distbn.global_bound.subset_dp.plan import SubsetDpPlan
from distbn.global_bound.subset_dp.tables import VariableIndices
from distbn.global_bound.subset_dp.tasks import BlockTask, ParentTask, list_bits


class SubsetDpSearch:
    """Solves the blocks in layers of equal outer size, and then selects each variable's parents.

    Once it is finished, `optimum` is the best score, and `parents` maps each column of the plan to
    its parents. If no DAG satisfies the rules, these are minus infinity and empty.
    """

    phase: Literal["search"] = "search"

    def __init__(self, plan: SubsetDpPlan) -> None:
        self.shared, self.optimum = plan, math.inf
        self.parents: dict[int, tuple[int, ...]] = {}
        self._scores: dict[int, Floats] = {}
        self._last_variables: dict[int, VariableIndices] = {}
        self._unfinished_tasks: dict[int, BlockTask | ParentTask] = {}
        self._queued_keys: list[int] = []
        self._layer = -1
        self._start_next_layer()

    @property
    def is_finished(self) -> bool:
        return not self._unfinished_tasks

    @property
    def progress(self) -> float:
        """The completed fraction of the pairs of nested blocks."""
        pair_count = sum(1 << mask.bit_count() for mask in self._last_variables)
        return pair_count / math.pow(3, self.shared.outer_count)

    def lease_task(self, worker_id: int) -> BlockTask | ParentTask | None:
        return self._unfinished_tasks[self._queued_keys.pop()] if self._queued_keys else None

    def accept_result(self, task: BlockTask | ParentTask, result: Any) -> None:
        if result is None:
            self.release_task(task)
            return
        del self._unfinished_tasks[task.key]
        if isinstance(task, ParentTask):
            variables = self.shared.variables
            self.parents[int(variables[task.key])] = tuple(variables[result].tolist())
            return
        self._scores[task.key], self._last_variables[task.key] = result
        if not self._unfinished_tasks:
            self._start_next_layer()

    def release_task(self, task: BlockTask | ParentTask) -> None:
        self._queued_keys.append(task.key)

    def _start_next_layer(self) -> None:
        plan, scores = self.shared, self._scores
        self._scores, self._layer = {}, self._layer + 1
        masks = range(1 << plan.outer_count)
        if self._layer <= plan.outer_count:
            self._unfinished_tasks = {
                mask: BlockTask(
                    mask,
                    {plan.inner_count + bit: scores[mask ^ 1 << bit] for bit in list_bits(mask)},
                )
                for mask in masks
                if mask.bit_count() == self._layer
            }
        else:
            self.optimum = float(scores[masks[-1]][-1])
            if self.optimum > -math.inf:
                self._create_parent_tasks()
        self._queued_keys = list(reversed(self._unfinished_tasks))

    def _create_parent_tasks(self) -> None:
        prefix = (1 << len(self.shared.variables)) - 1
        while prefix:
            outer_mask, inner_mask = divmod(prefix, 1 << self.shared.inner_count)
            child = int(self._last_variables[outer_mask][inner_mask])
            prefix ^= 1 << child
            self._unfinished_tasks[child] = ParentTask(child, prefix)
