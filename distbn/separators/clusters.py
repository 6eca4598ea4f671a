"""Separation of cluster and k-cluster constraints on the support of an LP point.

A family of a member is *inside* a cluster if it has at least k parents in it, and otherwise
*outside*.
"""

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.compiled.kernel import inlined, kernel
from distbn.model.families import Families
from distbn.options.parameters.separation import SeparationParameters
from distbn.relaxation.cuts.cluster import ClusterCut

MEMBER, _UNDECIDED, _EXCLUDED = 1, 0, -1


def separate_clusters(
    point: Families, steps_per_seed: int, parameters: SeparationParameters
) -> list[ClusterCut]:
    """Search from each variable for a small cluster whose outside weight is below 1.

    Each depth-first search evaluates at most `steps_per_seed` clusters.
    """
    clusters = _search_clusters(
        point,
        steps_per_seed,
        parameters.max_cluster_size,
        parameters.min_cluster_violation,
        parameters.cluster_size_penalty,
    )
    return decode_unique_clusters(clusters, 1)


def separate_k_clusters(
    point: Families, k: int, parameters: SeparationParameters
) -> list[ClusterCut]:
    """Grow a cluster from each variable, greedily maximizing its k-cluster violation."""
    clusters = _grow_k_clusters(
        point,
        k,
        parameters.max_k_cluster_size,
        parameters.min_cluster_violation,
        parameters.cluster_size_penalty,
    )
    return decode_unique_clusters(clusters, k)


def decode_unique_clusters(clusters: Ints, k: int) -> list[ClusterCut]:
    """Decode rows that hold a size and then the members, skipping empty and duplicate rows."""
    member_sets = (
        tuple(sorted(row[1 : row[0] + 1].tolist())) for row in clusters[clusters[:, 0] > 0]
    )
    return [ClusterCut(members, k) for members in dict.fromkeys(member_sets)]


@kernel
def _search_clusters(
    point: Families,
    steps_per_seed: int,
    max_cluster_size: int,
    min_violation: float,
    size_penalty: float,
) -> Ints:
    variable_count = len(point.offsets) - 1
    max_size = min(variable_count, max_cluster_size)
    clusters = np.zeros((variable_count, max_size + 1), np.int64)
    statuses = np.zeros(variable_count, np.int64)
    members = np.zeros(max_size, np.int64)
    decisions = np.zeros(variable_count, np.int64)
    candidates = np.zeros(variable_count, np.int64)
    gains = np.zeros(variable_count)
    for seed in range(variable_count):
        members[0] = seed
        statuses[seed] = MEMBER
        size, depth, best_value = 1, 0, 1.0 - min_violation + size_penalty * max_size
        # Iterative deepening on the size finds small clusters first.
        size_limit, is_truncated = min(3, max_size), False
        for _ in range(steps_per_seed):
            outside_weight, fixed_outside_weight, next_member = _evaluate_cluster(
                point, members, size, statuses, candidates, gains
            )
            if (
                outside_weight < 1.0 - min_violation
                and outside_weight + size_penalty * size < best_value
            ):
                best_value = outside_weight + size_penalty * size
                clusters[seed, 0] = size
                for position in range(size):
                    clusters[seed, position + 1] = members[position]
            can_improve = fixed_outside_weight < min(
                1.0 - min_violation, best_value - size_penalty * (size + 1)
            )
            if can_improve and next_member >= 0 and size < size_limit:
                statuses[next_member] = MEMBER
                members[size], decisions[depth] = next_member, next_member
                size, depth = size + 1, depth + 1
                continue
            is_truncated |= can_improve and next_member >= 0
            while depth and statuses[decisions[depth - 1]] == _EXCLUDED:
                depth -= 1
                statuses[decisions[depth]] = _UNDECIDED
            if depth:
                statuses[decisions[depth - 1]] = _EXCLUDED
                size -= 1
            elif is_truncated and clusters[seed, 0] == 0 and size_limit < max_size:
                size_limit, is_truncated = min(2 * size_limit, max_size), False
            else:
                break
        statuses[seed] = _UNDECIDED
        for level in range(depth):
            statuses[decisions[level]] = _UNDECIDED
    return clusters


@inlined
def _evaluate_cluster(
    point: Families, members: Ints, size: int, statuses: Ints, candidates: Ints, gains: Floats
) -> tuple[float, float, int]:
    """Return the outside weight, and the part of it that stays outside in every superset.

    The third value is the undecided variable whose addition minimizes the outside weight, or -1.
    """
    offsets, _, weights, starts, parents = point
    outside_weight, fixed_outside_weight, candidate_count = 0.0, 0.0, 0
    for position in range(size):
        for family in range(offsets[members[position]], offsets[members[position] + 1]):
            max_status = _EXCLUDED
            for slot in range(starts[family], starts[family + 1]):
                max_status = max(max_status, statuses[parents[slot]])
            if max_status == MEMBER:
                continue
            outside_weight += weights[family]
            fixed_outside_weight += weights[family] if max_status == _EXCLUDED else 0.0
            for slot in range(starts[family], starts[family + 1]):
                parent = parents[slot]
                if statuses[parent] == _UNDECIDED:
                    if gains[parent] == 0:
                        candidates[candidate_count] = parent
                        candidate_count += 1
                    gains[parent] += weights[family]
    next_member, max_gain = -1, -np.inf
    for index in range(candidate_count):
        candidate = candidates[index]
        gain = gains[candidate]
        gains[candidate] = 0.0
        if fixed_outside_weight < 1.0:
            gain += compute_weight_inside(point, candidate, statuses, 1)
            if gain > max_gain:
                next_member, max_gain = candidate, gain
    return outside_weight, fixed_outside_weight, next_member


@inlined
def _count_parents_inside(starts: Ints, parents: SmallInts, family: int, statuses: Ints) -> int:
    parent_count = 0
    for slot in range(starts[family], starts[family + 1]):
        parent_count += statuses[parents[slot]] == MEMBER
    return parent_count


@inlined
def compute_weight_inside(point: Families, child: int, statuses: Ints, k: int) -> float:
    """Sum the weights of the families of `child` that have at least `k` parents in the cluster."""
    offsets, _, weights, starts, parents = point
    total_weight = 0.0
    for family in range(offsets[child], offsets[child + 1]):
        if _count_parents_inside(starts, parents, family, statuses) >= k:
            total_weight += weights[family]
    return total_weight


@kernel
def _grow_k_clusters(
    point: Families, k: int, max_cluster_size: int, min_violation: float, size_penalty: float
) -> Ints:
    offsets, _, weights, starts, parents = point
    variable_count = len(offsets) - 1
    max_size = min(variable_count, max_cluster_size)
    clusters = np.zeros((variable_count, max_size + 1), np.int64)
    statuses = np.zeros(variable_count, np.int64)
    gains = np.zeros(variable_count)
    for seed in range(variable_count):
        members = clusters[seed, 1:]
        members[0], size, best_value = seed, 0, min_violation
        while size < max_size:
            statuses[members[size]] = MEMBER
            size += 1
            inside_weight = 0.0
            for member in members[:size]:
                for family in range(offsets[member], offsets[member + 1]):
                    missing_count = k - _count_parents_inside(starts, parents, family, statuses)
                    if missing_count <= 0:
                        inside_weight += weights[family]
                    elif starts[family + 1] - starts[family] >= k:
                        for slot in range(starts[family], starts[family + 1]):
                            gains[parents[slot]] += weights[family] / missing_count**2
            if size > k and inside_weight - (size - k) > best_value:
                best_value, clusters[seed, 0] = inside_weight - (size - k) + size_penalty, size
            next_member, max_gain = -1, 0.0
            for candidate in range(variable_count):
                if gains[candidate] > 0 and statuses[candidate] != MEMBER:
                    gain = gains[candidate] + compute_weight_inside(point, candidate, statuses, k)
                    if gain > max_gain:
                        next_member, max_gain = candidate, gain
                gains[candidate] = 0.0
            if next_member < 0 or size == max_size:
                break
            members[size] = next_member
        for member in members[:size]:
            statuses[member] = _UNDECIDED
    return clusters
