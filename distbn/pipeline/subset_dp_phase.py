"""The subset DP within a run: it interrupts scoring or search, or follows a round."""

from distbn.learning.learner import Learner
from distbn.learning.subset_dp_schedule import SubsetDpSchedule
from distbn.model.scope import Scope
from distbn.pipeline.checkpoint_writer import CheckpointWriter
from distbn.pipeline.context import RunContext
from distbn.pipeline.phase_runner import PhaseRunner
from distbn.pipeline.stopping import StopRequestCriterion


class SubsetDpPhase:
    """The learner must have an enumerator, and a solver by the time that the DP runs."""

    def __init__(
        self,
        learner: Learner,
        runner: PhaseRunner,
        context: RunContext,
        writer: CheckpointWriter,
        should_widen: bool,
    ) -> None:
        self._learner, self._runner, self._context, self._writer = learner, runner, context, writer
        assert learner.enumerator
        exceeds_auto_budget = should_widen or learner.options.requested_max_parents is not None
        self._schedule = SubsetDpSchedule(
            learner, learner.enumerator, context.time_limit, exceeds_auto_budget
        )
        # Analyses need the families and the cuts of a complete first round.
        self._can_interrupt = not learner.options.analyses.has_analyses

    @property
    def has_proof(self) -> bool:
        return self._schedule.has_bound and self._learner.is_proved

    def is_due(self) -> bool:
        """The criterion on which scoring or search pauses for `run_search`."""
        return (
            self._can_interrupt
            and self._schedule.is_due(self._context.remaining_seconds)
            and self._is_gap_open
        )

    def run_after_round(self, is_last_round: bool) -> None:
        self._can_interrupt, schedule = True, self._schedule
        can_run = self._is_gap_open and schedule.can_run(self._context.remaining_seconds)
        if can_run and (is_last_round or schedule.is_within_auto_budget):
            self.run_search()

    def run_search(self) -> None:
        search = self._schedule.create_search()
        self._writer.save_search()
        self._runner.report_search()
        self._runner.run_activity_work(
            search,
            StopRequestCriterion(self._context),
            lambda: f"checking all parent sets {search.progress:.0%}",
        )
        has_new_families = self._schedule.apply_search(search)
        if has_new_families:
            self._writer.save_scored_input()
        self._writer.save_search()
        self._runner.report_search()

    @property
    def _is_gap_open(self) -> bool:
        """Whether the run still needs a lower global bound."""
        is_reached = self._learner.is_within_gap(self._context.gap, Scope.REQUESTED_PROBLEM)
        return not (is_reached or self._context.should_stop)
