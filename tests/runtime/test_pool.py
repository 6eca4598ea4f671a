import subprocess
import sys
import threading

import pytest

from distbn.errors import DistbnError, InputError
from distbn.options.runtime_options import RuntimeOptions
from distbn.runtime.executor import Heartbeat, TaskCompleted, WorkerLeft
from distbn.runtime.pool import Pool, open_pool
from tests.support.fake_work import (
    FakeWork,
    FunctionTask,
    SquareTask,
    compute_sum_of_squares,
    create_square_work,
)
from tests.support.virtual_executors import FaultyExecutor, VirtualExecutor


def open_local_pool(worker_count):
    return open_pool(RuntimeOptions(worker_count, "local"))


@pytest.mark.parametrize("worker_count", [1, 3])
def test_pool_runs_consecutive_works_on_same_workers(worker_count):
    scoring, search = create_square_work(50, phase="scoring"), create_square_work(20, shared=2)
    threads = []
    with open_local_pool(worker_count) as pool:
        pool.run_work(scoring, on_result=lambda: threads.append(threading.current_thread()))
        pool.run_work(search)
    assert scoring.total == compute_sum_of_squares(50)
    assert search.total == 2 * compute_sum_of_squares(20)
    assert threads == [threading.current_thread()] * 50
    assert len(pool.worker_records) == worker_count
    assert sum(record.scoring_tasks for record in pool.worker_records) == 50
    assert sum(record.search_tasks for record in pool.worker_records) == 20


def test_scratch_is_reset_between_works():
    with open_local_pool(1) as pool:
        for work in (create_square_work(3), create_square_work(3)):
            pool.run_work(work)
            assert [task_count for _, _, task_count in work.results] == [1, 2, 3]


def test_pool_accepts_in_flight_results_when_stopped():
    work = create_square_work(10, seconds=600)
    with open_local_pool(2) as pool:
        pool.run_work(work, should_stop=lambda: len(work.leased_tasks) == 2)
    assert (len(work.results), work.leased_tasks, work.release_count) == (2, [], 0)


def test_pool_releases_task_and_drops_late_result_when_stop_is_ignored():
    unblock_event = threading.Event()
    blocked_work = FakeWork([FunctionTask(lambda _: unblock_event.wait())])
    next_work = create_square_work(5)
    with open_local_pool(1) as pool:
        pool.run_work(blocked_work, should_stop=lambda: bool(blocked_work.leased_tasks))
        unblock_event.set()
        pool.run_work(next_work)
    assert (blocked_work.results, blocked_work.release_count) == ([], 1)
    assert next_work.total == compute_sum_of_squares(5)


def test_pool_releases_all_tasks_when_callback_raises():
    def raise_interrupt():
        raise KeyboardInterrupt

    work = FakeWork([SquareTask(1), SquareTask(2, seconds=600)])
    with open_local_pool(2) as pool, pytest.raises(KeyboardInterrupt):
        pool.run_work(work, on_result=raise_interrupt)
    assert (work.leased_tasks, work.release_count) == ([], 1)


def test_pool_retries_failed_task_with_empty_scratch():
    scratch_copies = []

    def fail_once(workspace):
        scratch_copies.append(dict(workspace.scratch))
        workspace.scratch["state"] = "inconsistent"
        return 1 / (len(scratch_copies) - 1)

    work = FakeWork([FunctionTask(fail_once)])
    with open_local_pool(1) as pool:
        pool.run_work(work)
    assert (work.results, scratch_copies) == ([1.0], [{}, {}])


def test_pool_raises_when_task_fails_repeatedly():
    work = FakeWork([SquareTask(3), FunctionTask(lambda _: 1 / 0)])
    with (
        open_local_pool(1) as pool,
        pytest.raises(DistbnError, match="3 times with ZeroDivisionError"),
    ):
        pool.run_work(work)
    assert (work.total, work.leased_tasks) == (9, [])


def test_pool_raises_input_error_without_retry():
    def raise_input_error(_):
        raise InputError("column 'x' is invalid")

    work = FakeWork([FunctionTask(raise_input_error)])
    with open_local_pool(1) as pool, pytest.raises(InputError, match="column 'x' is invalid"):
        pool.run_work(work)
    assert work.release_count == 1


def test_pool_raises_when_unfinished_work_has_no_task():
    work = FakeWork([])
    work.leased_tasks.append("never leased")
    with (
        open_local_pool(2) as pool,
        pytest.raises(DistbnError, match=r"none of [12] workers received a task"),
    ):
        pool.run_work(work)


@pytest.mark.slow
def test_pool_accepts_each_task_once_under_faults():
    release_count = 0
    for seed in range(200):
        pool = Pool(FaultyExecutor(seed))
        works = create_square_work(30), create_square_work(10, shared=3)
        for work in works:
            pool.run_work(work)
            release_count += work.release_count
        assert [work.total for work in works] == [
            compute_sum_of_squares(30),
            3 * compute_sum_of_squares(10),
        ]
    assert release_count > 200


class ReservingWork(FakeWork):
    def __init__(self, tasks):
        super().__init__(tasks)
        self.cleared_worker_ids = []

    def has_reserved_task(self, worker_id):
        return False

    def clear_reservation(self, worker_id):
        self.cleared_worker_ids.append(worker_id)


def test_pool_releases_tasks_and_resends_input_when_shared_is_replaced():
    def wait_for_new_input(workspace):
        return SquareTask(3, seconds=600 if workspace.shared == 1 else 0).run(workspace)

    def replace_shared():
        if work.leased_tasks:
            work.shared = 2
        return False

    work = ReservingWork([FunctionTask(wait_for_new_input)])
    with open_local_pool(1) as pool:
        pool.run_work(work, should_stop=replace_shared)
    assert (work.total, work.release_count) == (2 * 9, 1)
    assert work.cleared_worker_ids == [0, 0], "once at the replacement, and once at the end"


class ScriptedExecutor(VirtualExecutor):
    def __init__(self, worker_count, script):
        super().__init__()
        self.script = script
        for _ in range(worker_count):
            self.add_worker()

    def start_task(self, worker_id, lease_id, task):
        for event, delay in self.script(worker_id, lease_id):
            self.schedule_event(event, delay)

    def get_lease_timeout(self, worker_id):
        return 2.0

    def remove_worker(self, worker_id):
        self.add_worker(0.5)


def test_pool_raises_when_task_kills_every_worker():
    executor = ScriptedExecutor(
        1, lambda worker_id, _: [(WorkerLeft(worker_id, "out of memory"), 0.1)]
    )
    with pytest.raises(DistbnError, match=r"lost 8 consecutive times.*out of memory"):
        Pool(executor).run_work(create_square_work(1))


def test_pool_tolerates_simultaneous_worker_losses():
    def script(worker_id, lease_id):
        if worker_id < 64:
            return [(WorkerLeft(worker_id, "node lost"), 0.1)]
        return [(TaskCompleted(worker_id, lease_id, (1,)), 0.1)]

    work = create_square_work(64)
    Pool(ScriptedExecutor(64, script)).run_work(work)
    assert (work.total, work.release_count) == (64, 64)


def test_heartbeats_renew_lease_of_long_task():
    def script(worker_id, lease_id):
        return [
            (TaskCompleted(worker_id, lease_id, (1,)), 30),
            *((Heartbeat(worker_id), t) for t in range(30)),
        ]

    work = create_square_work(1)
    Pool(ScriptedExecutor(1, script)).run_work(work)
    assert (work.total, work.release_count) == (1, 0)


@pytest.mark.parametrize("runtime", ["local", "auto"])
def test_short_run_never_imports_ray(runtime):
    program = f"""
import sys
from distbn.runtime.pool import RuntimeOptions, open_pool
from tests.support.fake_work import create_square_work
with open_pool(RuntimeOptions(2, {runtime!r})) as pool:
    pool.run_work(create_square_work(10))
ray_modules = {{"ray", "psutil", "cloudpickle", "distbn.runtime.actors.relay_process"}}
assert not ray_modules & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    "settings", [{"workers": 0}, {"runtime": "dask"}, {"runtime": "local", "address": "auto"}]
)
def test_runtime_options_reject_invalid_values(settings):
    with pytest.raises(InputError):
        RuntimeOptions(**settings)
