"""Actors on an embedded Ray. Starting it takes seconds, so the tests share one instance."""

import ipaddress
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from distbn.compiled.cache import get_cache_directory
from distbn.errors import DistbnError, InputError
from distbn.options.runtime_options import RuntimeOptions
from distbn.runtime.pool import open_pool
from tests.support.fake_work import (
    FakeWork,
    FunctionTask,
    compute_sum_of_squares,
    create_square_work,
)
from tests.support.ports import reserve_closed_port

pytestmark = pytest.mark.ray


def get_process_state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    return handlers, os.environ.get("HOME"), [name for name in os.environ if "RAY" in name]


def list_ray_processes(parent=None):
    [relay] = [
        child
        for child in psutil.Process(parent).children()
        if "distbn.runtime.actors.relay" in child.cmdline()
    ]
    return [relay, *relay.children(recursive=True)], Path(relay.cmdline()[-1])


@pytest.fixture(scope="module")
def pool():
    before = get_process_state()
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("RAY_ADDRESS", raising=False)
        with open_pool(RuntimeOptions(2, "ray")) as pool:
            pool.run_work(create_square_work(2))
            patch.undo()
            assert get_process_state() == before
            yield pool
            processes, home_directory = list_ray_processes()
    assert [process for process in processes if process.is_running()] == []
    assert not home_directory.exists()


def test_actors_run_consecutive_works(pool):
    for shared in (2, 3):
        work = create_square_work(20, seconds=0.02, shared=shared)
        pool.run_work(work)
        assert work.total == shared * compute_sum_of_squares(20)
        assert len({pid for _, pid, _ in work.results} - {os.getpid()}) == 2
        assert sum(task_count == 1 for _, _, task_count in work.results) == 2, "scratch is reused"


def test_ray_listens_on_loopback_only(pool):
    sockets = [item for process in list_ray_processes()[0] for item in process.net_connections()]
    addresses = [end.ip for item in sockets for end in (item.laddr, item.raddr) if end]
    assert len(addresses) > 10
    assert all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in addresses)


def test_actors_have_token_kernel_cache_and_writable_input(pool):
    def inspect_actor(workspace):
        from ray._private.authentication.authentication_utils import is_token_auth_enabled

        return is_token_auth_enabled(), get_cache_directory(), workspace.shared.flags.writeable

    work = FakeWork([FunctionTask(inspect_actor)], shared=np.zeros(10**6))
    pool.run_work(work)
    assert work.results == [(True, get_cache_directory().absolute(), True)]


def test_stop_request_reaches_busy_actors(pool):
    work = create_square_work(4, seconds=600)
    pool.run_work(work, should_stop=lambda: len(work.leased_tasks) == 2)
    next_work = create_square_work(4)
    pool.run_work(next_work)
    assert next_work.total == compute_sum_of_squares(4)


def test_actor_errors_propagate_to_caller(pool):
    def raise_input_error(_):
        raise InputError("column 'x' is invalid")

    with pytest.raises(InputError, match=r"^column 'x' is invalid$"):
        pool.run_work(FakeWork([FunctionTask(raise_input_error)]))
    with pytest.raises(DistbnError, match=r"3 times with .*ZeroDivisionError"):
        pool.run_work(FakeWork([FunctionTask(lambda _: 1 / 0)]))


def test_killed_actor_is_replaced_and_its_task_released(pool, tmp_path):
    def crash_once(_):
        if not (tmp_path / "crashed").exists():
            (tmp_path / "crashed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return (7,)

    work = FakeWork([FunctionTask(crash_once)])
    pool.run_work(work)
    assert (work.total, work.release_count) == (7, 1)
    pool.run_work(
        create_square_work(2000, seconds=0.05), should_stop=lambda: len(pool.worker_records) == 3
    )
    assert (len(pool.worker_records), pool.worker_count) == (3, 2)


def test_relay_cleans_up_when_caller_is_killed():
    program = """
from distbn.runtime.pool import RuntimeOptions, open_pool
from tests.support.fake_work import create_square_work
with open_pool(RuntimeOptions(1, "ray", None)) as pool:
    pool.run_work(create_square_work(1))
    print("working", flush=True)
    pool.run_work(create_square_work(1, seconds=600))
"""
    environment = os.environ | {"RAY_ADDRESS": "local"}
    with subprocess.Popen(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, env=environment
    ) as caller:
        try:
            assert caller.stdout.readline() == b"working\n"
            processes, home_directory = list_ray_processes(caller.pid)
        finally:
            caller.kill()
    relay, *descendants = processes
    deadline = time.monotonic() + 30
    while home_directory.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not home_directory.exists()
    assert len(descendants) > 3
    assert [process for process in descendants if process.is_running()] == []
    # The relay is now an orphan, and a container may have no init process to reap it.
    assert all(process.status() == "zombie" for process in psutil.wait_procs([relay], 1)[1])


@pytest.mark.parametrize("address", ["127.0.0.1:{port}", "no-port"])
def test_pool_raises_input_error_when_address_is_unreachable(address):
    with (
        reserve_closed_port() as port,
        open_pool(RuntimeOptions(1, "ray", address.format(port=port))) as unreachable_pool,
        pytest.raises(InputError, match="No Ray cluster responds"),
    ):
        unreachable_pool.run_work(create_square_work(1))
