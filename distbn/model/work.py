"""The contract between a source of tasks and the pool that runs them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable


@dataclass(slots=True)
class Workspace:
    """One worker's state for one `Work`.

    `shared` is the large, read-only input. `scratch` caches state between tasks; it may be lost at
    any time, so it can only save time. A task returns soon after `should_stop()` becomes true.
    """

    shared: Any
    should_stop: Callable[[], bool] = lambda: False
    scratch: dict[str, Any] = field(default_factory=dict)


class Task(Protocol):
    """A picklable, idempotent unit of work that takes about a second or less."""

    def run(self, workspace: Workspace) -> Any: ...


class Work(Protocol):
    """A source of tasks. It does no I/O, reads no clock, and is called from one thread.

    Each leased task returns exactly once: through `accept_result`, or `release_task` if lost.
    """

    @property
    def phase(self) -> Literal["scoring", "search"]: ...

    @property
    def shared(self) -> Any:
        """The input in each task's workspace. It is sent again only if the object is replaced."""

    @property
    def is_finished(self) -> bool:
        """Whether the result is complete. Leased tasks are then no longer needed."""

    def lease_task(self, worker_id: int) -> Task | None:
        """Return an idle worker's next task, or None if none is ready until a task returns."""

    def accept_result(self, task: Any, result: Any) -> None: ...

    def release_task(self, task: Any) -> None: ...


@runtime_checkable
class WorkerAffinity(Protocol):
    """A `Work` that reserves tasks for the workers that hold their cached state."""

    def has_reserved_task(self, worker_id: int) -> bool:
        """If true, a None from `lease_task` applies to this worker only."""

    def clear_reservation(self, worker_id: int) -> None:
        """The worker's cached state is lost, so any worker may take its reserved task."""
