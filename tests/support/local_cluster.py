"""Runs the commands of cluster/local-cluster.sh."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]


def can_create_namespaces():
    probe = "ip link add name bridge0 type bridge && ip link add name link0 type veth"
    command = ["unshare", "--net", "--mount", "--pid", "--mount-proc", "--fork", "sh", "-c", probe]
    has_tools = all(shutil.which(tool) for tool in ("unshare", "nsenter", "ip", "pgrep"))
    return has_tools and subprocess.run(command, capture_output=True).returncode == 0


class LocalCluster:
    def __init__(self, directory):
        self.directory = directory

    def __call__(self, *arguments, check=True):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        command = [ROOT / "cluster" / "local-cluster.sh", self.directory, *map(str, arguments)]
        environment = os.environ | {"PATH": path, "no_proxy": "*"}
        process = subprocess.run(
            command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=900
        )
        assert process.returncode == 0 or not check, process.stdout + process.stderr
        return process

    def run_distbn(self, *arguments, check=True):
        return self("run", "python", "-m", "distbn", *arguments, check=check)

    def run_json_command(self, *arguments):
        return json.loads(self.run_distbn(*arguments, "--json").stdout)

    def read_progress(self, job_id):
        """Return the records of a job's progress log, read from the head node's directory."""
        logs = self.directory.glob(f"node1/session_2*/logs/{job_id}/progress.jsonl")
        return [json.loads(line) for log in logs for line in log.read_text().split("\n")[:-1]]


@contextmanager
def open_local_cluster():
    with tempfile.TemporaryDirectory(dir="/tmp") as parent:
        cluster = LocalCluster(Path(parent, "c"))
        cluster("up")
        try:
            yield cluster
        finally:
            cluster("down")


def wait_until(condition, timeout_seconds=300):
    deadline = time.monotonic() + timeout_seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"the condition is false after {timeout_seconds} s"
        time.sleep(0.2)
    return value
