"""Check that a search on a real cluster tolerates faults that are injected while it runs.

    python -m scripts.check_faults INPUT --optimum SCORE [learn options]

Needs root, as cluster/local-cluster.sh does, and an input whose search lasts over a minute. A table
needs `--max-parents N` or `none`, so that the run ends with a proof.
"""

import argparse
import contextlib
import time
from pathlib import Path

import psutil

from tests.support.local_cluster import open_local_cluster, wait_until

TOLERANCE = 0.01


def find_actor_processes(cluster, node):
    namespace_process = psutil.Process(int((cluster.directory / f"node{node}.pid").read_text()))
    actors = []
    for process in namespace_process.children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.name().startswith("ray::Worker"):
                actors.append(process)
    return actors


def wait_for_busy_actor(cluster, node, excluded=None):
    """Return an actor of the node once it has used 3 s of CPU time and is running a task."""

    def find_busy_actors():
        actors = [actor for actor in find_actor_processes(cluster, node) if actor != excluded]
        return [a for a in actors if a.cpu_times().user > 3 and ".run" in a.cmdline()[0]]

    return wait_until(find_busy_actors)[0]


def inject_faults(cluster):
    """Yield the name of each fault after injecting it."""
    killed_actor = wait_for_busy_actor(cluster, 2)
    killed_actor.kill()
    yield "killed an actor"
    wait_for_busy_actor(cluster, 2, excluded=killed_actor)
    cluster("kill", 2)
    yield "killed a node"
    cluster("add", 4)
    wait_for_busy_actor(cluster, 4)
    yield "added a node"
    wait_for_busy_actor(cluster, 3)
    cluster("cut", 3)
    yield "cut a link"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument("input", type=Path)
    parser.add_argument("--optimum", type=float, required=True, help="the known optimal score")
    arguments, options = parser.parse_known_args()
    with open_local_cluster() as cluster:
        job = cluster.run_json_command(
            "submit", arguments.input.resolve(), "--runtime", "ray", *options
        )["id"]
        wait_until(lambda: cluster.read_progress(job))
        start_time = time.monotonic()
        for fault in inject_faults(cluster):
            status = cluster.run_json_command("status", job)
            gaps = f"gap {status['gap']}, search-space gap {status['search_space_gap']}"
            print(f"{time.monotonic() - start_time:5.0f} s  {fault}; {gaps}", flush=True)
            assert status["state"] == "running", "the search ended too soon; use a harder input"
        cluster.run_distbn("watch", job)
        result = cluster.run_json_command("collect", job, "--out", cluster.directory / "run")
        bounds = [line["bound"] for line in cluster.read_progress(job) if line["bound"] is not None]
    print(f"{result['status']}: {result['score']}, {len(bounds)} bounds, lowest {min(bounds)}")
    print(*result["workers"], sep="\n")
    assert result["status"] == "optimal"
    assert abs(result["score"] - arguments.optimum) <= TOLERANCE
    assert min(bounds) >= arguments.optimum - TOLERANCE
    assert any(w["node"].endswith(".4") and w["search_tasks"] for w in result["workers"])


if __name__ == "__main__":
    main()
