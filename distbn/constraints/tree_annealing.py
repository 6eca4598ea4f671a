"""Simulated annealing over edge exchanges, for forests and trees of bounded degree."""

import math

import numpy as np

from distbn.arrays import Bools, Floats, Ints, Words
from distbn.compiled.kernel import kernel, subroutine
from distbn.compiled.random import create_random_state, draw_integer, draw_uniform
from distbn.constraints.constraint_set import ConstraintSet
from distbn.constraints.score_matrix import (
    build_score_matrix,
    compute_arc_gains,
    find_matrix_families,
)
from distbn.constraints.temperature import compute_temperature_factor
from distbn.model.families import Families
from distbn.options.parameters.constraints import ConstraintParameters


class TreeAnnealer:
    """Searches spanning trees with `max_degree` >= 2. A forest omits the edges with no gain."""

    def __init__(
        self, families: Families, constraints: ConstraintSet, parameters: ConstraintParameters
    ) -> None:
        count, score_matrix = families.variable_count, build_score_matrix(families)
        self._constraints, self._parameters = constraints, parameters
        _, self._matrix_indices = find_matrix_families(families)
        self._family_matrix = np.full((count, count), -1)
        self._family_matrix[self._matrix_indices] = np.arange(families.family_count)
        gains = np.nan_to_num(
            compute_arc_gains(score_matrix), nan=-np.inf, posinf=-np.inf, neginf=-np.inf
        )
        gains = np.maximum(gains, gains.T)
        big_weight = 4 * count * float(np.abs(gains[np.isfinite(gains)]).max(initial=1.0))
        self._weights = weights = np.maximum(
            gains, -big_weight if constraints.is_connected else 0.0
        )
        self._score_scale = float(weights.max(axis=1).clip(0).mean()) + 1e-6
        for first, second in (*constraints.adjacent, *np.argwhere(constraints.required).tolist()):
            weights[first, second] = weights[second, first] = big_weight
        np.fill_diagonal(weights, -np.inf)
        neighbour_count = min(parameters.tree_neighbour_count, count - 1)
        self._neighbours = np.argsort(-weights, axis=1)[:, :neighbour_count].copy()
        # A variable that cannot have a parent must be a root.
        self._roots = np.argsort(np.diff(families.offsets) > 1, kind="stable").tolist()

    def find_selection(
        self, start: Ints | None, family_priorities: Floats | None, effort_limit: int, seed: int
    ) -> Ints | None:
        """Start from the top edges by `family_priorities`, or else from the edges of `start`."""
        count, parameters = len(self._weights), self._parameters
        temperature = self._score_scale * compute_temperature_factor(
            seed,
            parameters.tree_temperature_min_exponent,
            parameters.tree_temperature_exponent_range,
        )
        rank, neighbours = np.full((count, count), -np.inf), self._neighbours
        if family_priorities is not None:
            rank[self._matrix_indices] = family_priorities
            rank = np.maximum(rank, rank.T)
            temperature /= parameters.guided_tree_temperature_divisor
            np.fill_diagonal(rank, -np.inf)
            width = neighbours.shape[1]
            neighbours = np.argpartition(-rank, width - 1, axis=1)[:, :width].copy()
        elif start is not None:
            rank[self._matrix_indices[0][start], self._matrix_indices[1][start]] = 0.0
        tree, best = self._build_greedy_tree(rank, neighbours), np.zeros(count, np.int64)
        degree = np.bincount(tree[tree >= 0], minlength=count) + (tree >= 0)
        buffer = np.zeros(count, np.int64)
        max_degree, random_state = self._constraints.max_degree, create_random_state(seed)
        _anneal_tree(
            self._weights,
            neighbours,
            tree,
            best,
            degree,
            buffer,
            max_degree,
            temperature,
            effort_limit,
            parameters.max_moves_per_root,
            random_state,
        )
        edges = [(v, p) for v, p in enumerate(best.tolist()) if p >= 0]
        if not self._constraints.is_connected:
            edges = [edge for edge in edges if self._weights[edge] > 0]
        parent = self._orient_edges(edges)
        selection = self._family_matrix[
            np.arange(count), np.where(parent < 0, np.arange(count), parent)
        ]
        return selection if (selection >= 0).all() else None

    def _build_greedy_tree(self, rank: Floats, neighbours: Ints) -> Ints:
        """Run degree-limited Kruskal on the candidate edges, then on all edges."""
        count = len(rank)
        group, free_degree = np.arange(count), np.full(count, self._constraints.max_degree)
        edges: list[tuple[int, int]] = []
        is_candidate = rank > -np.inf
        if is_candidate.sum() > neighbours.size:
            is_candidate[:] = False
        is_candidate[np.arange(count)[:, None], neighbours] = True
        for allowed in is_candidate, True:
            ends = np.nonzero(
                allowed
                & (group[:, None] != group)
                & np.outer(free_degree, free_degree > 0).astype(bool)
            )
            order = np.lexsort((-self._weights[ends], -rank[ends]))
            chosen = np.zeros(len(order), np.bool_)
            _run_kruskal(ends[0][order], ends[1][order], group, free_degree, chosen)
            edges += zip(*(end[order[chosen]].tolist() for end in ends), strict=True)
        return self._orient_edges(edges)

    def _orient_edges(self, edges: list[tuple[int, int]]) -> Ints:
        """Return each variable's parent, or -1 for a root."""
        adjacency: list[list[int]] = [[] for _ in self._roots]
        for first, second in edges:
            adjacency[first].append(second)
            adjacency[second].append(first)
        parent: dict[int, int] = {}
        for root in self._roots:
            pending = [(root, -1)]
            while pending:
                current, previous = pending.pop()
                if current not in parent:
                    parent[current] = previous
                    pending += [(neighbour, current) for neighbour in adjacency[current]]
        return np.array([parent[v] for v in range(len(adjacency))])


@kernel
def _run_kruskal(
    first_ends: Ints, second_ends: Ints, group: Ints, free_degree: Ints, chosen: Bools
) -> None:
    for edge in range(len(first_ends)):
        first, second = first_ends[edge], second_ends[edge]
        if group[first] != group[second] and free_degree[first] and free_degree[second]:
            chosen[edge], merged_group = True, group[second]
            free_degree[first] -= 1
            free_degree[second] -= 1
            for v in range(len(group)):
                if group[v] == merged_group:
                    group[v] = group[first]


@kernel
def _anneal_tree(
    weights: Floats,
    neighbours: Ints,
    parent: Ints,
    best: Ints,
    degree: Ints,
    buffer: Ints,
    max_degree: int,
    temperature: float,
    effort_limit: int,
    max_moves_per_root: int,
    random_state: Words,
) -> None:
    """Each move reroots the tree at a, adds the edge a-b, and removes an edge of the cycle."""
    count, gain, best_gain, effort = len(parent), 0.0, -1.0, 0
    while True:
        if gain > best_gain + 1e-9:
            best_gain = gain
            for v in range(count):
                best[v] = parent[v]
        if effort >= effort_limit:
            return
        a = draw_integer(random_state, count)
        effort += 3 * _make_root(parent, a)
        for _ in range(max_moves_per_root):
            b = neighbours[a, draw_integer(random_state, neighbours.shape[1])]
            cut = last = b
            while parent[last] != a:
                last = parent[last]
                effort += 3
                if weights[last, parent[last]] < weights[cut, parent[cut]]:
                    cut = last
            effort += 60
            cut = last if degree[a] == max_degree else b if degree[b] == max_degree else cut
            change = weights[a, b] - weights[cut, parent[cut]]
            # If b is at `max_degree`, one of its children moves to the former neighbour of a.
            moved_child = -1
            if degree[b] == max_degree and cut != b:
                children = 0
                for v in range(count):
                    buffer[children] = v
                    children += parent[v] == b
                effort += count
                moved_child = buffer[draw_integer(random_state, children)]
                change += weights[moved_child, cut] - weights[moved_child, b]
            if last == b or change < temperature * (1 - effort / effort_limit) * math.log(
                1 - draw_uniform(random_state)
            ):
                continue
            degree[a] += 1
            degree[parent[cut]] -= 1
            if moved_child >= 0:
                parent[moved_child] = cut
            else:
                degree[b] += 1
                degree[cut] -= 1
            parent[cut] = -1
            _make_root(parent, b)
            parent[b] = a
            gain += change
            break


@subroutine
def _make_root(parent: Ints, variable: int) -> int:
    """Reverse the path from `variable` to the root, and return its length."""
    current, previous, length = variable, np.int64(-1), 0
    while current >= 0:
        following = parent[current]
        parent[current] = previous
        current, previous = following, current
        length += 1
    return length
