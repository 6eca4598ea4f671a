"""The stage that covers all parent sets of one size."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from distbn.enumeration.cost_model import LevelCost
from distbn.enumeration.dual_bound import EnumerationBound
from distbn.enumeration.lattice.lattice import (
    LevelCounts,
    estimate_scoring_seconds,
    estimate_visit_seconds,
)
from distbn.enumeration.lattice.set_iterator import SetIterator
from distbn.enumeration.plan import EnumerationPlan
from distbn.enumeration.stage import EnumerationStage
from distbn.enumeration.workspace import ScoringWorkspace
from distbn.model.family_batch import FamilyBatch, concatenate_batches
from distbn.model.scorer import SetValues


class SetRange(NamedTuple):
    """`length` consecutive sets of a group, from a `position` of its `SetIterator`."""

    group_index: int
    position: tuple[int, ...]
    length: int


class LevelJobResult(NamedTuple):
    """`values` has one item per batch if the job has `replicate_values`, and is otherwise empty."""

    families: FamilyBatch
    counts: LevelCounts
    values: tuple[SetValues, ...] = ()


@dataclass(frozen=True, slots=True)
class LevelJob:
    """Scores `ranges`.

    `store_entries` is set if a next level is likely, and `replicate_values` if other workers will
    need the set values for it.
    """

    ranges: tuple[SetRange, ...]
    store_entries: bool
    replicate_values: bool

    def run(
        self, workspace: ScoringWorkspace, replicated_values: Iterable[SetValues] = ()
    ) -> LevelJobResult:
        replicated, store = iter(replicated_values), workspace.plan.store
        batches, counts, values, buffer = [], LevelCounts(), [], store.buffer
        for group_index, position, remaining_count in self.ranges:
            group, size = workspace.plan.groups[group_index], len(position)
            iterator = SetIterator(group, size, position)
            lattice = workspace.create_lattice(group, store, group_index)
            while remaining_count:
                sets = iterator.take_sets(min(remaining_count, lattice.compute_batch_size(size)))
                batch = lattice.score_sets(sets, self.store_entries, next(replicated, None))
                batches.append(batch.families)
                if self.replicate_values:
                    values.append(_compact_values(batch.values))
                counts = counts.add_counts(batch.counts)
                remaining_count -= len(sets)
        buffer.stored_jobs.add(self)
        return LevelJobResult(concatenate_batches(batches), counts, tuple(values))


def _compact_values(values: SetValues) -> SetValues:
    return values._replace(
        cell_counts=values.cell_counts.astype(np.min_scalar_type(values.cell_counts.max()))
    )


class LevelStage(EnumerationStage):
    """Scores the families with `parent_count` parents, in jobs of consecutive sets.

    `restored_prefix` is a checkpoint's result for the first sets, which are skipped.
    """

    def __init__(
        self,
        plan: EnumerationPlan,
        parent_count: int,
        cost: LevelCost,
        store_entries: bool,
        restored_prefix: tuple[FamilyBatch, LevelCounts],
        bound: EnumerationBound,
    ) -> None:
        super().__init__()
        self.parent_count, self._expected_set_count = parent_count, cost.set_count
        self._plan, self._restored_prefix, self._bound = plan, restored_prefix, bound
        self._last_ranges: list[SetRange] = []
        # All jobs with a lower index have returned a result.
        self._prefix_job_count = 0
        self._results: dict[int, tuple[FamilyBatch, LevelCounts]] = {}
        self.counts, self.peak_bytes = restored_prefix[1], restored_prefix[0].peak_bytes
        parameters = plan.parameters.level
        seconds = cost.estimate_seconds() / parameters.min_task_count
        seconds = min(parameters.max_task_seconds, max(seconds, parameters.min_task_seconds))
        replicate_values = (
            store_entries
            and cost.scoring_seconds > cost.visit_seconds / 2
            and cost.store_bytes < plan.memory_bytes / 2
        )
        job_ranges = _split_into_ranges(
            plan, parent_count, seconds, skip_count=self.counts.visited_count
        )
        self._jobs = (LevelJob(ranges, store_entries, replicate_values) for ranges in job_ranges)

    @property
    def progress(self) -> float:
        return min(1.0, self.counts.visited_count / max(self._expected_set_count, 1))

    def _record_result(self, index: int, result: LevelJobResult) -> None:
        self._results[index] = result.families, result.counts
        self.counts = self.counts.add_counts(result.counts)
        self.peak_bytes += result.families.peak_bytes
        self._bound.add_families(result.families)
        while self._prefix_job_count in self._results:
            self._mark_children_covered(self._last_ranges[self._prefix_job_count])
            self._prefix_job_count += 1

    def _mark_children_covered(self, set_range: SetRange) -> None:
        """All sets that contain a member precede the first set that starts with a later member."""
        previous_groups = self._plan.groups[: set_range.group_index]
        covered_children = [
            group.members.variables[: group.members.child_count] for group in previous_groups
        ]
        members = self._plan.groups[set_range.group_index].members
        covered_children.append(
            members.variables[: min(set_range.position[0], members.child_count)]
        )
        self._bound.mark_covered(self.parent_count, np.concatenate(covered_children))

    def iterate_batches(self) -> Iterator[FamilyBatch]:
        yield self._restored_prefix[0]
        for index in sorted(self._results):
            yield self._results[index][0]

    def collect_completed_prefix(self) -> tuple[FamilyBatch, LevelCounts]:
        """Return the result for the sets before the first job that has not returned."""
        batches, counts = [self._restored_prefix[0]], self._restored_prefix[1]
        for index in range(self._prefix_job_count):
            batches.append(self._results[index][0])
            counts = counts.add_counts(self._results[index][1])
        return concatenate_batches(batches), counts

    def _create_next_job(self) -> LevelJob | None:
        if job := next(self._jobs, None):
            self._last_ranges.append(job.ranges[-1])
        return job


def is_enumeration_complete(plan: EnumerationPlan, level_counts: Sequence[LevelCounts]) -> bool:
    """Whether the rules and bounds exclude every family beyond the levels in `level_counts`."""
    if any(group.can_reopen_after(len(level_counts)) for group in plan.groups):
        return False
    if not (level_counts and level_counts[-1].open_count):
        return True
    groups = (group for group in plan.groups if group.has_level(len(level_counts) + 1))
    return not any(
        SetIterator(group, group.compute_set_size(len(level_counts) + 1)).skip_sets(1)
        for group in groups
    )


def _split_into_ranges(
    plan: EnumerationPlan, parent_count: int, seconds: float, skip_count: int
) -> Iterator[tuple[SetRange, ...]]:
    ranges: list[SetRange] = []
    remaining_seconds, overhead_seconds = seconds, plan.parameters.level.range_overhead_seconds
    for index, group in enumerate(plan.groups):
        if not group.has_level(parent_count):
            continue
        size = group.compute_set_size(parent_count)
        scorer = plan.scorer_set.scorers[group.scorer_index]
        seconds_per_set = estimate_visit_seconds(size) + estimate_scoring_seconds(
            group, scorer, size
        )
        iterator = SetIterator(group, size)
        skip_count -= iterator.skip_sets(skip_count)
        while True:
            position = iterator.position
            requested_count = int(remaining_seconds / seconds_per_set) + 1
            if not (length := iterator.skip_sets(requested_count)):
                break
            ranges.append(SetRange(index, position, length))
            remaining_seconds -= length * seconds_per_set + overhead_seconds
            if remaining_seconds <= 0:
                yield tuple(ranges)
                ranges, remaining_seconds = [], seconds
    if ranges:
        yield tuple(ranges)
