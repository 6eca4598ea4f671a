"""Executors that run real tasks serially, and deliver their events on a virtual clock."""

import dataclasses
import heapq
import itertools
import pickle
import random

from distbn.model.work import Workspace
from distbn.runtime.executor import Executor, Heartbeat, TaskCompleted, WorkerJoined, WorkerLeft
from distbn.runtime.thread_executor import run_task


class VirtualExecutor(Executor):
    """Subclasses decide, in `start_task`, when and whether each result arrives."""

    def __init__(self):
        super().__init__()
        self.clock = 0.0
        self.workspaces = {}
        self._shared = None
        self._event_heap = []
        self._sequence_numbers = itertools.count()
        self._worker_ids = itertools.count()

    def add_worker(self, delay=0.0):
        worker_id = next(self._worker_ids)
        self.workspaces[worker_id] = Workspace(self._shared)
        self.schedule_event(WorkerJoined(worker_id, "virtual", worker_id), delay)

    def schedule_event(self, event, delay):
        heapq.heappush(self._event_heap, (self.clock + delay, next(self._sequence_numbers), event))

    def begin_work(self, shared):
        self._shared = shared
        self.workspaces = {worker_id: Workspace(shared) for worker_id in self.workspaces}

    def poll_event(self, timeout):
        if not self._event_heap or self._event_heap[0][0] > self.clock + timeout:
            self.clock += timeout
            return None
        due_time, _, event = heapq.heappop(self._event_heap)
        self.clock = max(self.clock, due_time)
        return event

    def get_time(self):
        return self.clock

    def remove_worker(self, worker_id):
        del self.workspaces[worker_id]

    def request_stop(self):
        pass

    def close(self):
        pass


class FaultyExecutor(VirtualExecutor):
    """Delays, drops and duplicates results, loses workers and their scratch, and adds workers.

    Tasks and results are pickled, as they are between machines.
    """

    LEASE_TIMEOUT_SECONDS = 2.0
    MAX_WORKERS = 4

    def __init__(self, seed):
        super().__init__()
        self._random = random.Random(seed)
        self.fault_count = 0
        for _ in range(self._random.randint(1, self.MAX_WORKERS)):
            self.add_worker(self._random.uniform(0, 0.3))

    def get_lease_timeout(self, worker_id):
        return self.LEASE_TIMEOUT_SECONDS

    def remove_worker(self, worker_id):
        super().remove_worker(worker_id)
        self.add_worker(self._random.uniform(0, 1))

    def start_task(self, worker_id, lease_id, task):
        workspace = self.workspaces[worker_id]
        event = run_task(worker_id, lease_id, pickle.loads(pickle.dumps(task)), workspace)
        assert isinstance(event, TaskCompleted), event.error
        event = pickle.loads(pickle.dumps(event))
        delay = self._random.expovariate(5)
        fault = self._random.choice(
            ["none"] * 14
            + ["drop", "late", "crash", "duplicate", "slow", "reset", "join", "replace"]
        )
        self.fault_count += fault != "none"
        if fault == "late":
            delay += 3 * self.LEASE_TIMEOUT_SECONDS
        elif fault == "crash":
            self.schedule_event(WorkerLeft(worker_id, "killed"), self._random.expovariate(5))
        elif fault == "duplicate":
            self.schedule_event(event, self._random.expovariate(1))
        elif fault == "slow":
            delay += 5
            for second in range(1, 6):
                self.schedule_event(Heartbeat(worker_id), second)
        elif fault == "reset":
            workspace.scratch.clear()
        elif fault == "join" and len(self.workspaces) < self.MAX_WORKERS:
            self.add_worker(delay)
        elif fault == "replace":
            event = dataclasses.replace(event, is_last_task=True)
        if fault != "drop":
            self.schedule_event(event, delay)
