"""Full disks, read-only mounts and concurrent runs. Each test mounts in a private namespace."""

import json
import shlex
import subprocess
import sys

import numpy as np
import pytest

import distbn
from tests.support.programs import ENVIRONMENT, EXAMPLE, TIMEOUT_SECONDS, build_command, run_distbn

pytestmark = pytest.mark.slow

DISTBN_COMMAND = shlex.join(build_command())
KERNEL_PROGRAM = """
from distbn.cli.compile_notice import install_compile_notice
from distbn.compiled.kernel import kernel

@kernel
def double(x):
    return 2 * x

install_compile_notice()
print(double(21))
"""


def write_chain_table(path):
    """Write a chain of 70 variables, which has more edges than a summary lists."""
    noise = np.random.default_rng(0).random((500, 70)) < 0.1
    np.savetxt(path, noise.cumsum(axis=1) % 2, "x%d", ",")


@pytest.fixture
def run_on_small_disk(tmp_path):
    """Runs a shell script in `tmp_path`, where `disk` is a file system of 256 kB."""

    def run_script(lines):
        script = f"mount -t tmpfs -o size=256k none disk && {{ {lines}\n}}"
        return subprocess.run(
            ["sh", "-c", 'unshare --map-root-user --mount sh -c "$0"', script],
            cwd=tmp_path,
            env=ENVIRONMENT,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )

    (tmp_path / "disk").mkdir()
    if run_script("true").returncode:
        pytest.skip("unprivileged mount namespaces are unavailable")
    return run_script


def test_learn_prints_graph_and_resumes_when_disk_is_full(tmp_path, run_on_small_disk):
    write_chain_table(tmp_path / "a.csv")
    run = run_on_small_disk(f"""
        head -c 252k /dev/zero > disk/filler
        {DISTBN_COMMAND} learn a.csv --no-header --class tree --out disk/run; echo "exit $?"
        rm disk/filler; {DISTBN_COMMAND} resume disk/run --json > resumed.json""")
    assert run.stdout.endswith("exit 1\n")
    assert "No space left on device). Once the directory is writable, `distbn resume`" in run.stderr
    edges = json.loads((tmp_path / "resumed.json").read_text())["essential_graph"]["undirected"]
    assert len(edges) == 69
    assert all(f"  {tail} -- {head}\n" in run.stdout for tail, head in edges)


def test_error_names_stdout_when_disk_is_full(run_on_small_disk):
    run = run_on_small_disk(f"""
        head -c 256k /dev/zero > disk/filler
        {DISTBN_COMMAND} compare '[a][b|a]' '[a][b]' > disk/differences""")
    assert run.returncode == 1
    assert run.stderr == "error: stdout: cannot be written (No space left on device).\n"


def test_read_only_run_directory_allows_only_reading_commands(tmp_path, run_on_small_disk):
    distbn.learn(EXAMPLE, certificate=True, out=tmp_path / "run")
    commands = ["verify run", "watch run", "resume run", f"learn {shlex.quote(str(EXAMPLE))}"]
    run = run_on_small_disk(
        "cp -r run disk && mount -o remount,ro disk && cd disk\n"
        + "\n".join(f"{DISTBN_COMMAND} {command} > /dev/null; echo $?" for command in commands)
    )
    assert run.stdout.split() == ["0", "0", "2", "2"]
    resumed, learned = run.stderr.splitlines()
    assert "Work on a copy" in resumed
    assert "--out" in learned


@pytest.mark.parametrize(
    "setup_command", ["mount -o remount,ro disk", "head -c 256k /dev/zero > disk/filler"]
)
def test_kernel_runs_when_cache_is_unwritable(tmp_path, run_on_small_disk, setup_command):
    (tmp_path / "program.py").write_text(KERNEL_PROGRAM)
    run = run_on_small_disk(
        f"{setup_command}; NUMBA_CACHE_DIR=disk/cache {shlex.quote(sys.executable)} program.py"
    )
    assert (run.returncode, run.stdout) == (0, "42\n")
    assert "Every run will" in run.stderr


def test_concurrent_first_runs_fill_one_kernel_cache(tmp_path):
    def start_program():
        return subprocess.Popen(
            [sys.executable, "program.py"],
            cwd=tmp_path,
            env={**ENVIRONMENT, "NUMBA_CACHE_DIR": "cache"},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    (tmp_path / "program.py").write_text(KERNEL_PROGRAM)
    first = [run.communicate() for run in (start_program(), start_program())]
    assert [stdout for stdout, _ in first] == ["42\n"] * 2
    assert any("only once" in stderr for _, stderr in first)
    assert start_program().communicate() == ("42\n", "")


def test_summary_truncates_edges_when_run_directory_exists(tmp_path):
    write_chain_table(tmp_path / "a.csv")
    run = run_distbn("learn", "a.csv", "--no-header", "--class=tree", cwd=tmp_path)
    assert "  and 9 more, in edges.csv\n" in run.stdout
