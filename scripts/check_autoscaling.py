"""Check a long search against Ray's real autoscaler, whose nodes here are local processes.

    python -m scripts.check_autoscaling INPUT [learn options]

Needs root, for namespaces with only loopback, and an input whose search lasts some minutes.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from distbn.runtime.actors.embedded import build_private_environment
from distbn.runtime.actors.executor import ActorExecutor
from distbn.runtime.actors.ray_target import RayTarget
from tests.support.local_cluster import wait_until

MAX_WORKER_NODES = 4
HEAD = "127.0.0.1:6379"
# The provider identifies the head by this id.
HEAD_ID = "f" * 51 + "00000"
CONFIG = {
    "cluster_name": "check",
    "max_workers": MAX_WORKER_NODES,
    "idle_timeout_minutes": 0.1,
    "provider": {
        # Selected by its type name, this provider needs a file that is not in Ray's wheel.
        "type": "external",
        "module": "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider",
        "head_node_id": HEAD_ID,
        "launch_multiple": True,
        "use_node_id_as_ip": True,
        "disable_node_updaters": True,
        "disable_launch_config_check": True,
    },
    "auth": {},
    "file_mounts": {},
    "cluster_synced_files": [],
    "initialization_commands": [],
    "setup_commands": [],
    "head_setup_commands": [],
    "worker_setup_commands": [],
    "head_start_ray_commands": [],
    "worker_start_ray_commands": [],
    "head_node_type": "ray.head.default",
    "available_node_types": {
        "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
        "worker": {
            "resources": {"CPU": 1, "object_store_memory": 200_000_000},
            "node_config": {},
            "max_workers": MAX_WORKER_NODES,
        },
    },
}


def start_head(home_directory):
    os.environ.update(
        build_private_environment(home_directory),
        RAY_FAKE_CLUSTER="1",
        RAY_enable_autoscaler_v2="1",
        RAY_CLOUD_INSTANCE_ID=HEAD_ID,
        AUTOSCALER_UPDATE_INTERVAL_S="1",
        RAY_API_SERVER_ADDRESS="http://127.0.0.1:8265",
    )
    (home_directory / "ray_bootstrap_config.yaml").write_text("{}")
    (config := home_directory / "config.json").write_text(json.dumps(CONFIG))
    subprocess.run(
        ["ray", "start", "--head", "--num-cpus=0", f"--autoscaling-config={config}"],
        env=os.environ | {"RAY_OVERRIDE_NODE_ID_FOR_TESTING": HEAD_ID},
        stdout=subprocess.DEVNULL,
        check=True,
    )


def run_distbn_json(*arguments):
    command = [sys.executable, "-m", "distbn", *map(str, arguments), "--json"]
    return json.loads(subprocess.check_output(command))


def check_autoscaling(home_directory, arguments):
    start_head(home_directory)
    import ray

    def count_worker_nodes():
        return sum(node["Alive"] for node in ray.nodes()) - 1

    def wait_for_node_count(count, cause):
        wait_until(lambda: count_worker_nodes() == count)
        print(f"{time.monotonic() - start_time:5.0f} s  {count} worker nodes: {cause}", flush=True)

    start_time = time.monotonic()
    ray.init(HEAD, log_to_driver=False)
    ray.get(ray.util.placement_group([{"CPU": 1}]).ready(), timeout=90)
    wait_for_node_count(1, "another job holds a CPU")
    with closing(ActorExecutor(RayTarget("cluster", None, HEAD))) as idle_executor:
        idle_executor.event_queue.get(timeout=300)
        time.sleep(15)
        assert count_worker_nodes() == 2, (
            f"a run without work made the cluster grow to {count_worker_nodes()} nodes"
        )
        wait_for_node_count(2, "a run without work has its one actor")
    wait_for_node_count(1, "that run has ended")
    job = run_distbn_json("submit", *arguments, "--runtime", "ray")["id"]
    wait_for_node_count(MAX_WORKER_NODES, "a search has requested more nodes")
    time.sleep(30)
    assert run_distbn_json("stop", job)["status"] == "interrupted", "use a harder input"
    workers = run_distbn_json("collect", job, "--out", home_directory / "run")["workers"]
    print(*workers, sep="\n")
    assert sum(worker["search_tasks"] > 0 for worker in workers) == MAX_WORKER_NODES - 1
    wait_for_node_count(1, "the search was stopped")


def main():
    if not sys.argv[1:]:
        sys.exit(__doc__)
    if os.getpid() != 1:
        # All of Ray's processes are killed when the namespace's PID 1 exits.
        isolated = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
        os.execvp("unshare", [*isolated, sys.executable, "-m", __spec__.name, *sys.argv[1:]])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home_directory:
        os.environ["RAY_TMPDIR"] = home_directory
        check_autoscaling(Path(home_directory), sys.argv[1:])


if __name__ == "__main__":
    main()
