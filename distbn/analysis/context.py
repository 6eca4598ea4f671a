"""The interface through which analyses use workers and limits."""

from collections.abc import Callable
from typing import Protocol

from distbn.model.work import Work
from distbn.results.analysis_status import AnalysisStatus


class AnalysisContext(Protocol):
    @property
    def gap(self) -> float:
        """The accepted difference between a dual bound and a score."""

    @property
    def memory(self) -> int:
        """The memory limit per worker, in bytes."""

    @property
    def should_stop(self) -> bool:
        """Whether the time limit has passed or a signal has arrived."""

    def run_work(
        self,
        work: Work,
        describe_activity: Callable[[], str],
        save_progress: Callable[[], object] | None = None,
    ) -> None:
        """Run `work` until it is finished or `should_stop`.

        `describe_activity` gives the text of progress reports. `save_progress` is called every few
        seconds, so that a killed process loses little work.
        """

    def determine_status(self, is_complete: bool, is_final: bool = True) -> AnalysisStatus:
        """An incomplete, non-final result is `interrupted`, in case the process is killed."""
