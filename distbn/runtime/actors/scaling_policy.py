"""Computes the number of actors to request from Ray.

A pending actor that fits on no node makes Ray's autoscaler add one. Unlike `request_resources`, it
overrides no other job's request, and it is withdrawn if the driver dies.
"""

import math
from typing import NamedTuple

_MIN_SATURATED_REPORTS = 5
_MIN_ADDED_ACTORS = 4


class CpuCounts(NamedTuple):
    total: int
    free: int


class ScalingPolicy:
    """Requests the CPUs that no other job holds, and doubles the actors while all are busy."""

    def __init__(self, max_workers: int | None) -> None:
        self._max_workers = max_workers or math.inf
        self._saturated_report_count = 0
        self._foreign_cpu_count = 0

    def record_saturation(self, is_saturated: bool) -> None:
        self._saturated_report_count = self._saturated_report_count + 1 if is_saturated else 0

    def compute_target_count(
        self, cpu_counts: CpuCounts, joined_count: int, pending_count: int
    ) -> int:
        # Requesting another job's CPUs would scale the cluster up to its limit, one node at a time.
        # A pending actor may or may not hold a CPU yet, so their count is known only as a range.
        max_foreign_count = cpu_counts.total - cpu_counts.free - joined_count
        self._foreign_cpu_count = max(
            0, max_foreign_count - pending_count, min(self._foreign_cpu_count, max_foreign_count)
        )
        target_count = max(1, cpu_counts.total - self._foreign_cpu_count)
        if self._saturated_report_count >= _MIN_SATURATED_REPORTS:
            target_count = max(target_count, joined_count + max(joined_count, _MIN_ADDED_ACTORS))
        return int(min(target_count, self._max_workers))
