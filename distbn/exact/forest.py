"""Polynomial-time algorithms for optimal forests, trees and matchings.

A weight is a complex number, which numpy orders lexicographically: the real part counts the
satisfied constraints, and the imaginary part is the score. This avoids the precision loss of a
big-M bonus.
"""

import numpy as np
from numpy.typing import NDArray

from distbn.arrays import Floats, Ints
from distbn.constraints.constraint_set import ConstraintSet, InfeasibleError
from distbn.model.families import ParentSets

Weights = NDArray[np.complex128]

# A larger matching is solved by branch and cut, which a time limit can interrupt.
_MAX_MATCHING_STEPS = 10**9


def find_optimal_forest(score_matrix: Floats, constraints: ConstraintSet) -> ParentSets | None:
    """Return the optimal DAG with at most one parent per variable, or None if it needs a search."""
    weights = np.zeros(score_matrix.shape, np.complex128)
    is_present = np.isfinite(score_matrix)
    np.copyto(weights.imag, score_matrix, where=is_present)
    weights.real[~is_present] = -2.0 * (len(score_matrix) + len(constraints.adjacent))
    edges = {tuple(sorted(pair)) for pair in constraints.adjacent}
    for first, second in edges:
        weights[[first, second], [second, first]] += 1
    all_variables = np.arange(len(score_matrix))
    weights[all_variables, all_variables] -= constraints.is_connected
    parent = (
        _find_max_matching(weights) if constraints.max_degree == 1 else _find_max_branching(weights)
    )
    if parent is None:
        return None
    if (
        not is_present[all_variables, parent].all()
        or any(parent[first] != second and parent[second] != first for first, second in edges)
        or np.count_nonzero(parent == all_variables) > constraints.max_roots
    ):
        raise InfeasibleError
    parents = tuple(() if p == child else (p,) for child, p in enumerate(parent.tolist()))
    return parents if constraints.is_globally_satisfied_by(parents) else None


def _find_max_branching(weights: Weights) -> Ints:
    """Return each variable's parent in the maximum branching; a root is its own parent.

    Each variable greedily takes its best parent, and every resulting cycle is contracted (Chu and
    Liu, 1965; Edmonds, 1967). With symmetric gains, this joins components by their heaviest edges
    and yields the tree of Chow and Liu (1968).
    """
    count = len(weights)
    # Row g describes the arcs into group g from each variable. The last column is for no parent.
    rows = dict(enumerate(np.column_stack((weights, weights.diagonal()))))
    heads = {v: np.full(count + 1, v, np.int32) for v in range(count)}
    for variable, row in rows.items():
        row[variable] = -np.inf
    group = np.append(np.arange(count), -1)
    finished, merged_into = {-1}, {}
    arc_into: dict[int, tuple[int, int]] = {}
    next_group = count
    for start in range(count):
        path = [int(group[start])]
        while (current := path[-1]) not in finished:
            tail = int(rows[current].argmax())
            arc_into[current] = tail, int(heads[current][tail])
            if (source := int(group[tail])) not in path:
                path.append(source)
                continue
            cycle = path[path.index(source) :]
            losses = np.array([(row := rows.pop(g)) - row[arc_into[g][0]] for g in cycle])
            best = losses.argmax(axis=0), np.arange(count + 1)
            heads[next_group] = np.array([heads.pop(g) for g in cycle])[best]
            rows[next_group] = losses[best]
            for member in cycle:
                merged_into[member] = next_group
                group[group == member] = next_group
            rows[next_group][group == next_group] = -np.inf
            path[-len(cycle) :] = [next_group]
            next_group += 1
        finished.update(path)
    parent, entered = np.arange(count), set()
    for outer in reversed(range(next_group)):
        if outer not in entered:
            tail, inner = arc_into[outer]
            parent[inner] = inner if tail == count else tail
            while inner != outer:
                entered.add(inner)
                inner = merged_into[inner]
    return parent


def _find_max_matching(weights: Weights) -> Ints | None:
    import rustworkx

    usable = weights - weights.diagonal()[:, None]
    upper = np.triu(np.ones(usable.shape, np.bool_), 1)
    # In a matching a parent is a root, so its empty parent set must exist.
    usable[:, weights.diagonal().real < -1] = -1
    better = (usable > usable.T) | ((usable == usable.T) & upper)
    child, parent = np.nonzero(better & (usable > 0))
    if len(child) * len(weights) > _MAX_MATCHING_STEPS:
        return None
    # rustworkx takes 128-bit integer weights.
    values = usable[child, parent]
    scale = 2.0**70 / np.abs(values.imag).max(initial=1.0)
    graph = rustworkx.PyGraph()
    graph.add_nodes_from(range(len(weights)))
    graph.add_edges_from(
        (first, second, (int(value.real) << 90) + int(value.imag * scale))
        for first, second, value in zip(
            child.tolist(), parent.tolist(), values.tolist(), strict=True
        )
    )
    parent_indices = np.arange(len(weights))
    for first, second in rustworkx.max_weight_matching(graph, weight_fn=int):
        head, tail = (first, second) if better[first, second] else (second, first)
        parent_indices[head] = tail
    return parent_indices
