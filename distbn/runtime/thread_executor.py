"""Workers as threads. Kernels and HiGHS release the GIL, so the threads run in parallel."""

import os
import threading
import time
from queue import SimpleQueue
from typing import Any

from distbn.model.work import Task, Workspace
from distbn.runtime.executor import Executor, ExecutorEvent, TaskCompleted, TaskFailed, WorkerJoined

_CLOSE_TIMEOUT_SECONDS = 0.2

type _Assignment = tuple[int, Task, Workspace]


class ThreadExecutor(Executor):
    """Workers 0 to `worker_count - 1`, as daemon threads so that compiling never delays exit."""

    def __init__(
        self, worker_count: int, event_queue: SimpleQueue[ExecutorEvent] | None = None
    ) -> None:
        super().__init__(event_queue)
        self._stop_event = threading.Event()
        self._workspaces: dict[int, Workspace] = {}
        self._task_queues: dict[int, SimpleQueue[_Assignment | None]] = {}
        self._threads: list[threading.Thread] = []
        for worker_id in range(worker_count):
            task_queue = self._task_queues[worker_id] = SimpleQueue()
            thread = threading.Thread(
                target=self._run_worker,
                args=(worker_id, task_queue),
                name=f"distbn-{worker_id}",
                daemon=True,
            )
            thread.start()
            self._threads.append(thread)
            self.event_queue.put(WorkerJoined(worker_id, "127.0.0.1", os.getpid()))

    def begin_work(self, shared: Any) -> None:
        self._stop_event = threading.Event()
        self._workspaces = {
            worker_id: Workspace(shared, self._stop_event.is_set) for worker_id in self._task_queues
        }

    def start_task(self, worker_id: int, lease_id: int, task: Task) -> None:
        self._task_queues[worker_id].put((lease_id, task, self._workspaces[worker_id]))

    def request_stop(self) -> None:
        self._stop_event.set()

    def remove_worker(self, worker_id: int) -> None:
        self._task_queues.pop(worker_id).put(None)
        self._workspaces.pop(worker_id, None)

    def close(self) -> None:
        self.request_stop()
        for worker_id in list(self._task_queues):
            self.remove_worker(worker_id)
        deadline = time.monotonic() + _CLOSE_TIMEOUT_SECONDS
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))

    def _run_worker(self, worker_id: int, task_queue: SimpleQueue[_Assignment | None]) -> None:
        while assignment := task_queue.get():
            self.event_queue.put(run_task(worker_id, *assignment))
            del assignment  # The reference would keep a finished work's input in memory.


def run_task(
    worker_id: int, lease_id: int, task: Task, workspace: Workspace
) -> TaskCompleted | TaskFailed:
    try:
        return TaskCompleted(worker_id, lease_id, task.run(workspace))
    except BaseException as error:
        workspace.scratch.clear()  # The task may have left it inconsistent.
        return TaskFailed(worker_id, lease_id, error)
