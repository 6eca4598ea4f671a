"""Separation of large clusters, which the depth-first search misses within its step limit."""

import numpy as np

from distbn.arrays import Floats, Ints, Words
from distbn.compiled.kernel import inlined, kernel
from distbn.compiled.random import draw_uniform
from distbn.model.families import Families
from distbn.options.parameters.separation import SeparationParameters
from distbn.relaxation.cuts.cluster import ClusterCut
from distbn.relaxation.point import WeightedArcs, build_weighted_arcs
from distbn.separators.clusters import MEMBER, compute_weight_inside, decode_unique_clusters


def separate_clusters_by_peeling(
    point: Families, random: Words, effort_limit: int, parameters: SeparationParameters
) -> tuple[list[ClusterCut], int]:
    """Return violated clusters, and the effort.

    Each cluster starts as a variable's nearest ancestors, from which the member with the largest
    outside weight is removed repeatedly.
    """
    seeds = np.random.default_rng(random).permutation(point.variable_count)
    clusters, effort = _peel_clusters(
        point,
        build_weighted_arcs(point),
        seeds,
        effort_limit,
        random,
        parameters.max_peeling_size,
        parameters.min_cluster_violation,
        parameters.peeling_size_penalty,
        parameters.peeling_noise,
    )
    return decode_unique_clusters(clusters, 1), effort


@kernel
def _peel_clusters(
    point: Families,
    arcs: WeightedArcs,
    seeds: Ints,
    effort_limit: int,
    random: Words,
    max_size: int,
    min_violation: float,
    size_penalty: float,
    max_noise: float,
) -> tuple[Ints, int]:
    starts, neighbors, incoming_weights, _ = arcs
    variable_count = len(starts) - 1
    clusters = np.zeros((variable_count, min(variable_count, max_size) + 1), np.int64)
    statuses = np.zeros(variable_count, np.int64)
    outside_weights = np.zeros(variable_count)
    noise = np.zeros(variable_count)
    effort = 0
    effort_per_member = 12 * len(neighbors) * len(point.parents) // variable_count**2 + 100
    for seed in seeds:
        if effort > effort_limit:
            break
        members = clusters[seed, 1:]
        members[0], statuses[seed], size = seed, MEMBER, 1
        for position in range(len(members)):
            for slot in range(starts[members[position]], starts[members[position] + 1]):
                if (
                    position < size < len(members)
                    and incoming_weights[slot]
                    and not statuses[neighbors[slot]]
                ):
                    members[size], statuses[neighbors[slot]] = neighbors[slot], MEMBER
                    size += 1
        total_outside = 0.0
        effort += size * (effort_per_member + size // 2)
        for member in members[:size]:
            outside_weights[member] = 1.0 - compute_weight_inside(point, member, statuses, 1)
            noise[member] = 1.0 + max_noise * draw_uniform(random)
            total_outside += outside_weights[member]
        best_value = np.inf
        while size > 1 and outside_weights[seed] < 1.0 - min_violation:
            if (
                total_outside < 1.0 - min_violation
                and total_outside + size_penalty * size < best_value
            ):
                best_value, clusters[seed, 0] = total_outside + size_penalty * size, size
            removal_position, max_priority = 1, -1.0
            for position in range(1, size):
                priority = outside_weights[members[position]] * noise[members[position]]
                if priority >= max_priority:
                    removal_position, max_priority = position, priority
            size -= 1
            members[removal_position], members[size] = members[size], members[removal_position]
            statuses[members[size]] = 0
            total_outside += _update_children(point, arcs, members[size], statuses, outside_weights)
            total_outside -= outside_weights[members[size]]
        for member in members[: clusters[seed, 0]]:
            statuses[member] = MEMBER
        size = max(size, clusters[seed, 0])
        if clusters[seed, 0]:
            clusters[seed, 0] = _shrink_cluster(
                point, arcs, members[: clusters[seed, 0]], statuses, outside_weights
            )
        for member in members[:size]:
            statuses[member] = 0
    return clusters, effort


@inlined
def _update_children(
    point: Families, arcs: WeightedArcs, parent: int, statuses: Ints, outside_weights: Floats
) -> float:
    """Recompute the outside weights of the children of `parent`; return their total change."""
    change = 0.0
    for slot in range(arcs.starts[parent], arcs.starts[parent + 1]):
        child = arcs.neighbors[slot]
        if arcs.outgoing_weights[slot] and statuses[child]:
            change -= outside_weights[child]
            outside_weights[child] = 1.0 - compute_weight_inside(point, child, statuses, 1)
            change += outside_weights[child]
    return change


@inlined
def _shrink_cluster(
    point: Families, arcs: WeightedArcs, members: Ints, statuses: Ints, outside_weights: Floats
) -> int:
    """Move members whose removal does not reduce the violation to the end; return the new size."""
    for member in members:
        outside_weights[member] = 1.0 - compute_weight_inside(point, member, statuses, 1)
    size, position, unchanged_count = len(members), 0, 0
    while unchanged_count < size:
        position = (position + 1) % size
        member = members[position]
        statuses[member] = 0
        change = _update_children(point, arcs, member, statuses, outside_weights)
        if change <= 1.0 - compute_weight_inside(point, member, statuses, 1) + 1e-9:
            size, unchanged_count = size - 1, 0
            members[position], members[size] = members[size], member
        else:
            statuses[member], unchanged_count = MEMBER, unchanged_count + 1
            _update_children(point, arcs, member, statuses, outside_weights)
    return size
