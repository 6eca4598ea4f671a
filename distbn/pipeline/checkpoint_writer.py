"""Periodic and explicit checkpoints of a learner."""

import math
from collections.abc import Callable

from distbn.learning.learner import Learner
from distbn.pipeline.observers import WriteErrorRecorder
from distbn.pipeline.phase_timer import PhaseTimer
from distbn.results.progress import Progress
from distbn.storage.checkpoint import Checkpoint


class CheckpointWriter:
    """Exports and writes nothing if `checkpoint` is None."""

    def __init__(
        self,
        checkpoint: Checkpoint | None,
        learner: Learner,
        timer: PhaseTimer,
        write_errors: WriteErrorRecorder,
    ) -> None:
        self._checkpoint, self._learner = checkpoint, learner
        self._timer, self._write_errors = timer, write_errors
        self._parameters = learner.options.parameters.pipeline
        self._due_seconds = timer.total_seconds + self._parameters.min_checkpoint_interval_seconds

    def save_if_due(self, progress: Progress) -> None:
        """The observer that saves the work of the current phase. An analysis changes neither."""
        start_seconds = self._timer.total_seconds
        if start_seconds < self._due_seconds or progress.activity is not None:
            return
        if progress.phase == "scoring":
            self.save_scoring()
        else:
            self.save_search()
        write_seconds = self._timer.total_seconds - start_seconds
        self._due_seconds = start_seconds + max(
            self._parameters.min_checkpoint_interval_seconds,
            write_seconds / self._parameters.max_checkpoint_time_fraction,
        )

    def save_scoring(self) -> None:
        enumerator, timer = self._learner.enumerator, self._timer
        assert enumerator
        self._save_bounds()
        self._write_file(
            lambda checkpoint: checkpoint.save_scoring(enumerator.export_state(), timer.durations)
        )

    def save_scored_input(self) -> None:
        scored_input, durations = self._learner.scored_input, self._timer.durations
        self._write_file(lambda checkpoint: checkpoint.save_scored_input(scored_input, durations))
        if self._learner.covers_requested_problem:
            self._write_file(Checkpoint.delete_scoring)

    def save_search(self) -> None:
        solver, timer = self._learner.solver, self._timer
        self._save_bounds()
        self._write_file(
            lambda checkpoint: checkpoint.save_search(solver.export_state(), timer.durations)
        )

    def save_certificate(self) -> None:
        self._write_file(
            lambda checkpoint: checkpoint.save_certificate(self._learner.export_certificate())
        )

    def _save_bounds(self) -> None:
        """The state of a solver that has started with no outside bounds is complete by itself."""
        tracker, durations = self._learner.tracker, self._timer.durations
        incumbent, bound = tracker.incumbent, tracker.global_bound
        if tracker.external_incumbent is not None or bound.value < math.inf:
            self._write_file(lambda checkpoint: checkpoint.save_bounds(incumbent, bound, durations))

    def _write_file(self, write: Callable[[Checkpoint], None]) -> None:
        if self._checkpoint:
            with self._write_errors.record_errors():
                write(self._checkpoint)
