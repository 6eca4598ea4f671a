"""Starts as many actors as the cluster allows, and executes commands on them."""

import itertools
import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any

import ray
from ray.exceptions import RayError

import distbn
from distbn.errors import DistbnError
from distbn.runtime.actors.commands import (
    ActorCommand,
    BeginWork,
    RemoveWorker,
    RequestStop,
    StartTask,
)
from distbn.runtime.actors.metrics_exporter import MetricsExporter
from distbn.runtime.actors.ray_target import RayTarget
from distbn.runtime.actors.scaling_policy import CpuCounts, ScalingPolicy
from distbn.runtime.actors.worker import NodeReport, WorkerActor
from distbn.runtime.executor import (
    ExecutorEvent,
    ExecutorFailed,
    Heartbeat,
    LoadReport,
    TaskCompleted,
    TaskFailed,
    WorkerJoined,
    WorkerLeft,
)
from distbn.runtime.requirements import get_node_requirements

_PING_INTERVAL_SECONDS = 2.0
_RESOURCE_POLL_SECONDS = 0.5
_JOIN_BARRIER_TIMEOUT_SECONDS = 4.0
_MAX_STARTS_PER_ACTOR = 3

type _Callback = Callable[[], None]
type _ReplyHandler = Callable[[int, Any], None]


@dataclass(slots=True)
class _ActorState:
    """`work_id` identifies the work whose shared input the actor has loaded."""

    handle: Any
    has_joined: bool = False
    work_id: int = 0
    next_ping_time: float = math.inf


class ActorManager:
    """Requires a connected Ray driver.

    Ray's replies are queued as callbacks among the commands, so only one thread changes the state.
    """

    def __init__(
        self,
        target: RayTarget,
        first_worker_id: int,
        commands: SimpleQueue[Any],
        emit_event: Callable[[ExecutorEvent | logging.LogRecord], None],
    ) -> None:
        self._scaling_policy = ScalingPolicy(target.max_workers)
        # An embedded Ray runs this interpreter, so its node needs no check.
        self._requirements = None if target.kind == "embedded" else get_node_requirements()
        self._worker_ids = itertools.count(first_worker_id)
        self._commands: SimpleQueue[ActorCommand | _Callback | None] = commands
        self._emit_event = emit_event
        self._actors: dict[int, _ActorState] = {}
        self._busy_worker_ids: set[int] = set()
        self._work_id = 0
        self._shared_reference: Any = None
        self._failed_start_count = 0
        self._metrics = MetricsExporter()
        self._pending_joins: list[WorkerJoined] = []
        self._join_deadline = math.inf
        # With task events enabled, the dashboard stores a record of every task.
        options = {"num_cpus": 1, "max_concurrency": 2, "enable_task_events": False}
        self._actor_class: Any = ray.remote(WorkerActor).options(**options)

    def process_commands(self) -> None:
        """Execute queued commands until a None arrives, then kill every actor."""
        stop_event = threading.Event()
        threading.Thread(target=self._poll_cpu_counts, args=(stop_event,), daemon=True).start()
        try:
            while (command := self._commands.get()) is not None:
                self._execute_command(command)
        except Exception as error:
            self._report_failure(error)
        finally:
            stop_event.set()
            for worker_id in list(self._actors):
                self._kill_actor(worker_id)

    def _execute_command(self, command: ActorCommand | _Callback) -> None:
        match command:
            case StartTask(worker_id, lease_id, pickled_task):
                self._start_task(worker_id, lease_id, pickled_task)
            case BeginWork(pickled_shared):
                self._work_id += 1
                # Each node fetches an object from the store once, for all of its actors.
                self._shared_reference = ray.put(pickled_shared)
            case RequestStop():
                for worker_id in self._busy_worker_ids & self._actors.keys():
                    self._actors[worker_id].handle.request_stop.remote(self._work_id)
                self._busy_worker_ids.clear()
            case RemoveWorker(worker_id):
                self._kill_actor(worker_id)
            case LoadReport(is_saturated, gauges):
                self._scaling_policy.record_saturation(is_saturated)
                self._metrics.export_gauges(gauges)
            case callback:
                callback()

    def _start_task(self, worker_id: int, lease_id: int, task: bytes) -> None:
        if actor := self._actors.get(worker_id):
            work_id = self._work_id
            if actor.work_id == work_id:
                call = actor.handle.run_task.remote(task)
            else:
                call = actor.handle.run_first_task.remote(task, work_id, self._shared_reference)
            self._busy_worker_ids.add(worker_id)
            self._add_reply_handler(
                call, worker_id, partial(self._handle_result, lease_id, work_id)
            )

    def _kill_actor(self, worker_id: int) -> None:
        if actor := self._actors.pop(worker_id, None):
            ray.kill(actor.handle)

    def _add_reply_handler(self, call: Any, worker_id: int, handler: _ReplyHandler) -> None:
        """Call `handler(worker_id, reply)` when `call` returns, unless the actor was removed."""
        call.future().add_done_callback(
            lambda future: self._commands.put(
                partial(self._handle_reply, future, worker_id, handler)
            )
        )

    def _handle_reply(self, future: Future[Any], worker_id: int, handler: _ReplyHandler) -> None:
        if worker_id not in self._actors:
            return
        try:
            reply = future.result()
        except RayError as error:
            self._handle_actor_loss(worker_id, error)
        else:
            self._actors[worker_id].next_ping_time = time.monotonic() + _PING_INTERVAL_SECONDS
            handler(worker_id, reply)

    def _handle_join(self, worker_id: int, report: NodeReport) -> None:
        if report.error is not None:
            raise DistbnError(report.error)
        self._actors[worker_id].has_joined, self._failed_start_count = True, 0
        self._pending_joins.append(WorkerJoined(worker_id, report.address, report.pid))
        deadline = time.monotonic() + _JOIN_BARRIER_TIMEOUT_SECONDS
        self._join_deadline = min(self._join_deadline, deadline)
        self._emit_pending_joins()

    def _handle_result(
        self, lease_id: int, work_id: int, worker_id: int, result: bytes | Exception
    ) -> None:
        self._busy_worker_ids.discard(worker_id)
        if isinstance(result, bytes):
            self._actors[worker_id].work_id = work_id
            self._emit_event(TaskCompleted(worker_id, lease_id, result))
        else:
            self._emit_event(TaskFailed(worker_id, lease_id, result))

    def _handle_ping(self, worker_id: int, compile_records: list[logging.LogRecord]) -> None:
        for record in compile_records:
            self._emit_event(record)
        self._emit_event(Heartbeat(worker_id))

    def _poll_cpu_counts(self, stop_event: threading.Event) -> None:
        """Run on a separate thread, so that a slow reply from the head node delays no task."""
        try:
            while not stop_event.is_set():
                total, free = ray.cluster_resources(), ray.available_resources()
                cpu_counts = CpuCounts(int(total.get("CPU", 0)), int(free.get("CPU", 0)))
                self._commands.put(partial(self._maintain_actors, cpu_counts))
                stop_event.wait(_RESOURCE_POLL_SECONDS)
        except Exception as error:
            self._commands.put(partial(self._report_failure, error))

    def _maintain_actors(self, cpu_counts: CpuCounts) -> None:
        self._scale_actors(cpu_counts)
        self._emit_pending_joins()
        now = time.monotonic()
        for worker_id, actor in self._actors.items():
            if actor.next_ping_time <= now:
                actor.next_ping_time = math.inf
                call = actor.handle.drain_compile_log.remote()
                self._add_reply_handler(call, worker_id, self._handle_ping)

    def _scale_actors(self, cpu_counts: CpuCounts) -> None:
        actors = self._actors
        pending_ids = [worker_id for worker_id, actor in actors.items() if not actor.has_joined]
        target_count = self._scaling_policy.compute_target_count(
            cpu_counts, len(actors) - len(pending_ids), len(pending_ids)
        )
        while len(actors) > target_count and pending_ids:
            self._kill_actor(pending_ids.pop())
        while len(actors) < target_count:
            worker_id, handle = next(self._worker_ids), self._actor_class.remote(distbn.__version__)
            actors[worker_id] = _ActorState(handle)
            call = handle.inspect_node.remote(self._requirements)
            self._add_reply_handler(call, worker_id, self._handle_join)

    def _emit_pending_joins(self) -> None:
        """Announce the first actors together, so that one does not run all of a short phase."""
        if self._pending_joins and len(self._pending_joins) >= len(self._actors):
            self._join_deadline = -math.inf
        if time.monotonic() >= self._join_deadline:
            for event in self._pending_joins:
                if event.worker_id in self._actors:
                    self._emit_event(event)
            self._pending_joins.clear()

    def _handle_actor_loss(self, worker_id: int, error: RayError) -> None:
        has_joined, cause = self._actors[worker_id].has_joined, _extract_error_cause(error)
        self._failed_start_count += not has_joined
        can_retry = self._failed_start_count < _MAX_STARTS_PER_ACTOR * len(self._actors)
        self._kill_actor(worker_id)
        if has_joined:
            self._emit_event(WorkerLeft(worker_id, f"{type(error).__name__}: {cause}"))
        elif not (can_retry or any(actor.has_joined for actor in self._actors.values())):
            raise DistbnError(
                f"No Ray actor could start: {cause}. Install distbn {distbn.__version__} "
                "on every node."
            )

    def _report_failure(self, error: Exception) -> None:
        if not isinstance(error, DistbnError):
            error = DistbnError(f"The connection to Ray failed: {_extract_error_cause(error)}")
        self._emit_event(ExecutorFailed(error))


def _extract_error_cause(error: BaseException) -> str:
    """Return the last line of a Ray error message, which follows the traceback."""
    return str(error).strip().rpartition("\n")[2] or type(error).__name__
