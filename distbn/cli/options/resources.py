"""The options that set a run's limits and its runtime."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from distbn.cli.options.groups import create_panel_option
from distbn.options.limits import Limits
from distbn.options.runtime_options import RuntimeName, RuntimeOptions

_create_limit_option = partial(create_panel_option, "Limits")
_create_runtime_option = partial(create_panel_option, "Runtime")

TimeLimitOption = Annotated[
    float | None, _create_limit_option("Seconds from process start, including scoring.", "S")
]
MemoryOption = Annotated[
    str | None,
    _create_limit_option("Memory per worker, such as 2GB; by default a fraction of all.", "SIZE"),
]


@dataclass(frozen=True, slots=True)
class LimitFlags:
    """The fields of `Limits`."""

    time_limit: TimeLimitOption = None
    gap: Annotated[
        float, _create_limit_option("Stop once the dual bound is within X of the best score.", "X")
    ] = 0.0
    memory: MemoryOption = None

    def build_limits(self) -> Limits:
        return Limits(self.time_limit, self.gap, self.memory)


@dataclass(frozen=True, slots=True)
class RuntimeFlags:
    """The fields of `RuntimeOptions`."""

    workers: Annotated[
        int | None,
        _create_runtime_option("Cores to use; by default all, or the whole cluster.", "N"),
    ] = None
    runtime: Annotated[
        RuntimeName,
        _create_runtime_option("local never starts Ray; auto starts Ray actors in a long run."),
    ] = "auto"
    address: Annotated[
        str | None,
        _create_runtime_option("An existing Ray cluster; by default RAY_ADDRESS.", "ADDRESS"),
    ] = None

    def build_options(self) -> RuntimeOptions:
        return RuntimeOptions(self.workers, self.runtime, self.address)
