"""Minimum-regret decoding of adjusted scores into an order (Jaakkola et al., 2010)."""

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.compiled.kernel import inlined, kernel
from distbn.heuristics.arc_index import ArcIndex, build_arc_index
from distbn.model.families import Families

# Sentinel regrets, which exceed every real regret.
_EXCLUDED = 1e300
_BLOCKED = 2e300
_PLACED = 3e300


def compute_min_regret_order(
    families: Families, family_priorities: Floats, arcs: ArcIndex | None = None
) -> Ints:
    """Order the variables greedily, placing next the one with the least regret.

    A variable's regret is its maximum in `family_priorities` minus the maximum over its families
    whose parents are placed. A family with priority -inf is used only if no other is available.
    Placing a variable never blocks another, so the order is feasible if any order is.
    """
    variable_count = families.variable_count
    order = np.empty(variable_count, np.int64)
    _fill_order(
        families,
        arcs or build_arc_index(families),
        np.array(family_priorities, np.float64),
        np.diff(families.starts),
        np.full(variable_count, -np.inf),
        np.full(variable_count, _BLOCKED),
        np.tile(np.arange(variable_count), 2),
        order,
    )
    return order


@kernel
def _fill_order(
    families: Families,
    arcs: ArcIndex,
    family_priorities: Floats,
    unplaced_counts: Ints,
    max_priorities: Floats,
    regrets: Floats,
    tournament: Ints,
    order: Ints,
) -> None:
    """Write the minimum-regret order to `order`.

    `unplaced_counts` counts each family's unplaced parents. `tournament` is a tournament tree over
    `regrets`.
    """
    variable_count = len(order)
    for family in range(len(family_priorities)):
        if family_priorities[family] > max_priorities[families.child[family]]:
            max_priorities[families.child[family]] = family_priorities[family]
    for family in range(len(family_priorities)):
        if unplaced_counts[family] == 0:
            _update_regret(
                regrets, max_priorities, families.child[family], family_priorities[family]
            )
    for v in range(variable_count):
        _update_tournament(tournament, regrets, v)
    for position in range(variable_count):
        v = tournament[1]
        order[position] = v
        regrets[v] = _PLACED
        _update_tournament(tournament, regrets, v)
        for arc in range(arcs.offsets[v], arcs.offsets[v + 1]):
            child = arcs.child[arc]
            if regrets[child] == _PLACED:
                continue
            previous_regret = regrets[child]
            for k in range(arcs.starts[arc], arcs.starts[arc + 1]):
                family = arcs.family_indices[k]
                unplaced_counts[family] -= 1
                if unplaced_counts[family] == 0:
                    _update_regret(regrets, max_priorities, child, family_priorities[family])
            if regrets[child] < previous_regret:
                _update_tournament(tournament, regrets, child)


@inlined
def _update_regret(regrets: Floats, max_priorities: Floats, v: int, priority: float) -> None:
    regret = max_priorities[v] - priority if priority > -np.inf else _EXCLUDED
    if regret < regrets[v]:
        regrets[v] = regret


@inlined
def _update_tournament(tournament: Ints, regrets: Floats, v: int) -> None:
    node = (len(regrets) + v) >> 1
    while node > 0:
        left, right = tournament[2 * node], tournament[2 * node + 1]
        tournament[node] = right if regrets[right] < regrets[left] else left
        node >>= 1
