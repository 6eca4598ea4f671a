"""The solution of one search space, with refinements of the incumbent and a global bound."""

from typing import TYPE_CHECKING

from distbn.learning.learner import Learner
from distbn.model.scope import Scope
from distbn.pipeline.checkpoint_writer import CheckpointWriter
from distbn.pipeline.context import RunContext
from distbn.pipeline.phase_runner import PhaseRunner
from distbn.pipeline.stopping import (
    DeadlineCriterion,
    SearchEndCriterion,
    StoppingCriterion,
    StopRequestCriterion,
    combine_criteria,
    compute_deadline,
)

if TYPE_CHECKING:
    from distbn.learning.unscored_search import UnscoredSearch
    from distbn.pipeline.subset_dp_phase import SubsetDpPhase


class SearchRound:
    """`should_stop` is the run's stop request. The round ends sooner if the search does."""

    def __init__(
        self,
        learner: Learner,
        runner: PhaseRunner,
        context: RunContext,
        writer: CheckpointWriter,
        should_stop: StoppingCriterion,
        subset_dp: SubsetDpPhase | None,
    ) -> None:
        self._learner, self._runner, self._context, self._writer = learner, runner, context, writer
        self._parameters = learner.options.parameters.pipeline
        self._should_stop, self._subset_dp = should_stop, subset_dp
        self._has_search_ended = SearchEndCriterion(learner, context.gap)
        self._start_seconds = context.elapsed_seconds

    def run_round(self) -> None:
        learner, enumerator = self._learner, self._learner.enumerator
        if enumerator is None or learner.covers_requested_problem:
            self._run_solver(self._should_stop)
            return
        # A run whose scores cover the request does not import these kernels.
        from distbn.learning.unscored_search import UnscoredSearch

        unscored_search = UnscoredSearch(learner, enumerator)
        time_fraction = 1 - self._parameters.closing_time_fraction
        deadline = DeadlineCriterion(self._context, compute_deadline(self._context, time_fraction))
        self._alternate_with_refinement(unscored_search, deadline)
        self._run_bound_search(unscored_search)
        if unscored_search.is_refinement_pending or not self._has_search_ended():
            self._alternate_with_refinement(unscored_search, self._should_stop)

    def _run_solver(self, criterion: StoppingCriterion) -> None:
        criterion = combine_criteria(criterion, self._has_search_ended)
        if subset_dp := self._subset_dp:
            should_pause = combine_criteria(criterion, subset_dp.is_due)
            self._runner.run_search_work(self._learner.solver, should_pause)
            if not criterion() and subset_dp.is_due():
                subset_dp.run_search()
            if criterion():
                return
        self._runner.run_search_work(self._learner.solver, criterion)

    def _alternate_with_refinement(
        self, unscored_search: UnscoredSearch, criterion: StoppingCriterion
    ) -> None:
        """On return, the incumbent is refined unless a stop request has interrupted that."""
        criterion = combine_criteria(criterion, self._should_stop)
        while True:
            self._run_solver(combine_criteria(criterion, unscored_search.is_refinement_due))
            self._run_refinement(unscored_search)
            is_refined = not unscored_search.is_refinement_pending
            if criterion() or (self._has_search_ended() and is_refined):
                return

    def _run_refinement(self, unscored_search: UnscoredSearch) -> None:
        if (refinement := unscored_search.create_refinement()) is None:
            return
        context = self._context
        min_seconds = context.elapsed_seconds + self._parameters.refinement_seconds_after_stop
        self._runner.run_search_work(refinement, StopRequestCriterion(context, min_seconds))
        # A restart discards the search space's bound, so it needs the time to regain it.
        has_time = context.remaining_seconds > context.elapsed_seconds - self._start_seconds
        if unscored_search.apply_refinement(refinement, has_time and not context.should_stop):
            self._writer.save_scored_input()
        self._runner.report_search()

    def _run_bound_search(self, unscored_search: UnscoredSearch) -> None:
        learner = self._learner
        if self._should_stop() or (search := unscored_search.create_bound_search()) is None:
            return

        def adopt_bound_and_check_stop() -> bool:
            unscored_search.apply_bound_search(search)
            return self._should_stop() or learner.is_within_gap(
                self._context.gap, Scope.REQUESTED_PROBLEM
            )

        if not search.is_finished:
            self._runner.run_search_work(search, adopt_bound_and_check_stop)
        unscored_search.apply_bound_search(search)
        learner.add_statistics(search.statistics)
        self._runner.report_search()
