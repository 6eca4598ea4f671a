"""Cost estimates for levels. Seconds are for one core, computed from the data, never measured."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from distbn.enumeration.lattice.group import ChildGroup
from distbn.enumeration.lattice.lattice import (
    LevelCounts,
    estimate_scoring_seconds,
    estimate_visit_seconds,
)
from distbn.enumeration.lattice.set_iterator import estimate_set_count
from distbn.enumeration.lattice.store import compute_entry_bytes
from distbn.enumeration.plan import EnumerationPlan
from distbn.errors import InputError

# The peak memory per kept family, when no family is pruned.
_FAMILY_BYTES = 130
_MAX_ESTIMATED_SET_COUNT = 1e24


class LevelCost(NamedTuple):
    """The size of one level, the seconds to visit and to score all its sets, and its store size."""

    set_count: float
    family_count: float
    visit_seconds: float
    scoring_seconds: float
    store_bytes: float

    def estimate_seconds(self, scored_fraction: float = 1.0) -> float:
        return self.visit_seconds + scored_fraction * self.scoring_seconds


class CostModel:
    """Estimates for the levels of one plan. Level k holds the families with k parents.

    `level_counts[k - 1]` holds the actual counts of a finished level k.
    """

    def __init__(self, plan: EnumerationPlan) -> None:
        self._plan, self._limits = plan, plan.parameters.limits
        self._costs: dict[int, LevelCost] = {}

    def estimate_level_cost(self, parent_count: int) -> LevelCost:
        if parent_count not in self._costs:
            costs = [LevelCost(0, 0, 0, 0, 0)] + [
                self._estimate_group_cost(group, group.compute_set_size(parent_count))
                for group in self._plan.groups
                if group.has_level(parent_count)
            ]
            self._costs[parent_count] = LevelCost(*map(sum, zip(*costs, strict=True)))
        return self._costs[parent_count]

    def is_next_level_within_limit(self, level_counts: Sequence[LevelCounts]) -> bool:
        """Whether `auto` covers the next level. It always covers the first."""
        if not level_counts:
            return True
        if sum(counts.kept_count for counts in level_counts) > self._limits.max_auto_families:
            return False
        return self._is_within_auto_limits(_compute_scored_fractions(level_counts))

    def is_next_level_long(self, level_counts: Sequence[LevelCounts]) -> bool:
        """Whether a time limit is likely to interrupt the next level. False for the first."""
        cost = self.estimate_level_cost(len(level_counts) + 1)
        if not level_counts:
            return False
        seconds = cost.estimate_seconds(_compute_scored_fractions(level_counts)[-1])
        return seconds > self._limits.long_level_seconds

    def can_reach_level(self, parent_count: int) -> bool:
        """Whether `auto` would cover this level if bounds pruned most sets."""
        return self._is_within_auto_limits([self._limits.min_scored_fraction] * parent_count)

    def estimate_total_seconds(self, last_level: int, max_seconds: float) -> float:
        """Estimate all levels up to `last_level` without pruning; stop beyond `max_seconds`."""
        seconds = 0.0
        for parent_count in range(1, last_level + 1):
            cost = self.estimate_level_cost(parent_count)
            seconds += cost.estimate_seconds()
            has_ended = not cost.set_count and parent_count > max(map(len, self._plan.required))
            if has_ended or seconds > max_seconds:
                break
        return seconds

    def estimate_cold_seconds(self, level_counts: Sequence[LevelCounts]) -> float:
        """Estimate the next level with an empty store, in which all its subsets are rescored."""
        return sum(
            self.estimate_level_cost(index + 1).estimate_seconds(fraction)
            for index, fraction in enumerate(_compute_scored_fractions(level_counts))
        )

    def is_level_within_memory(self, parent_count: int) -> bool:
        """Whether the store for the level's subsets fits, and its families if none is pruned."""
        costs = [self.estimate_level_cost(k + 1) for k in range(parent_count)]
        store_bytes = sum(cost.store_bytes for cost in costs[:-1])
        is_unpruned = math.isinf(self._plan.rules.slack)
        family_bytes = is_unpruned * _FAMILY_BYTES * sum(cost.family_count for cost in costs)
        return self._is_within_memory(store_bytes, family_bytes)

    def estimate_progress(
        self, level_counts: Sequence[LevelCounts], level_progress: float, max_parents: int | None
    ) -> float:
        """Return the completed fraction of all levels. `max_parents` is None for `auto`."""
        seconds = [
            self.estimate_level_cost(k + 1).estimate_seconds()
            for k in range(max_parents or len(level_counts) + 1)
        ]
        completed_seconds = (
            sum(seconds[: len(level_counts)]) + level_progress * seconds[len(level_counts)]
        )
        if max_parents is None:
            return completed_seconds / max(sum(seconds), self._limits.max_auto_seconds)
        return completed_seconds / (sum(seconds) or 1)

    def resolve_max_parents(self, max_parents: int) -> int:
        """Return the last level for `max_parents`. Raise `InputError` if it is too expensive."""
        last_level = self._plan.clamp_max_parents(max_parents)
        memory_bytes, is_unpruned = self._plan.memory_bytes, math.isinf(self._plan.rules.slack)
        set_count = seconds = store_bytes = family_bytes = required_bytes = 0.0
        max_feasible = last_level
        for parent_count in range(1, last_level + 1):
            cost = self.estimate_level_cost(parent_count)
            set_count, seconds = set_count + cost.set_count, seconds + cost.estimate_seconds()
            family_bytes += is_unpruned * _FAMILY_BYTES * cost.family_count
            if cost.set_count:
                required_bytes = max(store_bytes, family_bytes)
                fits_memory = self._is_within_memory(store_bytes, family_bytes)
                if seconds > self._limits.max_seconds or not fits_memory:
                    max_feasible = min(max_feasible, parent_count - 1)
            if set_count > _MAX_ESTIMATED_SET_COUNT:
                break
            store_bytes += cost.store_bytes
        if max_feasible < last_level:
            qualifier = "over" if set_count > _MAX_ESTIMATED_SET_COUNT else "about"
            raise InputError(
                f"--max-parents {max_parents} on {len(self._plan.required):,} variables means "
                f"{qualifier} {set_count:.1e} sets to score: {_format_duration(seconds)} on one "
                f"core and {required_bytes / 2**30:.3g} GiB of memory, with a memory limit of "
                f"{memory_bytes / 2**30:.3g} GiB. Use --max-parents auto or at most "
                f"{max_feasible}, or exclude columns with --ignore."
            )
        return last_level

    def _is_within_memory(self, store_bytes: float, family_bytes: float) -> bool:
        min_bytes = max(store_bytes / self._limits.max_store_memory_ratio, family_bytes)
        return min_bytes <= self._plan.memory_bytes

    def _estimate_group_cost(self, group: ChildGroup, size: int) -> LevelCost:
        parameters = self._plan.parameters.level
        set_count = estimate_set_count(group, size, parameters)
        scorer = self._plan.scorer_set.scorers[group.scorer_index]
        visit_seconds = set_count * estimate_visit_seconds(size)
        return LevelCost(
            set_count,
            family_count=set_count * min(size, group.members.child_count),
            visit_seconds=visit_seconds + parameters.range_overhead_seconds,
            scoring_seconds=set_count and set_count * estimate_scoring_seconds(group, scorer, size),
            store_bytes=set_count * compute_entry_bytes(size),
        )

    def _is_within_auto_limits(self, scored_fractions: Sequence[float]) -> bool:
        costs = [self.estimate_level_cost(k + 1) for k in range(len(scored_fractions))]
        seconds = sum(map(LevelCost.estimate_seconds, costs, scored_fractions, strict=True))
        store_bytes = sum(cost.store_bytes for cost in costs[:-1])
        limits = self._limits
        return seconds <= limits.max_auto_seconds and store_bytes <= limits.max_auto_store_bytes


def _compute_scored_fractions(level_counts: Sequence[LevelCounts]) -> list[float]:
    """Return the fraction of its sets that each level scored, and a forecast for the next level."""
    if not level_counts:
        return [1.0]
    fractions = [
        1.0,
        *(counts.scored_count / max(counts.visited_count, 1) for counts in level_counts),
    ]
    return [*fractions[1:], fractions[-1] * min(1.0, fractions[-1] / max(fractions[-2], 1e-9))]


def _format_duration(seconds: float) -> str:
    for unit, unit_seconds in (("years", 31_557_600), ("days", 86400), ("hours", 3600)):
        if seconds >= 2 * unit_seconds:
            return f"{seconds / unit_seconds:,.3g} {unit}"
    return f"{math.ceil(seconds)} seconds"
