"""Runs a work on the pool, with its time charged to a phase and its progress reported."""

from collections.abc import Callable

from distbn.model.work import Work
from distbn.pipeline.phase_timer import PhaseTimer
from distbn.pipeline.progress_reporter import ProgressReporter
from distbn.pipeline.stopping import StoppingCriterion
from distbn.runtime.pool import Pool


class PhaseRunner:
    def __init__(self, pool: Pool, timer: PhaseTimer, reporter: ProgressReporter) -> None:
        self._pool, self._timer, self._reporter = pool, timer, reporter

    def run_scoring_work(self, work: Work, criterion: StoppingCriterion) -> None:
        self._timer.enter_phase("scoring")
        self._run_work(work, criterion, self._reporter.report_scoring)

    def run_search_work(self, work: Work, criterion: StoppingCriterion) -> None:
        self.enter_search_phase()
        self._run_work(work, criterion, self.report_search)
        self.report_search()

    def run_activity_work(
        self, work: Work, criterion: StoppingCriterion, describe_activity: Callable[[], str]
    ) -> None:
        """Run a search work that changes no bound until it ends, and report its description."""
        self.enter_search_phase()
        self._run_work(work, criterion, lambda: self._reporter.report_activity(describe_activity()))

    def enter_search_phase(self) -> None:
        self._timer.enter_phase("search")

    def report_search(self) -> None:
        self._reporter.report_search()

    def _run_work(
        self, work: Work, criterion: StoppingCriterion, report_progress: Callable[[], None]
    ) -> None:
        def poll_observers_and_criterion() -> bool:
            report_progress()
            return criterion()

        self._pool.run_work(work, poll_observers_and_criterion)
