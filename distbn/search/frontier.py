"""The search of one component: its incumbent, and the subproblems that may hold a better DAG."""

import heapq
import itertools
import math

from distbn.arrays import Ints
from distbn.model.families import Families
from distbn.model.problem import compute_tolerance
from distbn.model.solution import compute_selection_score
from distbn.search.components import Component
from distbn.search.shared_search_data import NO_SHARED_DATA
from distbn.search.subproblem import Subproblem


class Frontier:
    """Invariant: each DAG above `cutoff` lies in a subproblem that is queued or `leased`."""

    def __init__(self, families: Families, component: Component) -> None:
        self.component = component
        self.selection: Ints | None = None
        self.score = -math.inf
        self.leased: set[Subproblem] = set()
        self.queued_bytes = 0
        self.shared_data = NO_SHARED_DATA
        self._families = families
        # The queue is a stack, in insertion order, with a heap over its keys. Popping from the
        # stack leaves a stale heap entry, which is deleted when it reaches the top.
        self._stack: dict[int, Subproblem] = {}
        self._heap: list[tuple[float, int]] = []
        self._keys = itertools.count(0, -1)

    @property
    def cutoff(self) -> float:
        if self.selection is None:
            return -math.inf
        variable_fraction = len(self.component.variables) / self._families.variable_count
        return self.score + compute_tolerance(self.score, variable_fraction)

    @property
    def bound(self) -> float:
        bounds = [subproblem.bound for subproblem in self.leased]
        max_bound = max(bounds + [-entry[0] for entry in self._heap[:1]], default=-math.inf)
        return max_bound if max_bound > self.cutoff else self.score

    @property
    def is_solved(self) -> bool:
        return self.bound <= self.cutoff

    @property
    def is_at_root(self) -> bool:
        """Whether the root is the only queued subproblem."""
        return len(self._stack) == 1 and not next(iter(self._stack.values())).path

    @property
    def queued_count(self) -> int:
        return len(self._stack)

    @property
    def subproblems(self) -> list[Subproblem]:
        return [*self.leased, *self._stack.values()]

    def submit_selection(self, selection: Ints | None) -> bool:
        """Keep a selection of the component's families if it is better. Return whether it is."""
        if selection is None:
            return False
        score = compute_selection_score(self._families, self.component.family_indices[selection])
        if score <= self.score:
            return False
        self.selection, self.score = selection, score
        cutoff = self.cutoff
        self._stack = {key: each for key, each in self._stack.items() if each.bound > cutoff}
        self.queued_bytes = sum(each.size_in_bytes for each in self._stack.values())
        self._rebuild_heap()
        return True

    def push_subproblem(self, subproblem: Subproblem) -> None:
        if subproblem.bound > self.cutoff:
            key = next(self._keys)
            self._stack[key] = subproblem
            heapq.heappush(self._heap, (-subproblem.bound, key))
            self.queued_bytes += subproblem.size_in_bytes

    def requeue_subproblem(self, subproblem: Subproblem) -> None:
        self.leased.remove(subproblem)
        self.push_subproblem(subproblem)

    def pop_subproblem(self, is_depth_first: bool) -> Subproblem:
        """Lease the subproblem with the best bound, or the newest, which keeps the queue short."""
        if is_depth_first:
            subproblem = self._stack.popitem()[1]
        else:
            subproblem = self._stack.pop(self._heap[0][1])
        if len(self._heap) > 2 * len(self._stack):
            self._rebuild_heap()
        while self._heap and self._heap[0][1] not in self._stack:
            heapq.heappop(self._heap)
        self.queued_bytes -= subproblem.size_in_bytes
        self.leased.add(subproblem)
        return subproblem

    def _rebuild_heap(self) -> None:
        self._heap = [(-subproblem.bound, key) for key, subproblem in self._stack.items()]
        heapq.heapify(self._heap)
