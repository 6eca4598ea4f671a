"""Division of a run's time among rounds of scoring and search."""

import math
from typing import TYPE_CHECKING

from distbn.learning.learner import Learner
from distbn.model.scope import Scope
from distbn.pipeline.checkpoint_writer import CheckpointWriter
from distbn.pipeline.context import RunContext
from distbn.pipeline.phase_runner import PhaseRunner
from distbn.pipeline.search_round import SearchRound
from distbn.pipeline.stopping import (
    DeadlineCriterion,
    PreviewCriterion,
    SearchEndCriterion,
    StopRequestCriterion,
    combine_criteria,
    compute_deadline,
)

if TYPE_CHECKING:
    from distbn.enumeration.enumerator import FamilyEnumerator
    from distbn.pipeline.subset_dp_phase import SubsetDpPhase


class PhaseScheduler:
    """A round scores and then searches. Another follows if the search ends without a global proof,
    and either the planned scoring is unfinished or the options ask for a wider search space.

    On a continuous table, the subset DP may interrupt or follow a round.
    """

    def __init__(
        self, learner: Learner, runner: PhaseRunner, context: RunContext, writer: CheckpointWriter
    ) -> None:
        self._learner, self._runner, self._context, self._writer = learner, runner, context, writer
        self._parameters = learner.options.parameters.pipeline
        self._is_stop_requested = StopRequestCriterion(context)
        self._subset_dp = self._create_subset_dp_phase()

    def run_phases(self) -> None:
        """Run until the search ends or a limit is reached. The learner then has a solver."""
        learner, enumerator = self._learner, self._learner.enumerator
        is_scored = learner.has_solver and (
            not learner.scored_input.is_truncated or self._has_subset_dp_proof
        )
        if enumerator and not is_scored:
            self._run_scoring(enumerator)
            self._run_search_round(follows_scoring=True)
        else:
            self._run_search_round(follows_scoring=False)
        while enumerator and self._prepare_next_round(enumerator):
            self._run_scoring(enumerator)
            self._run_search_round(follows_scoring=True)
        if self._subset_dp:
            self._subset_dp.run_after_round(is_last_round=True)
        learner.validate_feasibility()

    def update_solver(self) -> None:
        """Start a solver on the families scored so far, unless the current one covers as much."""
        learner = self._learner
        scored_input = learner.collect_scores()
        if not scored_input.covers_problem(learner.options.requested_max_parents):
            learner.update_global_bound()
            self._writer.save_scoring()
        if learner.is_widened_by(scored_input):
            self._runner.enter_search_phase()
            learner.start_solver(scored_input)
            self._writer.save_scored_input()

    def _create_subset_dp_phase(self) -> SubsetDpPhase | None:
        """Only a continuous table in the class of all DAGs imports the phase."""
        learner = self._learner
        if learner.enumerator is None or learner.options.graph_class.name != "dag":
            return None
        traits = learner.enumerator.scorer_set.traits
        is_continuous = traits.is_continuous[~traits.is_constant]
        max_count = learner.options.parameters.subset_dp.max_variable_count
        if not (0 < len(is_continuous) <= max_count and is_continuous.all()):
            return None
        from distbn.pipeline.subset_dp_phase import SubsetDpPhase

        return SubsetDpPhase(learner, self._runner, self._context, self._writer, self._should_widen)

    @property
    def _has_subset_dp_proof(self) -> bool:
        return self._subset_dp is not None and self._subset_dp.has_proof

    def _prepare_next_round(self, enumerator: FamilyEnumerator) -> bool:
        learner, context = self._learner, self._context
        has_time = context.remaining_seconds >= self._parameters.min_round_seconds
        is_done = learner.is_proved or learner.is_within_gap(context.gap, Scope.REQUESTED_PROBLEM)
        if is_done or context.should_stop or not has_time or learner.is_out_of_memory:
            return False
        if not (learner.scored_input.is_truncated or self._should_widen):
            return False
        max_seconds = self._parameters.scoring_time_fraction * context.remaining_seconds
        return not enumerator.is_finished or enumerator.widen_search_space(max_seconds)

    @property
    def _should_widen(self) -> bool:
        """With `auto`, the time after the first proof goes to the analyses, if there are any."""
        options = self._learner.options
        can_use_time_limit = (
            self._context.time_limit < math.inf and not options.analyses.has_analyses
        )
        return options.max_parents == "none" or (
            options.max_parents == "auto" and can_use_time_limit
        )

    def _run_search_round(self, follows_scoring: bool) -> None:
        context, min_seconds = self._context, 0.0
        if follows_scoring and context.signal_number:
            min_seconds = context.elapsed_seconds + self._parameters.search_seconds_after_signal
        should_stop = StopRequestCriterion(context, min(min_seconds, context.time_limit))
        SearchRound(
            self._learner, self._runner, context, self._writer, should_stop, self._subset_dp
        ).run_round()
        if self._subset_dp:
            self._subset_dp.run_after_round(is_last_round=False)

    def _run_scoring(self, enumerator: FamilyEnumerator) -> None:
        """Score for a fraction of the time. Long scoring pauses for searches that preview a DAG."""
        context, parameters = self._context, self._parameters
        deadline_seconds = compute_deadline(context, parameters.scoring_time_fraction)
        has_round_ended = combine_criteria(
            self._is_stop_requested, DeadlineCriterion(context, deadline_seconds)
        )
        interval_seconds = parameters.first_preview_interval_seconds
        while True:
            preview_seconds = context.elapsed_seconds + interval_seconds
            criterion = has_round_ended
            if preview_seconds + interval_seconds < deadline_seconds:
                is_due = DeadlineCriterion(context, preview_seconds)
                preview = PreviewCriterion(self._learner, is_due, parameters.max_preview_progress)
                criterion = combine_criteria(has_round_ended, preview)
            if self._subset_dp:
                criterion = combine_criteria(criterion, self._subset_dp.is_due)
            self._runner.run_scoring_work(enumerator, criterion)
            enumerator.clear_caches()
            self.update_solver()
            if enumerator.is_finished or has_round_ended():
                return
            if self._subset_dp and self._subset_dp.is_due():
                self._subset_dp.run_search()
                if self._learner.is_proved or has_round_ended():
                    return
            self._run_preview_search()
            interval_seconds *= parameters.preview_interval_growth

    def _run_preview_search(self) -> None:
        context = self._context
        criterion = combine_criteria(
            DeadlineCriterion(context, context.elapsed_seconds + self._parameters.preview_seconds),
            self._is_stop_requested,
            SearchEndCriterion(self._learner, context.gap),
        )
        self._runner.run_search_work(self._learner.solver, criterion)
