"""The clusters that a greedy dual ascent would use next, ranked by their decrease of the bound.

After one violated cluster is added, an LP often moves to another family of equal reduced cost, and
this repeats for many rounds. The ascent simulates those rounds, as Edmonds's algorithm does for
single parents.
"""

import numpy as np

from distbn.arrays import Floats, Ints, Words
from distbn.compiled.kernel import inlined, kernel
from distbn.model.families import Families
from distbn.options.parameters.separation import SeparationParameters
from distbn.relaxation.cuts.cluster import ClusterCut
from distbn.relaxation.dual import select_by_reduced_cost

_REDUCED_COST_TOLERANCE = 1e-7
_PLACED = -1


def find_lookahead_clusters(
    families: Families,
    reduced_costs: Floats,
    random: Words,
    effort_limit: int,
    parameters: SeparationParameters,
) -> tuple[list[ClusterCut], int]:
    """Return clusters by descending gain, and the effort, which may just exceed `effort_limit`."""
    candidates = families._replace(scores=reduced_costs).select_families(
        select_by_reduced_cost(families, reduced_costs, parameters.lookahead_families_per_variable)
    )
    seeds = np.random.default_rng(random).permutation(families.variable_count)
    members = np.empty(effort_limit // 100 + families.variable_count, np.int64)
    ends, gains = np.zeros(len(members), np.int64), np.zeros(len(members))
    cluster_count, effort = _run_greedy_ascent(
        candidates, seeds, effort_limit, members, ends, gains
    )
    clusters = (
        members[ends[step] : ends[step + 1]] for step in np.argsort(-gains[:cluster_count]).tolist()
    )
    return [ClusterCut(tuple(np.sort(cluster).tolist())) for cluster in clusters], effort


@kernel
def _run_greedy_ascent(
    families: Families, seeds: Ints, effort_limit: int, members: Ints, ends: Ints, gains: Floats
) -> tuple[int, int]:
    """Place variables that have a feasible family of zero reduced cost, or else add a cluster.

    The scores of `families` are reduced costs, and are decreased in place. `stamps[v]` is
    `_PLACED`, or the stamp of the last closure that contained v.
    """
    offsets, _, reduced_costs, starts, parents = families
    stamps = np.zeros(len(seeds), np.int64)
    outside_families = np.zeros(len(reduced_costs), np.int64)
    cluster_count, effort, stamp = 0, 0, 0
    for seed in seeds:
        start, min_size = seed, len(seeds) + 1
        while stamps[seed] != _PLACED:
            if effort > effort_limit or ends[cluster_count] + len(seeds) > len(members):
                return cluster_count, effort
            stamp += 1
            cluster = members[ends[cluster_count] :]
            size, placeable_member = _compute_closure(families, start, stamps, stamp, cluster)
            effort += 60 * size
            if placeable_member >= 0:
                stamps[placeable_member] = _PLACED
                start, min_size = cluster[size // 2], len(seeds) + 1
                start = seed if stamps[start] == _PLACED else start
            elif size < min_size:
                # The last member is the most distant ancestor, so its closure is the smallest.
                start, min_size = cluster[size - 1], size
            else:
                gain, outside_count = np.inf, 0
                for member in cluster[:size]:
                    for family in range(offsets[member], offsets[member + 1]):
                        is_inside = False
                        for slot in range(starts[family], starts[family + 1]):
                            is_inside |= stamps[parents[slot]] == stamp
                        if not is_inside:
                            gain = min(gain, reduced_costs[family])
                            outside_families[outside_count] = family
                            outside_count += 1
                for family in outside_families[:outside_count]:
                    reduced_costs[family] -= gain
                if outside_count == 0:
                    stamps[start] = _PLACED
                    start = seed
                gains[cluster_count], ends[cluster_count + 1] = gain, ends[cluster_count] + size
                cluster_count, min_size = cluster_count + 1, len(seeds) + 1
                effort += 200 * size
    return cluster_count, effort


@inlined
def _compute_closure(
    families: Families, start: int, stamps: Ints, stamp: int, cluster: Ints
) -> tuple[int, int]:
    """Grow `cluster` until each member's families of zero reduced cost all have a parent in it.

    Returns its size and -1. If one of those families has only placed parents, stops early and
    returns that member instead of -1.
    """
    offsets, _, reduced_costs, starts, parents = families
    cluster[0], stamps[start] = start, stamp
    size, position = 1, 0
    while position < size:
        member = cluster[position]
        position += 1
        for family in range(offsets[member], offsets[member + 1]):
            if reduced_costs[family] > _REDUCED_COST_TOLERANCE:
                continue
            is_inside, unplaced_parent = False, -1
            for slot in range(starts[family], starts[family + 1]):
                parent = parents[slot]
                is_inside |= stamps[parent] == stamp
                # Preferring a parent from the most recent closures keeps the closures nested.
                if stamps[parent] != _PLACED and (
                    unplaced_parent < 0 or stamps[parent] > stamps[unplaced_parent]
                ):
                    unplaced_parent = parent
            if unplaced_parent < 0:
                return size, member
            if not is_inside:
                cluster[size], stamps[unplaced_parent] = unplaced_parent, stamp
                size += 1
    return size, -1
