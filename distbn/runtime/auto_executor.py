"""The executor that starts on threads, and switches to Ray actors in a long run."""

import logging
from collections import deque
from dataclasses import replace
from typing import Any

from distbn.model.work import Task
from distbn.runtime.actors.ray_target import RayTarget
from distbn.runtime.contention_monitor import ContentionMonitor, sample_usage
from distbn.runtime.executor import (
    Executor,
    ExecutorEvent,
    ExecutorFailed,
    LoadReport,
    TaskCompleted,
    TaskFailed,
    WorkerJoined,
    WorkerLeft,
)
from distbn.runtime.thread_executor import ThreadExecutor

_CLUSTER_DELAY_SECONDS = 1.0
_SAMPLE_INTERVAL_SECONDS = 1.0

_logger = logging.getLogger("distbn.runtime")


class AutoExecutor(Executor):
    """Each new actor replaces one thread, between two of its tasks, until no thread remains.

    An embedded Ray starts once the threads contend for the GIL, and the connection to an existing
    cluster opens after `cluster_delay_seconds`.
    """

    def __init__(
        self,
        target: RayTarget,
        thread_count: int,
        cluster_delay_seconds: float = _CLUSTER_DELAY_SECONDS,
    ) -> None:
        super().__init__()
        self._target = target
        self._thread_count = thread_count
        self._cluster_delay_seconds = cluster_delay_seconds
        self._threads = ThreadExecutor(self._thread_count, self.event_queue)
        self._active_thread_ids = set(range(self._thread_count))
        self._busy_thread_ids: set[int] = set()
        self._actors: Executor | None = None
        self._pending_joins: deque[WorkerJoined] = deque()
        self._next_join: WorkerJoined | None = None
        self._shared: Any = None
        self._contention_monitor = ContentionMonitor(self._thread_count)
        self._busy_seconds = 0.0
        self._start_time = self._last_update_time = self._last_sample_time = self.get_time()

    def begin_work(self, shared: Any) -> None:
        self._shared = shared
        for executor in self._list_executors():
            executor.begin_work(shared)

    def start_task(self, worker_id: int, lease_id: int, task: Task) -> None:
        if worker_id in self._active_thread_ids:
            self._update_busy_seconds()
            self._busy_thread_ids.add(worker_id)
        self._get_executor(worker_id).start_task(worker_id, lease_id, task)

    def request_stop(self) -> None:
        for executor in self._list_executors():
            executor.request_stop()

    def remove_worker(self, worker_id: int) -> None:
        self._get_executor(worker_id).remove_worker(worker_id)
        self._active_thread_ids.discard(worker_id)

    def close(self) -> None:
        for executor in self._list_executors():
            executor.close()

    def report_load(self, load: LoadReport) -> None:
        if self._actors:
            self._actors.report_load(load)
        elif self._should_start_actors():
            from distbn.runtime.actors.executor import ActorExecutor

            self._actors = ActorExecutor(
                self._target, self.event_queue, first_worker_id=self._thread_count
            )
            self._actors.begin_work(self._shared)

    def get_lease_timeout(self, worker_id: int) -> float:
        return self._get_executor(worker_id).get_lease_timeout(worker_id)

    def poll_event(self, timeout: float) -> ExecutorEvent | None:
        if join_event := self._next_join:
            self._next_join = None
            return join_event
        if self._pending_joins and not self._active_thread_ids:
            return self._pending_joins.popleft()
        if self._pending_joins and (idle_ids := self._active_thread_ids - self._busy_thread_ids):
            self._next_join = self._pending_joins.popleft()
            return WorkerLeft(min(idle_ids), "an actor replaced the thread")
        match event := super().poll_event(timeout):
            case WorkerJoined(worker_id) if worker_id >= self._thread_count:
                self._pending_joins.append(event)
                return None
            case WorkerLeft(worker_id):
                self._pending_joins = deque(
                    join for join in self._pending_joins if join.worker_id != worker_id
                )
            case TaskCompleted(worker_id) | TaskFailed(worker_id) if (
                worker_id in self._active_thread_ids
            ):
                return self._handle_thread_result(event)
            case ExecutorFailed(error) if (
                self._target.kind == "embedded" and self._has_all_threads()
            ):
                _logger.warning("Continuing without actors. %s", error)
                self._pending_joins.clear()
                return None
        return event

    def _handle_thread_result(self, event: TaskCompleted | TaskFailed) -> ExecutorEvent:
        self._update_busy_seconds()
        self._busy_thread_ids.discard(event.worker_id)
        can_contend = self._thread_count > 1 and not self._actors
        if can_contend and self.get_time() - self._last_sample_time >= _SAMPLE_INTERVAL_SECONDS:
            self._last_sample_time = self.get_time()
            self._contention_monitor.record_sample(sample_usage(self._busy_seconds))
        if self._pending_joins and isinstance(event, TaskCompleted):
            self._next_join = self._pending_joins.popleft()
            return replace(event, is_last_task=True)
        return event

    def _should_start_actors(self) -> bool:
        if self._target.kind == "embedded":
            return self._contention_monitor.should_start_actors
        return self.get_time() - self._start_time >= self._cluster_delay_seconds

    def _update_busy_seconds(self) -> None:
        now = self.get_time()
        self._busy_seconds += len(self._busy_thread_ids) * (now - self._last_update_time)
        self._last_update_time = now

    def _has_all_threads(self) -> bool:
        return len(self._active_thread_ids) == self._thread_count

    def _list_executors(self) -> list[Executor]:
        return [self._actors, self._threads] if self._actors else [self._threads]

    def _get_executor(self, worker_id: int) -> Executor:
        return self._actors if self._actors and worker_id >= self._thread_count else self._threads
