"""A small `Work` that checks the pool's side of the contract."""

import os
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class SquareTask:
    number: int
    seconds: float = 0.0

    def run(self, workspace):
        deadline = time.monotonic() + self.seconds
        while time.monotonic() < deadline and not workspace.should_stop():
            time.sleep(0.005)
        workspace.scratch["tasks"] = workspace.scratch.get("tasks", 0) + 1
        return workspace.shared * self.number**2, os.getpid(), workspace.scratch["tasks"]


@dataclass(frozen=True)
class FunctionTask:
    function: object

    def run(self, workspace):
        return self.function(workspace)


class FakeWork:
    """Leases the given tasks, and raises if a task that is not leased is accepted or released."""

    def __init__(self, tasks, shared=1, phase="search"):
        self.shared, self.phase = shared, phase
        self.queued_tasks = list(tasks)[::-1]
        self.leased_tasks, self.results, self.release_count = [], [], 0

    @property
    def is_finished(self):
        return not self.queued_tasks and not self.leased_tasks

    @property
    def total(self):
        return sum(result[0] for result in self.results)

    def lease_task(self, worker_id):
        if not self.queued_tasks:
            return None
        self.leased_tasks.append(self.queued_tasks.pop())
        return self.leased_tasks[-1]

    def accept_result(self, task, result):
        self.leased_tasks.remove(task)
        self.results.append(result)

    def release_task(self, task):
        self.leased_tasks.remove(task)
        self.queued_tasks.append(task)
        self.release_count += 1


def create_square_work(task_count, seconds=0.0, **settings):
    return FakeWork([SquareTask(number, seconds) for number in range(task_count)], **settings)


def compute_sum_of_squares(task_count):
    return (task_count - 1) * task_count * (2 * task_count - 1) // 6
