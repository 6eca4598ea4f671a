"""The executor whose workers are Ray actors."""

import logging
import pickle
import threading
from queue import SimpleQueue
from typing import Any

import cloudpickle

from distbn.model.work import Task
from distbn.runtime.actors.commands import (
    ActorCommand,
    BeginWork,
    RemoveWorker,
    RequestStop,
    StartTask,
)
from distbn.runtime.actors.ray_target import RayTarget
from distbn.runtime.actors.relay_process import RelayProcess
from distbn.runtime.executor import Executor, ExecutorEvent, LoadReport, TaskCompleted, TaskFailed

_CLOSE_TIMEOUT_SECONDS = 5.0
_LEASE_TIMEOUT_SECONDS = 15.0


class ActorExecutor(Executor):
    """Sends commands to an `ActorManager`, in the caller's Ray session or in a relay process."""

    def __init__(
        self,
        target: RayTarget,
        event_queue: SimpleQueue[ExecutorEvent] | None = None,
        first_worker_id: int = 0,
    ) -> None:
        super().__init__(event_queue)
        self._commands: SimpleQueue[ActorCommand | None] = SimpleQueue()
        self._manager_host: RelayProcess | threading.Thread
        if target.kind == "session":
            from distbn.runtime.actors.actor_manager import ActorManager

            manager = ActorManager(target, first_worker_id, self._commands, self._handle_message)
            self._manager_host = threading.Thread(target=manager.process_commands, daemon=True)
            self._manager_host.start()
        else:
            self._manager_host = RelayProcess(
                target, first_worker_id, self._commands, self._handle_message
            )

    def begin_work(self, shared: Any) -> None:
        self._commands.put(BeginWork(cloudpickle.dumps(shared)))

    def start_task(self, worker_id: int, lease_id: int, task: Task) -> None:
        self._commands.put(StartTask(worker_id, lease_id, cloudpickle.dumps(task)))

    def request_stop(self) -> None:
        self._commands.put(RequestStop())

    def remove_worker(self, worker_id: int) -> None:
        self._commands.put(RemoveWorker(worker_id))

    def get_lease_timeout(self, worker_id: int) -> float:
        # Ray reports a dead actor or node immediately, but a network partition only after a minute.
        return _LEASE_TIMEOUT_SECONDS

    def report_load(self, load: LoadReport) -> None:
        self._commands.put(load)

    def close(self) -> None:
        self._commands.put(None)
        if isinstance(self._manager_host, RelayProcess):
            self._manager_host.close()
        else:
            self._manager_host.join(_CLOSE_TIMEOUT_SECONDS)

    def _handle_message(self, message: ExecutorEvent | logging.LogRecord) -> None:
        if isinstance(message, logging.LogRecord):
            logging.getLogger(message.name).log(message.levelno, message.msg, *message.args or ())
        elif isinstance(message, TaskCompleted):
            self.event_queue.put(_unpickle_result(message))
        else:
            self.event_queue.put(message)


def _unpickle_result(event: TaskCompleted) -> TaskCompleted | TaskFailed:
    try:
        return TaskCompleted(event.worker_id, event.lease_id, pickle.loads(event.result))
    except Exception as error:
        return TaskFailed(event.worker_id, event.lease_id, error)
