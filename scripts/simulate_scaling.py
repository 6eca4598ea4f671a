"""Simulate a search on many workers: the real coordinator and real tasks, on a virtual clock.

    python -m scripts.simulate_scaling SCORES.jkl --workers 4 16 64 256 1024

Tasks run sequentially, and each is charged its measured CPU time on the virtual clock. The
coordinator's CPU time is charged too, with no overlap. Ray's start-up time is not included.
"""

import argparse
import pickle
import time
from pathlib import Path

from distbn.formats.jkl import read_jkl
from distbn.model.problem import Problem
from distbn.runtime.executor import TaskCompleted
from distbn.runtime.pool import Pool
from distbn.runtime.thread_executor import run_task
from distbn.solvers.defaults import create_solver
from tests.support.virtual_executors import VirtualExecutor

# Measured with Ray on one machine, to which a network adds 0.2 ms and a limit of 10 Gbit/s.
ROUND_TRIP_SECONDS = 0.0015
RELAY_SECONDS_PER_TASK, RELAY_SECONDS_PER_BYTE = 0.00025, 1.4e-9 + 0.8e-9
# Larger messages go through Ray's object store, which costs the relay and the actor this much.
INLINE_BYTES, STORE_SECONDS = 100 << 10, 0.0007


class SimulatedCluster(VirtualExecutor):
    def __init__(self, worker_count):
        super().__init__()
        self.task_seconds = self.coordinator_seconds = 0.0
        self.relay_seconds = self._relay_available_at = 0.0
        self._last_process_time = time.process_time()
        for _ in range(worker_count):
            self.add_worker()

    def start_task(self, worker_id, lease_id, task):
        sent = pickle.dumps(task)
        self._add_coordinator_time()
        event = run_task(worker_id, lease_id, pickle.loads(sent), self.workspaces[worker_id])
        if not isinstance(event, TaskCompleted):
            raise event.error
        returned = pickle.dumps(event)
        seconds = time.process_time() - self._last_process_time
        self._last_process_time = time.process_time()
        self.task_seconds += seconds
        # All messages pass through one relay and one network card.
        store_seconds = STORE_SECONDS * (max(len(sent), len(returned)) > INLINE_BYTES)
        transfer_seconds = (
            RELAY_SECONDS_PER_TASK + (len(sent) + len(returned)) * RELAY_SECONDS_PER_BYTE
        )
        transfer_seconds += store_seconds
        self.relay_seconds += transfer_seconds
        self._relay_available_at = max(self._relay_available_at, self.clock) + transfer_seconds
        delay = self._relay_available_at - self.clock + ROUND_TRIP_SECONDS + store_seconds + seconds
        self.schedule_event(pickle.loads(returned), delay)

    def poll_event(self, timeout):
        self._add_coordinator_time()
        return super().poll_event(timeout)

    def _add_coordinator_time(self):
        now = time.process_time()
        self.coordinator_seconds += now - self._last_process_time
        self.clock += now - self._last_process_time
        self._last_process_time = now


def simulate_search(problem, worker_count):
    search = create_solver(problem)
    cluster = SimulatedCluster(worker_count)
    Pool(cluster).run_work(search, should_stop=lambda: search.is_out_of_memory)
    if not search.is_finished:
        raise SystemExit("The search ran out of memory. Raise --memory.")
    return search.score, cluster


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scores", type=Path, help="a .jkl; learn it once, to compile the kernels")
    parser.add_argument("--workers", type=int, nargs="+", default=[4, 16, 64, 256, 1024])
    parser.add_argument("--memory", type=int, default=4 << 30, help="bytes per worker")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    problem = Problem(read_jkl(arguments.scores).families, None, arguments.seed, arguments.memory)
    print("| workers | seconds | efficiency | work done | workers busy | coordinator | relay |")
    print("|---|---|---|---|---|---|---|")
    optimum, baseline = simulate_search(problem, 1)
    for worker_count in sorted({1, *arguments.workers}):
        score, run = (
            (optimum, baseline) if worker_count == 1 else simulate_search(problem, worker_count)
        )
        if abs(score - optimum) > 1e-4:
            raise SystemExit(f"{worker_count} workers found {score}, but one found {optimum}.")
        cells = (
            worker_count,
            f"{run.clock:.1f}",
            f"{baseline.clock / (worker_count * run.clock):.0%}",
            f"{run.task_seconds / baseline.task_seconds:.2f}x",
            f"{run.task_seconds / (worker_count * run.clock):.0%}",
            f"{run.coordinator_seconds / run.clock:.0%}",
            f"{run.relay_seconds / run.clock:.0%}",
        )
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
