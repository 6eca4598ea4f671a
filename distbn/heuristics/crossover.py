"""Partition crossover, which copies the better components of one DAG into another.

Two good DAGs differ in many nearly independent regions, and each scores higher in some. Two
variables are in one component if the DAGs orient an arc between them in opposite directions.
"""

from typing import NamedTuple

import numpy as np

from distbn.arrays import Ints
from distbn.compiled.kernel import inlined, kernel
from distbn.heuristics.insert_move import SCORE_TOLERANCE
from distbn.model.families import Families

_VISIT_EFFORT = 15


class _CrossoverWorkspace(NamedTuple):
    """`labels` holds each variable's component, whose members `next_member` links in a cycle."""

    labels: Ints
    next_member: Ints
    transferred: Ints
    path: Ints
    stamps: Ints


def compute_crossover(families: Families, base: Ints, donor: Ints) -> tuple[Ints, int]:
    """Return a DAG of families from `base` and `donor`, no worse than `base`, and the effort."""
    variable_count = len(base)
    workspace = _CrossoverWorkspace(
        np.arange(variable_count),
        np.arange(variable_count),
        *np.zeros((3, variable_count), np.int64),
    )
    offspring = base.copy()
    return offspring, _transfer_components(families, base, donor, offspring, workspace)


@kernel
def _transfer_components(
    families: Families, base: Ints, donor: Ints, offspring: Ints, workspace: _CrossoverWorkspace
) -> int:
    """Copy each improving component of `donor` into `offspring`, and return the effort.

    If that creates a cycle, further components are copied to break it. All of them are reverted if
    their total gain is no longer positive.
    """
    _label_components(families, base, donor, workspace)
    visit_count, stamp = 4 * len(base), 0
    for first in range(len(base)):
        if workspace.labels[first] != first or offspring[first] == donor[first]:
            continue
        transferred_count, gain, v = 0, 0.0, first
        while v >= 0:
            gain += _compute_component_gain(families, base, donor, workspace.next_member, v)
            if gain <= SCORE_TOLERANCE:
                for i in range(transferred_count):
                    offspring[workspace.transferred[i]] = base[workspace.transferred[i]]
                break
            while offspring[v] != donor[v]:
                offspring[v] = donor[v]
                workspace.transferred[transferred_count] = v
                transferred_count += 1
                v = workspace.next_member[v]
            stamp += 2
            v, new_visit_count = _find_cycle_breaker(
                families, offspring, donor, workspace, transferred_count, stamp
            )
            visit_count += new_visit_count
    return _VISIT_EFFORT * visit_count


@inlined
def _label_components(
    families: Families, base: Ints, donor: Ints, workspace: _CrossoverWorkspace
) -> None:
    labels, next_member = workspace.labels, workspace.next_member
    for v in range(len(base)):
        for k in range(families.starts[donor[v]], families.starts[donor[v] + 1]):
            parent = families.parents[k]
            if labels[parent] != labels[v] and _has_parent(families, base[parent], v):
                member = v
                while labels[member] != labels[parent]:
                    labels[member] = labels[parent]
                    member = next_member[member]
                next_member[parent], next_member[v] = next_member[v], next_member[parent]


@inlined
def _compute_component_gain(
    families: Families, base: Ints, donor: Ints, next_member: Ints, v: int
) -> float:
    gain, member = 0.0, v
    while True:
        gain += families.scores[donor[member]] - families.scores[base[member]]
        member = next_member[member]
        if member == v:
            return gain


@inlined
def _find_cycle_breaker(
    families: Families,
    offspring: Ints,
    donor: Ints,
    workspace: _CrossoverWorkspace,
    transferred_count: int,
    stamp: int,
) -> tuple[int, int]:
    """Search the ancestors of the `transferred_count` copied variables for a cycle.

    Returns a variable whose donor family would break the cycle, or -1 if there is none, and the
    visit count. `stamps[v]` is `stamp` on the current path, and `stamp + 1` once v is finished.
    """
    path, stamps = workspace.path, workspace.stamps
    visit_count = 0
    for i in range(transferred_count):
        depth = 0 if stamps[workspace.transferred[i]] < stamp else -1
        path[0] = workspace.transferred[i]
        while depth >= 0:
            visit_count += 1
            v, parent = path[depth], -1
            stamps[v] = stamp
            for k in range(families.starts[offspring[v]], families.starts[offspring[v] + 1]):
                if stamps[families.parents[k]] <= stamp:
                    parent = families.parents[k]
            if parent < 0:
                stamps[v] = stamp + 1
                depth -= 1
            elif stamps[parent] < stamp:
                depth += 1
                path[depth] = parent
            else:
                # The donor is acyclic, so at least one arc of this cycle is not in it.
                cycle_breaker, best_gain, cycle_start = -1, -np.inf, parent
                while True:
                    v = path[depth]
                    if not _has_parent(families, donor[v], parent):
                        gain = _compute_component_gain(
                            families, offspring, donor, workspace.next_member, v
                        )
                        if gain > best_gain:
                            cycle_breaker, best_gain = v, gain
                    if v == cycle_start:
                        return cycle_breaker, visit_count
                    parent = v
                    depth -= 1
    return -1, visit_count


@inlined
def _has_parent(families: Families, family: int, parent: int) -> bool:
    has_parent = False
    for k in range(families.starts[family], families.starts[family + 1]):
        has_parent |= families.parents[k] == parent
    return has_parent
