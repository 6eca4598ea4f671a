"""The `AnalysisContext` of one invocation."""

from collections.abc import Callable

from distbn.model.work import Work
from distbn.pipeline.context import RunContext
from distbn.results.analysis_status import AnalysisStatus
from distbn.runtime.pool import Pool

_SAVE_INTERVAL_SECONDS = 2.0


class PoolAnalysisContext:
    """Runs analyses on `pool`, within the limits of `context`."""

    def __init__(
        self, context: RunContext, pool: Pool, report_activity: Callable[[str], None]
    ) -> None:
        self.gap, self.memory = context.gap, context.memory
        self._context, self._pool, self._report_activity = context, pool, report_activity

    @property
    def should_stop(self) -> bool:
        return self._context.should_stop

    def run_work(
        self,
        work: Work,
        describe_activity: Callable[[], str],
        save_progress: Callable[[], object] | None = None,
    ) -> None:
        last_save_seconds = self._context.elapsed_seconds

        def poll_context() -> bool:
            nonlocal last_save_seconds
            self._report_activity(describe_activity())
            seconds_since_save = self._context.elapsed_seconds - last_save_seconds
            if save_progress and seconds_since_save >= _SAVE_INTERVAL_SECONDS:
                save_progress()
                last_save_seconds = self._context.elapsed_seconds
            return self.should_stop

        self._pool.run_work(work, poll_context)

    def determine_status(self, is_complete: bool, is_final: bool = True) -> AnalysisStatus:
        if is_complete:
            return "complete"
        if self._context.signal_number or not is_final:
            return "interrupted"
        return "time_limit" if self.should_stop else "memory_limit"
