"""Measures the time that threads lose to the GIL, which bounds the gain from actors."""

import time
from dataclasses import dataclass

# The approximate time that starting Ray and reloading the kernels costs a running search.
_SWITCH_COST_SECONDS = 3.0
_MAX_LOST_FRACTION = 0.08
_MAX_WINDOW_SECONDS = 3.0


@dataclass(frozen=True, slots=True)
class UsageSample:
    """Cumulative times. `busy_seconds` sums the time for which each thread has held a task."""

    wall_seconds: float
    busy_seconds: float
    process_cpu_seconds: float
    idle_cpu_seconds: float


def sample_usage(busy_seconds: float) -> UsageSample:
    import psutil

    return UsageSample(time.monotonic(), busy_seconds, time.process_time(), psutil.cpu_times().idle)


class ContentionMonitor:
    """Applies the ski rental rule: switch once the time lost equals the cost of switching."""

    def __init__(self, thread_count: int) -> None:
        self._thread_count = thread_count
        self._previous_sample: UsageSample | None = None
        self._measured_seconds = self._lost_seconds = 0.0

    def record_sample(self, sample: UsageSample) -> None:
        """Add the window since the previous sample. Call this after a task, about once a second."""
        previous, self._previous_sample = self._previous_sample, sample
        # A task takes at most a second, so a longer window was spent compiling.
        if previous is None or sample.wall_seconds - previous.wall_seconds > _MAX_WINDOW_SECONDS:
            return
        blocked_seconds = (sample.busy_seconds - previous.busy_seconds) - (
            sample.process_cpu_seconds - previous.process_cpu_seconds
        )
        # Blocked time counts only while a core was idle: actors gain nothing on a saturated
        # machine.
        idle_seconds = sample.idle_cpu_seconds - previous.idle_cpu_seconds
        self._lost_seconds += max(0.0, min(blocked_seconds, idle_seconds)) / self._thread_count
        self._measured_seconds += sample.wall_seconds - previous.wall_seconds

    @property
    def should_start_actors(self) -> bool:
        return self._lost_seconds >= max(
            _SWITCH_COST_SECONDS, _MAX_LOST_FRACTION * self._measured_seconds
        )
