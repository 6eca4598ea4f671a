"""Exports a run's score, bound, gap and worker count as Ray gauges."""

import math
from collections.abc import Mapping

import ray
from ray.util.metrics import Gauge

from distbn.runtime.actors.job_config import get_submission_id


class MetricsExporter:
    def __init__(self) -> None:
        self._tags = {"ray_job": get_submission_id() or ray.get_runtime_context().get_job_id()}
        self._gauges: dict[str, Gauge] = {}

    def export_gauges(self, values: Mapping[str, float]) -> None:
        for name, value in values.items():
            if name not in self._gauges:
                self._gauges[name] = Gauge(f"distbn_{name}", f"The run's {name}.", ("ray_job",))
            if math.isfinite(value):
                self._gauges[name].set(value, self._tags)
