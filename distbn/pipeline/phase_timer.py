"""Wall-clock time per phase of a run."""

from typing import Literal

from distbn.pipeline.context import RunContext
from distbn.results.result import PhaseDurations

type Phase = Literal["scoring", "search"]


class PhaseTimer:
    """Adds the time of this invocation to `previous`, the durations of the previous ones."""

    def __init__(self, context: RunContext, previous: PhaseDurations) -> None:
        self._context = context
        self._previous_total_seconds = previous.total
        self._phase_seconds = {"scoring": previous.scoring, "search": previous.search}
        self._phase: Phase | None = None
        self._phase_start_seconds = 0.0

    @property
    def total_seconds(self) -> float:
        return self._previous_total_seconds + self._context.elapsed_seconds

    @property
    def durations(self) -> PhaseDurations:
        seconds = self._compute_phase_seconds(self._context.elapsed_seconds)
        return PhaseDurations(seconds["scoring"], seconds["search"], self.total_seconds)

    def enter_phase(self, phase: Phase) -> None:
        """Attribute the time from now on to `phase`."""
        now = self._context.elapsed_seconds
        self._phase_seconds = self._compute_phase_seconds(now)
        self._phase, self._phase_start_seconds = phase, now

    def _compute_phase_seconds(self, now: float) -> dict[str, float]:
        seconds = dict(self._phase_seconds)
        if self._phase:
            seconds[self._phase] += now - self._phase_start_seconds
        return seconds
