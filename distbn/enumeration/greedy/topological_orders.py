"""Topological orders of a DAG, as the common algorithms produce them."""

import heapq
from collections.abc import Callable, Sequence
from graphlib import TopologicalSorter

import numpy as np

from distbn.arrays import Bools
from distbn.model.families import ParentSets


def sort_by_priority(parents: ParentSets, priorities: Sequence[float]) -> list[int]:
    """Kahn's algorithm, which takes the available variable with the lowest priority value."""
    children, counts = _list_children(parents), [len(members) for members in parents]
    heap = sorted((priorities[v], v) for v, count in enumerate(counts) if not count)
    order = []
    while heap:
        order.append(heapq.heappop(heap)[1])
        for child in children[order[-1]]:
            counts[child] -= 1
            if not counts[child]:
                heapq.heappush(heap, (priorities[child], child))
    return order


def sort_randomly(parents: ParentSets, seed: int | Sequence[int]) -> list[int]:
    return sort_by_priority(parents, np.random.default_rng(seed).random(len(parents)).tolist())


def compute_reachability(parents: ParentSets) -> Bools:
    """Return a matrix whose entry [u, v] is set if u is v or one of its ancestors."""
    is_descendant = np.eye(len(parents), dtype=np.bool_)
    for child in _sort_breadth_first(parents):
        if parents[child]:
            is_descendant[child] |= is_descendant[list(parents[child])].any(axis=0)
    return is_descendant.T.copy()


def _list_children(parents: ParentSets) -> list[list[int]]:
    children: list[list[int]] = [[] for _ in parents]
    for child, members in enumerate(parents):
        for parent in members:
            children[parent].append(child)
    return children


def _sort_like_graphlib(parents: ParentSets) -> list[int]:
    return list(TopologicalSorter(dict(enumerate(parents))).static_order())


def _sort_lexicographically(parents: ParentSets) -> list[int]:
    return sort_by_priority(parents, range(len(parents)))


def _sort_breadth_first(parents: ParentSets) -> list[int]:
    """Kahn's algorithm with a queue, as in networkx."""
    children, counts = _list_children(parents), [len(members) for members in parents]
    order = [v for v, count in enumerate(counts) if not count]
    for parent in order:
        for child in children[parent]:
            counts[child] -= 1
            if not counts[child]:
                order.append(child)
    return order


def _sort_by_depth(parents: ParentSets) -> list[int]:
    """Take all available variables at once, in ascending order."""
    depths = [0] * len(parents)
    for child in _sort_breadth_first(parents):
        depths[child] = max((depths[parent] + 1 for parent in parents[child]), default=0)
    return sorted(range(len(parents)), key=depths.__getitem__)


def _list_postorder(successors: Sequence[Sequence[int]]) -> list[int]:
    order, visited = [], set[int]()
    stack = [(-1, iter(range(len(successors))))]
    while stack:
        successor = next((v for v in stack[-1][1] if v not in visited), None)
        if successor is None:
            order.append(stack.pop()[0])
        else:
            visited.add(successor)
            stack.append((successor, iter(successors[successor])))
    return order[:-1]


def _sort_by_reverse_postorder(parents: ParentSets) -> list[int]:
    return _list_postorder(_list_children(parents))[::-1]


#: The first is the order of `Dag.sort_topologically`.
STANDARD_SORTS: tuple[Callable[[ParentSets], list[int]], ...] = (
    _sort_like_graphlib,
    _sort_lexicographically,
    _sort_breadth_first,
    _sort_by_depth,
    _list_postorder,
    _sort_by_reverse_postorder,
)
