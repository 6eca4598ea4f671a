"""The interface between the pool and its workers, and the events that an executor emits."""

import math
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

from distbn.errors import DistbnError
from distbn.model.work import Task


@dataclass(frozen=True, slots=True)
class WorkerJoined:
    """A new worker is ready. `worker_id` is never reused."""

    worker_id: int
    node: str
    pid: int


@dataclass(frozen=True, slots=True)
class Heartbeat:
    """A worker is responsive, which renews its lease."""

    worker_id: int


@dataclass(frozen=True, slots=True)
class WorkerLeft:
    """A worker has terminated, and its task is lost."""

    worker_id: int
    reason: str


@dataclass(frozen=True, slots=True)
class TaskCompleted:
    """A task returned `result`. If `is_last_task`, the pool then removes the worker."""

    worker_id: int
    lease_id: int
    result: Any
    is_last_task: bool = False


@dataclass(frozen=True, slots=True)
class TaskFailed:
    """A task raised `error`. Its worker remains usable."""

    worker_id: int
    lease_id: int
    error: BaseException


@dataclass(frozen=True, slots=True)
class ExecutorFailed:
    """The executor can run no further tasks."""

    error: DistbnError


type WorkerEvent = WorkerJoined | Heartbeat | WorkerLeft | TaskCompleted | TaskFailed
type ExecutorEvent = WorkerEvent | ExecutorFailed


@dataclass(frozen=True, slots=True)
class LoadReport:
    """`is_saturated` means that more workers would have tasks. `gauges` are for monitoring."""

    is_saturated: bool
    gauges: dict[str, float]


class Executor(ABC):
    """Runs one task at a time on each worker. Events may be late, repeated or lost.

    No method blocks, except `poll_event` and `close`.
    """

    def __init__(self, event_queue: SimpleQueue[ExecutorEvent] | None = None) -> None:
        self.event_queue: SimpleQueue[ExecutorEvent] = event_queue or SimpleQueue()

    @abstractmethod
    def begin_work(self, shared: Any) -> None:
        """Give all later tasks a new `Workspace` that holds `shared`."""

    @abstractmethod
    def start_task(self, worker_id: int, lease_id: int, task: Task) -> None: ...

    @abstractmethod
    def request_stop(self) -> None:
        """Make `should_stop()` true for every task since the last `begin_work`."""

    @abstractmethod
    def remove_worker(self, worker_id: int) -> None:
        """Terminate a worker that will receive no further tasks."""

    @abstractmethod
    def close(self) -> None: ...

    def get_lease_timeout(self, worker_id: int) -> float:
        """Return the seconds that a busy worker may send no event before its task is released."""
        return math.inf

    def report_load(self, load: LoadReport) -> None:  # noqa: B027
        """Receive the pool's load, about once a second."""

    def poll_event(self, timeout: float) -> ExecutorEvent | None:
        try:
            return self.event_queue.get(timeout=timeout)
        except Empty:
            return None

    def get_time(self) -> float:
        return time.monotonic()
