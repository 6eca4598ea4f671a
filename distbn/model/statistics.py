"""Counters of the work that a run has done. With one worker and a seed, they repeat exactly."""

from dataclasses import dataclass, field, fields
from typing import Any, Self


@dataclass(slots=True)
class PluginStatistics:
    """`found_count` counts cuts, improved solutions, fixed families, branches or solved nodes.

    `kind` is the plug-in's role in the node loop, such as `separator`.
    """

    kind: str
    call_count: int = 0
    effort: int = 0
    found_count: int = 0


@dataclass(slots=True)
class Statistics:
    """Summed over accepted tasks. `effort` is that of the search, in units of about 1 ns."""

    scored_set_count: int = 0
    kept_set_count: int = 0
    node_count: int = 0
    lp_solve_count: int = 0
    lp_iteration_count: int = 0
    effort: int = 0
    plugins: dict[str, PluginStatistics] = field(default_factory=dict)

    def get_plugin(self, name: str, kind: str) -> PluginStatistics:
        """Return the counters of the plug-in `name`, which start at zero."""
        if name not in self.plugins:
            self.plugins[name] = PluginStatistics(kind)
        return self.plugins[name]

    def __iadd__(self, other: Statistics) -> Self:
        _add_counters(self, other)
        for name, counters in other.plugins.items():
            _add_counters(self.get_plugin(name, counters.kind), counters)
        return self

    def __add__(self, other: Statistics) -> Statistics:
        total = Statistics()
        total += self
        total += other
        return total


def _add_counters(total: Any, other: Any) -> None:
    for counter in fields(total):
        if isinstance(value := getattr(other, counter.name), int):
            setattr(total, counter.name, getattr(total, counter.name) + value)
