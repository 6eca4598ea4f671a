"""Runs distbn as a subprocess, and writes inputs for end-to-end tests."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.reference import create_hard_scores

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "docs" / "examples" / "commute.csv"
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT)}
# Long enough for the first test to compile the kernels.
TIMEOUT_SECONDS = 300


def build_command(*arguments):
    return [sys.executable, "-m", "distbn", *map(str, arguments)]


def run_distbn(*arguments, cwd, **options):
    return subprocess.run(
        build_command(*arguments),
        cwd=cwd,
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
        **options,
    )


@contextmanager
def start_distbn(*arguments, cwd):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        build_command(*arguments), cwd=cwd, env=ENVIRONMENT, text=True, **pipes
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.005)


def read_progress_log(run_directory):
    path = run_directory / "progress.jsonl"
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("\n")]


def write_scores(path, local_scores):
    lines = [str(len(local_scores))]
    for child, family_scores in enumerate(local_scores):
        lines.append(f"{child} {len(family_scores)}")
        lines += [" ".join(map(str, (score, len(s), *s))) for s, score in family_scores.items()]
    path.write_text("\n".join(lines) + "\n")
    return path


def write_hard_scores(path):
    return write_scores(path, create_hard_scores())
