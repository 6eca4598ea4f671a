"""Observers of a run's progress: the user's callback and the progress log."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from distbn.errors import DistbnError
from distbn.pipeline.phase_timer import PhaseTimer
from distbn.results.progress import Progress, ProgressCallback
from distbn.storage.run_directory import RunDirectory

_HEARTBEAT_SECONDS = 0.2
_SCORING_PROGRESS_INTERVAL_SECONDS = 1.0
_INITIAL_PROGRESS = Progress("reading", -math.inf)


class WriteErrorRecorder:
    """A failed write of the log or the checkpoint does not end a run, but becomes a note."""

    def __init__(self) -> None:
        self.first_message: str | None = None

    @contextmanager
    def record_errors(self) -> Iterator[None]:
        try:
            yield
        except (DistbnError, OSError) as error:
            self.first_message = self.first_message or str(error)


class ThrottledCallback:
    """Calls `callback` for each change of the phase, score or bound, and otherwise periodically."""

    def __init__(self, callback: ProgressCallback) -> None:
        self._callback = callback
        self._previous = _INITIAL_PROGRESS

    def __call__(self, progress: Progress) -> None:
        previous = self._previous
        is_due = progress.seconds - previous.seconds >= _HEARTBEAT_SECONDS
        if is_due or progress.has_changed_since(previous) or progress.phase != previous.phase:
            self._previous = progress
            self._callback(progress)


class ProgressLogger:
    """Logs each change of the score or bound, and periodically writes the scoring progress."""

    def __init__(
        self, directory: RunDirectory, timer: PhaseTimer, write_errors: WriteErrorRecorder
    ) -> None:
        self._directory, self._write_errors = directory, write_errors
        self._previous = _INITIAL_PROGRESS
        self._due_seconds = timer.total_seconds + _SCORING_PROGRESS_INTERVAL_SECONDS

    def __call__(self, progress: Progress) -> None:
        if progress.has_score_and_bound and progress.has_changed_since(self._previous):
            with self._write_errors.record_errors():
                self._directory.append_progress(progress)
        is_due = progress.phase == "scoring" and progress.seconds >= self._due_seconds
        if is_due or (progress.phase == "search" and self._previous.phase == "scoring"):
            self._due_seconds = progress.seconds + _SCORING_PROGRESS_INTERVAL_SECONDS
            with self._write_errors.record_errors():
                self._directory.write_scoring_progress(progress)
        self._previous = progress
