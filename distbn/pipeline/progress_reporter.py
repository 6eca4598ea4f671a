"""Conversion of a learner's state to `Progress` values for the observers."""

import math
from collections.abc import Sequence

from distbn.learning.learner import Learner
from distbn.pipeline.phase_timer import Phase, PhaseTimer
from distbn.results.progress import Progress, ProgressCallback
from distbn.runtime.pool import Pool


class ProgressReporter:
    """Calls `observers` in order."""

    def __init__(
        self,
        learner: Learner,
        pool: Pool,
        timer: PhaseTimer,
        observers: Sequence[ProgressCallback],
    ) -> None:
        self._learner, self._pool, self._timer = learner, pool, timer
        self._observers = observers
        self._parameters = learner.options.parameters.pipeline

    def report_scoring(self) -> None:
        self._learner.update_incumbent()
        if self._timer.durations.scoring >= self._parameters.min_seconds_before_scoring_bound:
            self._learner.update_global_bound()
        self._notify_observers("scoring")

    def report_search(self) -> None:
        self._notify_observers("search")

    def report_activity(self, activity: str) -> None:
        """Report the progress of an analysis, after the last search."""
        self._notify_observers("search", activity)

    def _notify_observers(self, phase: Phase, activity: str | None = None) -> None:
        learner = self._learner
        score, bound = learner.score, learner.bound
        # While the search space grows, only the global bound is sure to hold for it.
        search_space_bound = learner.search_space_bound if phase == "search" else bound
        progress = Progress(
            phase=phase,
            seconds=self._timer.total_seconds,
            scored=learner.scoring_progress,
            score=score if score > -math.inf else None,
            bound=bound if math.isfinite(bound) else None,
            search_space_bound=search_space_bound if math.isfinite(search_space_bound) else None,
            open_subproblems=learner.solver.open_count if phase == "search" else 0,
            workers=self._pool.worker_count,
            notes=learner.notes,
            activity=activity,
        )
        for observer in self._observers:
            observer(progress)
