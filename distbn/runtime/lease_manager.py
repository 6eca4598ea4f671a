"""Leases the tasks of a `Work` to workers, and tracks the state of each worker."""

from dataclasses import dataclass

from distbn.errors import DistbnError
from distbn.model.work import Task, Work, WorkerAffinity
from distbn.results.worker_record import WorkerRecord
from distbn.runtime.executor import (
    Executor,
    Heartbeat,
    TaskCompleted,
    TaskFailed,
    WorkerEvent,
    WorkerJoined,
    WorkerLeft,
)
from distbn.runtime.failure_tracker import FailureTracker


@dataclass(slots=True)
class _Lease:
    """`task` is None if it has been released while the worker is still running it."""

    lease_id: int
    task: Task | None
    renewal_time: float


class _NoAffinity:
    """The `WorkerAffinity` of a work that reserves no tasks."""

    def has_reserved_task(self, worker_id: int) -> bool:
        return False

    def clear_reservation(self, worker_id: int) -> None:
        pass


class LeaseManager:
    """Invariant: each worker is idle, is reserved, or holds one lease.

    Each leased task returns to its work exactly once, accepted or released.
    """

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._records: dict[int, WorkerRecord] = {}
        self._idle_workers: list[int] = []
        # These run no task either, but each waits for a task that the work has reserved for it.
        self._reserved_workers: list[int] = []
        self._leases: dict[int, _Lease] = {}
        self._last_lease_id = 0
        self._affinity: WorkerAffinity = _NoAffinity()
        self._failure_tracker = FailureTracker()

    @property
    def worker_records(self) -> list[WorkerRecord]:
        return list(self._records.values())

    @property
    def worker_count(self) -> int:
        return len(self._idle_workers) + len(self._reserved_workers) + len(self._leases)

    @property
    def has_idle_workers(self) -> bool:
        return bool(self._idle_workers)

    @property
    def has_leased_tasks(self) -> bool:
        return any(lease.task is not None for lease in self._leases.values())

    def begin_work(self, work: Work) -> None:
        """Send `work.shared` to the workers, and reset the failure counts."""
        self._failure_tracker = FailureTracker()
        self._affinity = work if isinstance(work, WorkerAffinity) else _NoAffinity()
        self._executor.begin_work(work.shared)

    def end_work(self, work: Work) -> None:
        """Release all tasks and reservations, so that `work` can run again on any workers."""
        self._executor.request_stop()
        for lease in self._leases.values():
            task, lease.task = lease.task, None
            if task is not None:
                work.release_task(task)
        self._idle_workers += self._reserved_workers
        self._reserved_workers = []
        for worker_id in (*self._idle_workers, *self._leases):
            self._affinity.clear_reservation(worker_id)
        self._affinity = _NoAffinity()

    def assign_tasks(self, work: Work) -> None:
        """Start a task on each worker that has none, as far as `work` has tasks."""
        reserved_workers, self._reserved_workers = self._reserved_workers, []
        # The worker that finished last goes first: its cached state matches the newest tasks.
        if self._idle_workers:
            self._assign_task(self._idle_workers.pop(), work)
        for worker_id in reserved_workers:
            self._assign_task(worker_id, work)
        while self._idle_workers and self._assign_task(self._idle_workers.pop(), work):
            pass
        if self.worker_count and not self._leases and not work.is_finished:
            raise DistbnError(
                f"Internal error: {work.phase} is unfinished, but none of {self.worker_count} "
                "workers received a task."
            )

    def handle_event(self, event: WorkerEvent, work: Work) -> bool:
        """Apply `event` unless it is stale or a duplicate. Return whether a result was accepted."""
        lease = self._leases.get(event.worker_id)
        match event:
            case WorkerJoined(worker_id, node, pid) if worker_id not in self._records:
                self._records[worker_id] = WorkerRecord(node, pid)
                self._idle_workers.append(worker_id)
            case Heartbeat() if lease:
                lease.renewal_time = self._executor.get_time()
            case WorkerLeft(worker_id, reason):
                self._remove_worker(worker_id, reason, work)
            case TaskCompleted() | TaskFailed() if lease and lease.lease_id == event.lease_id:
                del self._leases[event.worker_id]
                self._idle_workers.append(event.worker_id)
                if lease.task is not None:
                    self._return_task(lease.task, event, work)
                if isinstance(event, TaskCompleted) and event.is_last_task:
                    self._remove_worker(event.worker_id, "the worker was replaced", work)
                return lease.task is not None and isinstance(event, TaskCompleted)
        return False

    def expire_leases(self, work: Work) -> bool:
        """Remove each worker whose lease has timed out. Return whether there was one."""
        now, has_expired = self._executor.get_time(), False
        for worker_id, lease in list(self._leases.items()):
            timeout = self._executor.get_lease_timeout(worker_id)
            if now - lease.renewal_time > timeout:
                has_expired = True
                self._remove_worker(worker_id, f"no worker heartbeat for {timeout:g} s", work)
        return has_expired

    def _assign_task(self, worker_id: int, work: Work) -> bool:
        """Start the worker's next task. Return False if `work` has none for any idle worker."""
        if (task := work.lease_task(worker_id)) is not None:
            self._last_lease_id += 1
            self._leases[worker_id] = _Lease(self._last_lease_id, task, self._executor.get_time())
            self._executor.start_task(worker_id, self._last_lease_id, task)
            return True
        is_reserved = self._affinity.has_reserved_task(worker_id)
        (self._reserved_workers if is_reserved else self._idle_workers).append(worker_id)
        return is_reserved

    def _return_task(self, task: Task, event: TaskCompleted | TaskFailed, work: Work) -> None:
        if isinstance(event, TaskFailed):
            work.release_task(task)
            self._failure_tracker.record_error(event.error, event.lease_id, self._last_lease_id)
            return
        record = self._records[event.worker_id]
        if work.phase == "scoring":
            record.scoring_tasks += 1
        else:
            record.search_tasks += 1
        self._failure_tracker.record_success()
        work.accept_result(task, event.result)

    def _remove_worker(self, worker_id: int, reason: str, work: Work) -> None:
        for worker_ids in (self._idle_workers, self._reserved_workers):
            if worker_id in worker_ids:
                worker_ids.remove(worker_id)
                self._detach_worker(worker_id)
        if lease := self._leases.pop(worker_id, None):
            self._detach_worker(worker_id)
            if lease.task is not None:
                work.release_task(lease.task)
                self._failure_tracker.record_loss(reason, lease.lease_id, self._last_lease_id)

    def _detach_worker(self, worker_id: int) -> None:
        self._executor.remove_worker(worker_id)
        self._affinity.clear_reservation(worker_id)
