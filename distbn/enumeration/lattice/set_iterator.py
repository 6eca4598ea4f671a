"""Iterating over the sets of one size that are within the entropy bounds, and estimating them."""

import math

import numpy as np

from distbn.arrays import Floats, SmallInts
from distbn.compiled.kernel import kernel_without_refcounts
from distbn.enumeration.lattice.group import ChildGroup
from distbn.options.parameters.enumeration import LevelParameters


class SetIterator:
    """A cursor over a group's sets of `size` that contain a child, in lexicographic order."""

    def __init__(
        self, group: ChildGroup, size: int, position: tuple[int, ...] | None = None
    ) -> None:
        members = group.members
        child_limits = np.where(members.max_sizes >= size, group.child_limits, 0.0)
        suffix_limits = np.zeros((2, len(child_limits) + 1))
        reversed_limits = np.array([child_limits, group.member_limits])[:, ::-1]
        suffix_limits[:, :-1] = np.maximum.accumulate(reversed_limits, 1)[:, ::-1]
        self._limits = (
            members.arity,
            float(members.arity.min()),
            child_limits,
            group.member_limits,
            suffix_limits,
        )
        self._cursor = np.array(position or range(size), np.int32)

    @property
    def position(self) -> tuple[int, ...]:
        return tuple(self._cursor.tolist())

    def take_sets(self, set_count: int) -> SmallInts:
        sets = np.empty((set_count, len(self._cursor)), np.int32)
        return sets[: self._advance_cursor(set_count, sets)]

    def skip_sets(self, set_count: int) -> int:
        """Skip up to `set_count` sets, and return the number skipped."""
        return self._advance_cursor(set_count, np.empty((0, len(self._cursor)), np.int32))

    def _advance_cursor(self, set_count: int, sets: SmallInts) -> int:
        path = np.empty((3, len(self._cursor)))
        return _advance_cursor(*self._limits, self._cursor, path, set_count, sets)


@kernel_without_refcounts
def _advance_cursor(
    arity: Floats,
    min_arity: float,
    child_limits: Floats,
    member_limits: Floats,
    suffix_limits: Floats,
    cursor: SmallInts,
    path: Floats,
    set_count: int,
    sets: SmallInts,
) -> int:
    """Visit up to `set_count` sets, write them to `sets` unless it is empty, and count them.

    `suffix_limits[:, i]` holds the maxima of `child_limits[i:]` and `member_limits[i:]`.
    """
    product, min_member_limit, max_child_limit = path[0], path[1], path[2]
    product[0], min_member_limit[0], max_child_limit[0] = 1.0, math.inf, 0.0
    last, depth, visited_count, is_resuming = len(cursor) - 1, 0, 0, True
    while visited_count < set_count:
        v, remaining_count = cursor[depth], last - depth
        if v + remaining_count >= len(arity):
            if depth == 0:
                break
            depth -= 1
            cursor[depth] += 1
            is_resuming = False
            continue
        if remaining_count == 0 and not len(sets) and set_count - visited_count >= len(arity) - v:
            # The driver skips over every set, so a complete run of last members is branch-free.
            prefix_product = product[depth]
            low = min_member_limit[depth]
            high = max_child_limit[depth]
            for u in range(np.uint64(v), np.uint64(len(arity))):
                limit = min(low, member_limits[u], max(high, child_limits[u]))
                visited_count += prefix_product * arity[u] < limit
            cursor[depth] = len(arity)
            continue
        configurations = product[depth] * arity[v]
        low = min(min_member_limit[depth], member_limits[v])
        high = max(max_child_limit[depth], child_limits[v])
        if remaining_count == 0:
            if configurations < low and configurations < high:
                if len(sets):
                    for index in range(last + 1):
                        sets[visited_count, index] = cursor[index]
                visited_count += 1
            cursor[depth] += 1
            continue
        min_product = configurations
        for _ in range(remaining_count):
            min_product *= min_arity
        is_below_member_limit = min_product < min(low, suffix_limits[1, v + remaining_count])
        if is_below_member_limit and min_product < max(high, suffix_limits[0, v + 1]):
            depth += 1
            product[depth] = configurations
            min_member_limit[depth] = low
            max_child_limit[depth] = high
            if not is_resuming:
                cursor[depth] = v + 1
        else:
            cursor[depth] += 1
            is_resuming = False
    return visited_count


def estimate_set_count(group: ChildGroup, size: int, parameters: LevelParameters) -> float:
    """Estimate the number of sets that a `SetIterator` visits."""
    member_count = len(group.members.arity)
    child_count = int((group.members.max_sizes >= size).sum())
    total_count = math.comb(member_count, size) - math.comb(member_count - child_count, size)
    if not total_count:
        return 0
    return min(total_count, 10**300) * _estimate_fraction_within_limits(group, size, parameters)


def _estimate_fraction_within_limits(
    group: ChildGroup, size: int, parameters: LevelParameters
) -> float:
    """Estimate from a histogram of log configuration counts, over a sample of the variables."""
    arity, limits = group.members.arity, np.minimum(group.member_limits, group.child_limits.max())
    if limits.max() > parameters.max_binned_limit:
        return 1.0
    if size * math.log(arity.max()) < math.log(limits.min()):
        return 1.0
    if group.members.child_count == 1:
        arity, limits, size = arity[1:], limits[1:] / arity[0], size - 1
    sample_size = min(len(arity), parameters.sampled_variable_count)
    if size > sample_size or limits.max() <= 1:
        return 0.0
    sample = np.argsort(-limits, kind="stable")[np.arange(sample_size) * len(arity) // sample_size]
    steps = np.floor(parameters.bins_per_doubling * np.log2(arity[sample]) + 1e-9).astype(np.int64)
    limit_bins = parameters.bins_per_doubling * np.log2(limits[sample])
    bins = np.arange(math.ceil(limit_bins[0]) + 1)
    sources = bins - steps[:, None]
    # `prefix_counts[v, b]` counts the sets of variables before v that fall in bin b.
    last_member_counts = prefix_counts = np.repeat(
        (bins == 0)[None].astype(np.float64), sample_size, axis=0
    )
    for _ in range(size):
        last_member_counts = np.take_along_axis(prefix_counts, np.maximum(sources, 0), axis=1)
        last_member_counts *= sources >= 0
        prefix_counts = np.cumsum(last_member_counts, axis=0) - last_member_counts
    return float(
        last_member_counts[bins < limit_bins[:, None]].sum() / math.comb(sample_size, size)
    )
