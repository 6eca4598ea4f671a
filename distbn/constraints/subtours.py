"""Exact separation of cluster cuts when no variable has more than one parent.

A cluster cut then states that one unit of flow can reach the cluster from the roots. The general
separators miss the large, sparse clusters that paths produce.
"""

import numpy as np

from distbn.arrays import Bools, Floats, Ints
from distbn.compiled.kernel import kernel
from distbn.relaxation.cuts.cluster import ClusterCut

_MIN_VIOLATION = 1e-3
_CAPACITY_TOLERANCE = 1e-9


def separate_subtours(arcs: Floats) -> list[ClusterCut]:
    """`arcs[child, parent]` is an arc's LP value; a child's root value is 1 minus its row sum."""
    count = len(arcs)
    residual = np.zeros((count + 1, count + 1))
    residual[:count, :count], residual[:count, count] = arcs, 1 - arcs.sum(axis=1)
    heads, tails = np.nonzero((residual > _CAPACITY_TOLERANCE) | (residual.T > _CAPACITY_TOLERANCE))
    starts = np.searchsorted(heads, np.arange(count + 2))
    cut_sets = np.zeros((count, count + 1), np.bool_)
    _find_violated_min_cuts(
        residual, starts, tails.copy(), cut_sets, np.zeros((3, count + 1), np.int64)
    )
    return [
        ClusterCut(tuple(np.flatnonzero(row).tolist())) for row in cut_sets[cut_sets.any(axis=1)]
    ]


@kernel
def _find_violated_min_cuts(
    residual: Floats, starts: Ints, neighbours: Ints, cut_sets: Bools, buffer: Ints
) -> None:
    """Route one unit to each sink in turn, then merge it into the source (Hao and Orlin, 1994)."""
    queue, successor, visit_stamps = buffer[0], buffer[1], buffer[2]
    stamp = 0
    for sink in range(len(cut_sets)):
        flow = 0.0
        while flow < 1 - _MIN_VIOLATION:
            stamp += 1
            queue[0], visit_stamps[sink], size, index, source = sink, stamp, 1, 0, -1
            while index < size and source < 0:
                current = queue[index]
                index += 1
                for slot in range(starts[current], starts[current + 1]):
                    neighbour = neighbours[slot]
                    if (
                        visit_stamps[neighbour] != stamp
                        and residual[current, neighbour] > _CAPACITY_TOLERANCE
                    ):
                        visit_stamps[neighbour] = stamp
                        successor[neighbour] = current
                        queue[size] = neighbour
                        size += 1
                        if neighbour < sink or neighbour == len(cut_sets):
                            source = neighbour
            if source < 0:
                for index in range(size):
                    cut_sets[sink, queue[index]] = True
                break
            amount, current = 1.0, source
            while current != sink:
                amount = min(amount, residual[successor[current], current])
                current = successor[current]
            flow, current = flow + amount, source
            while current != sink:
                residual[successor[current], current] -= amount
                residual[current, successor[current]] += amount
                current = successor[current]
