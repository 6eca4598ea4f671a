"""The `Work` that scores and prunes the parent sets of a data set."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from distbn.enumeration.checkpoint import EnumerationCheckpoint
from distbn.enumeration.cost_model import CostModel
from distbn.enumeration.count_replication import ReplicationLog
from distbn.enumeration.dual_bound import EnumerationBound
from distbn.enumeration.greedy.order_search import OrderSearchStage
from distbn.enumeration.greedy.parent_pools import ParentPoolStage
from distbn.enumeration.lattice.lattice import LevelCounts
from distbn.enumeration.level import LevelJob, LevelStage, is_enumeration_complete
from distbn.enumeration.plan import EnumerationPlan
from distbn.enumeration.stage import EnumerationStage, ScoringTask, ScoringTaskResult
from distbn.enumeration.widening import Widening, plan_widening
from distbn.model.dataset import Dataset
from distbn.model.families import ParentSets, build_families
from distbn.model.family_batch import FamilyBatch, build_batch, concatenate_batches
from distbn.model.local_scores import Coverage, LocalScores
from distbn.model.parent_rules import ParentRules
from distbn.model.solution import Solution
from distbn.model.statistics import Statistics
from distbn.options.parameters.enumeration import EnumerationParameters
from distbn.options.score_spec import ScoreSpec
from distbn.scores.factory import create_scorers
from distbn.scores.scorer_set import ScorerSet

# Levels and pools are numbered from 1, and the order search of widening n is -1 - n.
_REPLAY_STAGE = 0
_DEGENERATE_NOTE = (
    "Some parent sets fit a continuous column exactly, in all rows or in one configuration of "
    "categorical parents. Their score would be infinite, so they are left out."
)
_MEMORY_NOTE = (
    "Scoring stopped because the kept parent sets exceeded the memory limit. Raise --memory, or "
    "lower --max-parents."
)
_DURATION_NOTE = (
    "Scoring stopped because the next size of parent sets would take over a month of one core. "
    "Set --time-limit to search further for larger sets, or exclude columns with --ignore."
)


class FamilyEnumerator:
    """Covers parent sets one level (size) at a time and then, for `auto`, adds larger ones.

    The order search finds the first of the larger sets. It runs concurrently with the levels, at a
    higher priority, so that a truncated run has them too. The result does not depend on the number
    of workers, or on the order in which tasks return.

    `max_parents` is what to enumerate at first. `requested_max_parents` is the user's limit, to
    which `bound` refers and which no widening exceeds. `memory` is in bytes. `levels_only` omits
    the order search, and accepts an integer `max_parents` whatever its estimated cost.
    """

    phase: Literal["scoring"] = "scoring"

    def __init__(
        self,
        dataset: Dataset,
        spec: ScoreSpec,
        rules: ParentRules,
        max_parents: int | Literal["auto"],
        memory: int | None,
        parameters: EnumerationParameters,
        requested_max_parents: int | None,
        *,
        levels_only: bool = False,
    ) -> None:
        scorer_set = create_scorers(dataset, spec, parameters.scorers)
        memory_bytes = memory or parameters.limits.default_memory_bytes
        self.shared = plan = EnumerationPlan(scorer_set, rules, dataset, memory_bytes, parameters)
        self._score_label = spec.label
        self._notes = dataset.notes
        self._cost_model = CostModel(plan)
        resolve = plan.clamp_max_parents if levels_only else self._cost_model.resolve_max_parents
        # None while the budget of `auto` decides.
        self._last_level = None if max_parents == "auto" else resolve(max_parents)
        self._requested_max_parents = requested_max_parents
        required_families = list(enumerate(plan.required))
        self._batches = [
            build_batch(required_families, scorer_set.compute_finite_scores(required_families))
        ]
        self.bound = EnumerationBound(plan, requested_max_parents)
        self.bound.add_families(self._batches[0])
        self._level_counts: list[LevelCounts] = []
        # The sets beyond the levels that finished stages have found.
        self._larger_sets = concatenate_batches([])
        self._stage: LevelStage | ParentPoolStage | None = None
        self._incumbent: Solution | None = None
        self._order_search = None if levels_only else self._create_first_order_search()
        self._widening: Widening | None = None
        # A level that exceeded the memory limit during a widening.
        self._oversized_level: int | None = None
        self._replication_log = ReplicationLog(parameters.level.sets_per_replay_task)
        # The completed prefix of the next level, from `import_state` until that level starts.
        self._restored_prefix = (concatenate_batches([]), LevelCounts())
        self._stage_number, self._progress, self._scored_set_count = 0, 0.0, 0
        self.is_finished = self.is_out_of_memory = self._is_level_too_long = False
        # False once the scoring that `max_parents` asks for is complete.
        self._is_truncated = True
        self._start_next_stage()
        self._advance_stages()

    @property
    def incumbent(self) -> Solution | None:
        """The order search's best DAG. `build_local_scores` has its families, or better subsets."""
        return self._order_search.incumbent if self._order_search else self._incumbent

    @property
    def progress(self) -> float:
        """The completed fraction of the estimated work. It decreases only when widening starts."""
        self._progress = max(self._progress, self._estimate_progress())
        return self._progress

    @property
    def limit_notes(self) -> list[str]:
        """Why no further level can be covered, if a limit is the cause."""
        return [_MEMORY_NOTE] * self.is_out_of_memory + [_DURATION_NOTE] * self._is_level_too_long

    @property
    def scorer_set(self) -> ScorerSet:
        """The driver's scorers, for families outside the enumeration."""
        return self.shared.scorer_set

    @property
    def statistics(self) -> Statistics:
        """The sets that accepted tasks scored, and the families of levels and finished stages.

        A set counts each time that it is scored. `import_state` restores only the kept families.
        """
        batches = [*self._list_level_batches(), self._larger_sets]
        kept_count = sum(batch.family_count for batch in batches)
        return Statistics(scored_set_count=self._scored_set_count, kept_set_count=kept_count)

    @property
    def required_solution(self) -> tuple[ParentSets, float]:
        """The graph that has only the required arcs, and its score."""
        required = tuple(self.shared.required)
        return required, math.fsum(self._batches[0].scores[: len(required)].tolist())

    def widen_search_space(self, max_seconds: float) -> bool:
        """Make a finished enumerator cover one more level, and search further for larger sets.

        The level is omitted if it is far beyond `max_seconds` of one core, or the memory limit.
        Return False if nothing can be widened. With an infinite `max_seconds`, that includes an
        omitted level; one beyond the memory limit sets `is_out_of_memory`.
        """
        assert self.is_finished
        if self.is_out_of_memory or self._covers_requested_problem():
            return False
        level, cost_model = len(self._level_counts) + 1, self._cost_model
        fits_memory = level != self._oversized_level and cost_model.is_level_within_memory(level)
        number = self._widening.number + 1 if self._widening else 1
        arguments = (self._level_counts, max_seconds, fits_memory, cost_model)
        widening = plan_widening(number, *arguments, self.shared.parameters)
        if math.isinf(max_seconds) and widening.last_level < level:
            self.is_out_of_memory, self._is_level_too_long = not fits_memory, fits_memory
            return False
        self._start_widening(widening)
        return True

    def clear_caches(self) -> None:
        """Call this when the workers switch to another `Work`, which discards their caches."""
        self.shared.store.clear()
        self._replication_log.reset_offsets()

    def lease_task(self, worker_id: int) -> ScoringTask | None:
        for number, stage in self._active_stages.items():
            if stage.has_job:
                if isinstance(stage, LevelStage) and (
                    job := self._replication_log.create_replay_job(worker_id)
                ):
                    return ScoringTask(_REPLAY_STAGE, 0, job, worker_id)
                return ScoringTask(number, *stage.lease_job(), worker_id)
        return None

    def accept_result(self, task: ScoringTask, result: ScoringTaskResult | None) -> None:
        if result is None:
            self.release_task(task)
            return
        self._scored_set_count += result.scored_set_count
        if stage := self._active_stages.get(task.stage_number):
            if isinstance(task.job, LevelJob):
                self._replication_log.append_values(task.job, result.value.values, task.worker_id)
            stage.accept_result(task.job_index, result.value)
            self._advance_stages()

    def release_task(self, task: ScoringTask) -> None:
        if stage := self._active_stages.get(task.stage_number):
            stage.release_job(task.job_index)

    def build_local_scores(
        self, select: Callable[[FamilyBatch], FamilyBatch] = lambda batch: batch
    ) -> LocalScores:
        """Return the families so far, which include each variable with its required parents."""
        variables, covered_size = self.scorer_set.variables, len(self._level_counts)
        larger_sets = self._collect_larger_sets()
        if isinstance(self._stage, LevelStage) and larger_sets.family_count:
            partial_level = concatenate_batches(self._stage.iterate_batches())
            larger_sets = larger_sets.exclude_families(partial_level)
        batch = concatenate_batches([*self._list_level_batches(), larger_sets])
        coverage = Coverage(None)
        if not is_enumeration_complete(self.shared, self._level_counts):
            larger_count = int((batch.sizes > covered_size).sum())
            coverage = Coverage(covered_size, larger_count, self._is_truncated)
        has_degenerate = any(counts.degenerate_count for counts in self._level_counts)
        notes = (*self._notes, *[_DEGENERATE_NOTE] * has_degenerate, *self.limit_notes)
        families = build_families(len(variables), *select(batch))
        return LocalScores(variables, families, self._score_label, coverage, notes)

    def export_state(self) -> dict[str, NDArray[Any]]:
        """Return the completed work, and the state of the order search or the parent pools."""
        parent_pools = self._stage if isinstance(self._stage, ParentPoolStage) else None
        has_larger_sets = parent_pools is not None or not self._is_truncated
        larger_sets = [self._collect_larger_sets()] if has_larger_sets else []
        prefix = (
            self._stage.collect_completed_prefix()
            if isinstance(self._stage, LevelStage)
            else self._restored_prefix
        )
        return EnumerationCheckpoint(
            families=concatenate_batches([*self._batches, *larger_sets]),
            level_counts=self._level_counts,
            completed_prefix=prefix,
            order_digest=self.shared.compute_order_digest(),
            is_finished=self.is_finished and not self._is_truncated,
            widening=self._widening,
            incumbent=self.incumbent if has_larger_sets else None,
            order_search=self._order_search,
            parent_pools=parent_pools,
        ).encode_arrays()

    def import_state(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """Resume from the state of an equal request. Raise `ValueError` if it is corrupt."""
        variable_count = len(self.shared.required)
        checkpoint = EnumerationCheckpoint.decode_arrays(arrays, variable_count, self.shared)
        families, self._level_counts = checkpoint.families, checkpoint.level_counts
        is_larger = families.sizes > len(self._level_counts)
        is_larger[:variable_count] = False
        self._batches = [families.select_families(~is_larger)]
        self._larger_sets = families.select_families(is_larger)
        self._incumbent, self._widening = checkpoint.incumbent, checkpoint.widening
        self.bound.add_families(
            concatenate_batches([*self._batches, checkpoint.completed_prefix[0]])
        )
        self._stage = None
        if checkpoint.is_finished:
            self._order_search = None
            self._mark_finished()
            return
        if checkpoint.order_digest == self.shared.compute_order_digest():
            self._restored_prefix = checkpoint.completed_prefix
        if checkpoint.parent_pools:
            self._order_search, self._is_truncated = None, checkpoint.widening is None
            self.bound.mark_covered(len(self._level_counts))
            self._enter_stage(checkpoint.parent_pools)
        elif checkpoint.widening:
            self._start_widening(checkpoint.widening, checkpoint.order_search)
        else:
            self._order_search = checkpoint.order_search or self._order_search
            self._start_next_stage()
        self._advance_stages()

    @property
    def _active_stages(self) -> dict[int, EnumerationStage]:
        """The stages that can issue jobs, by number, in order of priority."""
        search_number = -1 - (self._widening.number if self._widening else 0)
        stages = {search_number: self._order_search, self._stage_number: self._stage}
        if self.incumbent and not self._level_counts:
            # Single parents cost no more than the first network did, and a descent can be long.
            stages = dict(reversed(stages.items()))
        return {number: stage for number, stage in stages.items() if stage}

    def _covers_requested_problem(self) -> bool:
        limit = self._requested_max_parents
        is_at_limit = limit is not None and len(self._level_counts) >= limit
        return is_at_limit or is_enumeration_complete(self.shared, self._level_counts)

    def _list_level_batches(self) -> list[FamilyBatch]:
        partial_level = self._stage.iterate_batches() if isinstance(self._stage, LevelStage) else ()
        return [*self._batches, *partial_level]

    def _collect_larger_sets(self) -> FamilyBatch:
        """Return the distinct families beyond the complete levels, except a partial level's."""
        batches = [self._order_search.collect_families()] if self._order_search else []
        if isinstance(self._stage, ParentPoolStage):
            batches.append(concatenate_batches(self._stage.iterate_batches()))
        batch = self._larger_sets
        for added in batches:
            batch = concatenate_batches([batch, added.exclude_families(batch)])
        return batch.select_families(batch.sizes > len(self._level_counts))

    def _commit_larger_sets(self) -> None:
        """Keep the sets of the running stages or, beyond the memory limit, only the incumbent's."""
        plan, batch, incumbent = self.shared, self._collect_larger_sets(), self.incumbent
        max_bytes = plan.parameters.widening.larger_set_memory_fraction * plan.memory_bytes
        if self._widening and incumbent and batch.peak_bytes > max_bytes:
            selected = build_batch([*enumerate(incumbent.parents)], np.zeros(len(plan.required)))
            retained = concatenate_batches([self._larger_sets, selected])
            batch = batch.exclude_families(batch.exclude_families(retained))
        self._larger_sets, self._incumbent, self._order_search = batch, incumbent, None

    def _create_first_order_search(self) -> OrderSearchStage | None:
        """Return None if the levels are expected to be short and to cover all that is planned."""
        plan, parameters = self.shared, self.shared.parameters.order_search
        if self._last_level is None:
            long_seconds = plan.parameters.limits.long_level_seconds
            last_level = self._requested_max_parents or len(plan.required)
            is_long = (
                self._cost_model.estimate_total_seconds(last_level, long_seconds) > long_seconds
            )
            return self._create_order_search() if is_long else None
        level_seconds = self._cost_model.estimate_total_seconds(self._last_level, math.inf)
        if level_seconds <= parameters.min_level_seconds:
            return None
        seconds = parameters.level_time_fraction * level_seconds
        stage = OrderSearchStage(
            plan, self._last_level, min(seconds, parameters.max_descent_seconds)
        )
        stage.schedule_chains(min(seconds, parameters.total_seconds), covered_size=0)
        return stage

    def _create_order_search(self) -> OrderSearchStage:
        seconds = self.shared.parameters.order_search.max_descent_seconds
        return OrderSearchStage(self.shared, self._requested_max_parents, seconds, self._incumbent)

    def _start_widening(
        self, widening: Widening, order_search: OrderSearchStage | None = None
    ) -> None:
        self._widening, self._last_level, self._progress = widening, widening.last_level, 0.0
        self.is_finished = self._is_truncated = False
        self._order_search = order_search or self._create_order_search()
        seconds = widening.effort_factor * self.shared.parameters.order_search.total_seconds
        self._order_search.schedule_chains(seconds, len(self._level_counts), widening.number)
        self._start_next_stage()
        self._advance_stages()

    def _enter_stage(self, stage: LevelStage | ParentPoolStage | None) -> None:
        """If `stage` is None, only the order search continues."""
        self._stage = stage
        self._stage_number += 1
        self._replication_log.commit_level()
        if not isinstance(stage, LevelStage):
            self._replication_log = ReplicationLog(
                self.shared.parameters.level.sets_per_replay_task
            )
            self.shared.store.clear()

    def _mark_finished(self) -> None:
        self._commit_larger_sets()
        self._enter_stage(None)
        self.is_finished, self._is_truncated = True, self.is_out_of_memory
        self.bound.mark_covered(len(self._level_counts))
        if is_enumeration_complete(self.shared, self._level_counts):
            self._larger_sets = concatenate_batches([])
            self.bound.mark_covered(len(self.shared.required))

    def _start_next_stage(self, is_over_family_limit: bool = False) -> None:
        """Start the next level or, if it is not to be covered, the stage after the levels."""
        level_counts, cost_model = self._level_counts, self._cost_model
        self.bound.mark_covered(len(level_counts))
        has_next_level = self._last_level is None or len(level_counts) < self._last_level
        if self._covers_requested_problem() or not (has_next_level or self._widening):
            self._mark_finished()
            return
        if self._last_level is None:
            has_next_level = not is_over_family_limit and cost_model.is_next_level_within_limit(
                level_counts
            )
            if not has_next_level or cost_model.is_next_level_long(level_counts):
                self._order_search = self._order_search or self._create_order_search()
                seconds = self.shared.parameters.order_search.total_seconds
                self._order_search.schedule_chains(seconds, len(level_counts))
        self._enter_stage(self._create_level(len(level_counts) + 1) if has_next_level else None)

    def _create_level(self, parent_count: int) -> LevelStage:
        cost_model = self._cost_model
        if self._last_level is None:
            expects_next = cost_model.can_reach_level(parent_count + 1)
        else:
            expects_next = parent_count < self._last_level
        expects_next = (
            expects_next and cost_model.estimate_level_cost(parent_count + 1).set_count > 0
        )
        prefix = self._restored_prefix
        self._restored_prefix = (concatenate_batches([]), LevelCounts())
        cost = cost_model.estimate_level_cost(parent_count)
        return LevelStage(self.shared, parent_count, cost, expects_next, prefix, self.bound)

    def _start_parent_pools(self, order_search: OrderSearchStage) -> None:
        self._commit_larger_sets()
        last_counts = self._level_counts[-1] if self._level_counts else LevelCounts()
        stage = ParentPoolStage(
            self.shared,
            order_search.list_dags(),
            covered_size=len(self._level_counts),
            max_parents=self._requested_max_parents,
            recent_count=last_counts.kept_count + self._larger_sets.family_count,
            effort_factor=self._widening.effort_factor if self._widening else 1.0,
        )
        self._enter_stage(stage)

    def _advance_stages(self) -> None:
        """Advance until a stage has unfinished jobs or the enumeration is finished."""
        while not self.is_finished:
            stage = self._stage
            if stage is None:
                if self._order_search and not self._order_search.is_finished:
                    return
                if self._order_search and not self.is_out_of_memory:
                    self._start_parent_pools(self._order_search)
                else:
                    self._mark_finished()
            elif isinstance(stage, LevelStage) and self._discard_oversized_level(stage):
                continue
            elif not stage.is_finished:
                return
            elif isinstance(stage, LevelStage):
                self._batches.append(concatenate_batches(stage.iterate_batches()))
                self._level_counts.append(stage.counts)
                self._start_next_stage()
            else:
                self._mark_finished()

    def _discard_oversized_level(self, level: LevelStage) -> bool:
        """Discard a level that keeps too many families; a partial level would depend on timing."""
        kept_count = sum(counts.kept_count for counts in (*self._level_counts, level.counts))
        peak_bytes = level.peak_bytes + sum(batch.peak_bytes for batch in self._batches)
        max_families = self.shared.parameters.limits.max_auto_families
        if self._last_level is None and self._level_counts and kept_count > max_families:
            self._start_next_stage(is_over_family_limit=True)
        elif peak_bytes > self.shared.memory_bytes:
            self._oversized_level, self.is_out_of_memory = level.parent_count, not self._widening
            self._enter_stage(None)
        return self._stage is not level

    def _estimate_progress(self) -> float:
        stage = self._stage
        if self.is_finished:
            return 1.0
        if isinstance(stage, ParentPoolStage):
            return 0.75 + stage.progress / 4
        search_progress = self._order_search.progress if self._order_search else 0.0
        if stage is None:
            return 0.75 * search_progress
        if self._widening:
            return 0.75 * stage.progress
        level_progress = self._cost_model.estimate_progress(
            self._level_counts, stage.progress, self._last_level
        )
        return level_progress if self._last_level else 0.35 * search_progress + 0.4 * level_progress
