import threading
import time

import pytest

from distbn.errors import DistbnError, InputError
from distbn.options.runtime_options import RuntimeOptions
from distbn.runtime.actors import executor as actors
from distbn.runtime.actors.ray_target import RayTarget, select_ray_target
from distbn.runtime.auto_executor import AutoExecutor
from distbn.runtime.contention_monitor import ContentionMonitor, UsageSample
from distbn.runtime.executor import ExecutorFailed, WorkerJoined
from distbn.runtime.pool import Pool
from distbn.runtime.thread_executor import ThreadExecutor
from tests.support.fake_work import (
    FakeWork,
    FunctionTask,
    compute_sum_of_squares,
    create_square_work,
)


def compute_switch_seconds(thread_count, busy, cpu, idle, window=1):
    contention = ContentionMonitor(thread_count)
    for second in range(0, 3600, window):
        contention.record_sample(UsageSample(second, busy * second, cpu * second, idle * second))
        if contention.should_start_actors:
            return second
    return None


def test_contention_monitor_starts_actors_only_when_threads_block():
    assert compute_switch_seconds(16, busy=16, cpu=4, idle=12) == 4
    assert compute_switch_seconds(2, busy=2, cpu=1.5, idle=0.5) == 12
    assert compute_switch_seconds(2, busy=2, cpu=1.95, idle=0.05) is None, "threads scale"
    assert compute_switch_seconds(8, busy=1, cpu=1, idle=7) is None, "one task at a time"
    assert compute_switch_seconds(2, busy=2, cpu=1, idle=0) is None, "no idle core"
    assert compute_switch_seconds(8, busy=8, cpu=1, idle=7, window=10) is None, "compiling"


class FakeActorExecutor(ThreadExecutor):
    def __init__(self, target, event_queue, first_worker_id):
        super().__init__(first_worker_id + target.max_workers)
        self.event_queue = event_queue
        for worker_id in range(first_worker_id, first_worker_id + target.max_workers):
            event_queue.put(WorkerJoined(worker_id, "actor", worker_id))


class FailingActorExecutor(ThreadExecutor):
    def __init__(self, target, event_queue, first_worker_id):
        super().__init__(0)
        event_queue.put(ExecutorFailed(DistbnError("Ray could not start")))


@pytest.fixture
def open_eager_pool(monkeypatch):
    """Opens a pool on two threads that starts actors immediately."""
    executors = []

    def open_pool(target, actor_executor_class):
        monkeypatch.setattr(ContentionMonitor, "should_start_actors", True)
        monkeypatch.setattr(actors, "ActorExecutor", actor_executor_class)
        executors.append(AutoExecutor(target, thread_count=2, cluster_delay_seconds=0.0))
        return Pool(executors[0])

    yield open_pool
    executors[0].close()


@pytest.mark.parametrize("target", [RayTarget("embedded", 2), RayTarget("cluster", 5)])
def test_auto_executor_replaces_threads_without_losing_tasks_or_adding_cores(
    open_eager_pool, target
):
    running, peaks = set(), []

    def record_concurrency(_):
        running.add(threading.get_ident())
        peaks.append(len(running))
        time.sleep(0.005)
        running.remove(threading.get_ident())
        return (1,)

    pool = open_eager_pool(target, FakeActorExecutor)
    work = FakeWork([FunctionTask(record_concurrency)] * 80)
    pool.run_work(work)
    assert (work.total, work.release_count) == (80, 0)
    assert max(peaks) == pool.worker_count == target.max_workers
    nodes = [record.node for record in pool.worker_records if record.search_tasks > 1]
    assert nodes == ["actor"] * target.max_workers


def test_auto_executor_continues_on_threads_when_embedded_ray_fails(open_eager_pool, caplog):
    work = create_square_work(20)
    open_eager_pool(RayTarget("embedded", 2), FailingActorExecutor).run_work(work)
    assert work.total == compute_sum_of_squares(20)
    assert "Continuing without actors" in caplog.text


def test_auto_executor_raises_when_requested_cluster_fails(open_eager_pool):
    with pytest.raises(DistbnError, match="Ray could not start"):
        open_eager_pool(RayTarget("cluster", 2), FailingActorExecutor).run_work(
            create_square_work(20)
        )


def test_select_ray_target_prefers_option_to_environment(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:1")
    assert select_ray_target(RuntimeOptions()) == RayTarget("cluster", None, "127.0.0.1:1")
    assert select_ray_target(RuntimeOptions(3, address="auto")) == RayTarget("cluster", 3, "auto")
    monkeypatch.setenv("RAY_ADDRESS", "http://127.0.0.1:1")
    assert select_ray_target(RuntimeOptions(3)) == RayTarget("embedded", 3)
    with pytest.raises(InputError, match="distbn submit"):
        select_ray_target(RuntimeOptions(address="http://127.0.0.1:1"))
