"""A Ray cluster of three nodes, each with separate namespaces and working directory."""

import json
import re

import numpy as np
import pytest

import distbn
from distbn.runtime.node_check import REQUIREMENTS_VARIABLE
from tests.support.local_cluster import can_create_namespaces, open_local_cluster, wait_until

pytestmark = pytest.mark.ray

NODES = {"10.213.0.1", "10.213.0.2", "10.213.0.3"}
METRICS_PROGRAM = """
import os, pathlib, requests
token = pathlib.Path(os.environ["RAY_AUTH_TOKEN_PATH"]).read_text()
print(requests.get("http://10.213.0.1:8080", headers={"Authorization": f"Bearer {token}"}).text)
"""


@pytest.fixture(scope="module")
def cluster():
    if not can_create_namespaces():
        pytest.skip("creating network namespaces requires Linux, root and iproute2")
    with open_local_cluster() as cluster:
        yield cluster


def write_table(path, variable_count, row_count, padding=0):
    """Write noisy copies of preceding columns, and a last column of `padding` bytes per cell."""
    random = np.random.default_rng(0)
    columns = [random.random(row_count) < 0.5]
    while len(columns) < variable_count:
        first, second = (columns[index] for index in random.integers(len(columns), size=2))
        mixed = np.where(random.random(row_count) < 0.5, first, second)
        columns.append(mixed ^ (random.random(row_count) < 0.15))
    lines = [",".join([*(f"v{index}" for index in range(variable_count)), "padding"])]
    for row in np.where(np.transpose(columns), "y", "n"):
        lines.append(",".join([*row, "x" + random.bytes(padding // 2).hex()]))
    path.write_text("\n".join(lines) + "\n")
    return path


def test_job_runs_on_all_nodes_and_collects_identical_files(cluster, tmp_path):
    table = write_table(
        tmp_path / "large table.csv", variable_count=24, row_count=4000, padding=27_000
    )
    assert table.stat().st_size > 100 << 20
    local = distbn.learn(
        table,
        score="bdeu",
        max_parents=4,
        table=distbn.TableOptions(ignore="padding"),
        runtime=distbn.RuntimeOptions(1, "local"),
    )
    options = ["--ignore", "padding", "--score", "bdeu", "--max-parents", 4, "--runtime", "ray"]
    # The resamples extend the run until the last actor has joined.
    options += ["--resamples", 80]
    job_id = cluster.run_distbn("submit", table, *options).stdout.removesuffix("\n")
    table.unlink()

    final_status = cluster.run_json_command("watch", job_id)
    assert (final_status["state"], final_status["status"]) == ("succeeded", "optimal")
    result = cluster.run_json_command("collect", job_id, "--out", tmp_path / "run")
    assert result["score"] == final_status["score"] == pytest.approx(local.score, abs=1e-5)
    workers = result["workers"]
    assert {w["node"] for w in workers if w["scoring_tasks"] + w["search_tasks"]} == NODES

    [head_directory] = cluster.directory.glob(f"node1/session_2*/logs/{job_id}")
    files = {
        p.relative_to(head_directory): p.read_bytes()
        for p in head_directory.rglob("*")
        if p.is_file()
    }
    assert {name: (tmp_path / "run" / name).read_bytes() for name in files} == files
    token = (cluster.directory / "token").read_bytes()
    job_log = (head_directory.parent / f"job-driver-{job_id}.log").read_bytes()
    assert not any(token in content for content in [*files.values(), job_log])


def test_job_exports_metrics_and_mirrors_incumbent_when_stopped(cluster, tmp_path):
    table = write_table(tmp_path / "hard.csv", variable_count=150, row_count=30)
    options = ["--ignore", "padding", "--score", "bdeu", "--ess", 20, "--max-parents", 2]
    mirror_uri = (tmp_path / "mirror").as_uri()
    job_id = cluster.run_json_command(
        "submit", table.as_uri(), *options, "--workers", 3, "--out", mirror_uri
    )["id"]
    wait_until(lambda: cluster.read_progress(job_id))
    running = cluster.run_json_command("status", job_id)
    assert running["state"] == "running"
    assert running["gap"] == pytest.approx(running["bound"] - running["score"])

    def has_all_gauges():
        page = cluster("run", "python", "-c", METRICS_PROGRAM).stdout
        gauges = dict(
            re.findall(rf'^ray_distbn_(\w+).*ray_job="{job_id}".* (.*)$', page, re.MULTILINE)
        )
        names = {"score", "bound", "gap", "search_space_bound", "search_space_gap", "workers"}
        return gauges.keys() == names and float(gauges["workers"]) == 3

    wait_until(has_all_gauges)
    stopped = cluster.run_json_command("stop", job_id)
    assert (stopped["state"], stopped["status"]) == ("stopped", "interrupted")
    assert running["score"] <= stopped["score"] < stopped["bound"] <= running["bound"]
    result = json.loads((tmp_path / "mirror" / "result.json").read_text())
    assert result["score"] == stopped["score"]
    assert {worker["node"] for worker in result["workers"]} & NODES, "actors joined the threads"

    cluster.run_distbn("collect", job_id, "--out", tmp_path / "run")
    resumed = distbn.resume(
        tmp_path / "run", time_limit=0.5, runtime=distbn.RuntimeOptions(1, "local")
    )
    assert stopped["score"] <= resumed.score <= resumed.bound <= stopped["bound"] + 1e-6


def test_pool_uses_existing_ray_session_and_leaves_it_running(cluster):
    program = """
import ray
from distbn.runtime.pool import RuntimeOptions, open_pool
from tests.support.fake_work import compute_sum_of_squares, create_square_work
ray.init("auto", runtime_env={"py_modules": ["distbn", "tests"], "excludes": ["cases"]})
with open_pool(RuntimeOptions(2, "ray")) as pool:
    pool.run_work(work := create_square_work(10))
assert work.total == compute_sum_of_squares(10) and len(pool.worker_records) == 2
# Each node has one CPU, so this group is scheduled only if the actors have released their CPUs.
ray.get(ray.util.placement_group([{"CPU": 1}] * 3).ready(), timeout=60)
"""
    cluster("on", 1, "python", "-c", program)


def test_learn_on_node_uploads_package_and_rejects_dashboard_port(cluster, tmp_path):
    table = write_table(tmp_path / "small.csv", variable_count=5, row_count=100)
    learn = ["on", 2, "python", "-m", "distbn", "learn", table, "--ignore", "padding", "--json"]
    learn += ["--runtime", "ray", "--address"]
    result = json.loads(cluster(*learn, "10.213.0.1:6379", "--out", tmp_path / "run").stdout)
    assert result["status"] == "optimal"
    rejected = cluster(*learn, "10.213.0.1:8265", "--out", tmp_path / "rejected", check=False)
    assert rejected.returncode == 2
    assert "usually 6379" in rejected.stderr


def test_learn_fails_when_actor_node_lacks_library(cluster, tmp_path):
    table = write_table(tmp_path / "small.csv", variable_count=5, row_count=100)
    environment = ["env", f"{REQUIREMENTS_VARIABLE}=python>=3 absent-library"]
    learn = ["python", "-m", "distbn", "learn", table, "--ignore", "padding", "--runtime", "ray"]
    learn += ["--address", "10.213.0.1:6379", "--out", tmp_path / "run"]
    process = cluster("on", 2, *environment, *learn, check=False)
    assert process.returncode == 1
    assert "pip install absent-library" in process.stderr


def test_status_exits_2_when_token_or_job_is_invalid(cluster):
    unknown = ["python", "-m", "distbn", "status", "distbn-20270101-120000-000000"]
    for prefix, cause in [([], "has no job"), (["env", "RAY_AUTH_TOKEN=x"], "rejected the token")]:
        rejected = cluster("run", *prefix, *unknown, check=False)
        assert rejected.returncode == 2
        assert cause in rejected.stderr
