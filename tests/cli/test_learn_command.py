import json
import os
import pty
import resource
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import distbn
from distbn.storage.run_directory import RunDirectory
from tests.support.programs import (
    ENVIRONMENT,
    EXAMPLE,
    TIMEOUT_SECONDS,
    build_command,
    read_progress_log,
    run_distbn,
    start_distbn,
    wait_until,
    write_hard_scores,
    write_scores,
)
from tests.support.reference import compute_score_by_name, create_hard_scores, create_random_scores

pytestmark = pytest.mark.slow

RUN_FILES = {"result.json", "edges.csv", "essential.dot", "essential.graphml", "progress.jsonl"}


def list_imported_modules(*arguments, cwd):
    environment = {**ENVIRONMENT, "PYTHONPROFILEIMPORTTIME": "1"}
    run = subprocess.run(
        build_command(*arguments),
        cwd=cwd,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    return {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}


def test_learn_json_prints_only_result_on_stdout(tmp_path):
    run = run_distbn("learn", EXAMPLE, "--json", cwd=tmp_path)
    [run_directory] = (tmp_path / "distbn-runs").iterdir()
    assert run.returncode == 0
    assert {path.name for path in run_directory.iterdir()} == RUN_FILES | {"checkpoint"}
    assert run.stdout == (run_directory / "result.json").read_text()
    assert json.loads(run.stdout)["status"] == "optimal"
    assert "\x1b" not in run.stderr


def test_summary_escapes_variable_names(tmp_path):
    rows = ["x,x", "y,y"] * 20
    (tmp_path / "a.csv").write_text("\n".join(["[bold]a -> b,c\x1b[2J", *rows]))
    run = run_distbn("learn", "a.csv", cwd=tmp_path)
    assert "'[bold]a -> b' -- 'c\\x1b[2J'" in run.stdout
    assert "Proved optimal" in run.stdout
    assert "\x1b" not in run.stdout + run.stderr


def test_startup_imports_only_required_modules(tmp_path):
    assert not {"numpy", "numba", "ray", "pydantic"} & list_imported_modules("--help", cwd=tmp_path)
    source = write_scores(tmp_path / "a.jkl", create_random_scores(0, 6))
    distbn.learn(source)
    unused_modules = {"ray", "rich", "pyarrow", "pandas", "networkx", "scipy.version", "pydantic"}
    assert not unused_modules & list_imported_modules("learn", source, "--workers=1", cwd=tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", None, "no such file"),
        ("a.csv", "", "empty"),
        ("a.csv", "p,q\nx,y\nx\n", "line 3"),
        ("a.csv", "p,p\nx,y\ny,x\n", "'p'"),
        ("a.jkl", "2\n0 1\n-1 0\n", "ends"),
        ("a.jkl", "3\nA 1\n-1 1 B\nB 1\n-1 1 A\nC 1\n-1 0\n", "'A', 'B' leads into a cycle"),
    ],
)
def test_learn_prints_one_error_and_leaves_no_directory_when_input_is_invalid(
    tmp_path, name, content, cause
):
    if content is not None:
        (tmp_path / name).write_text(content)
    run = run_distbn("learn", name, "--out", "run", cwd=tmp_path)
    assert (run.returncode, run.stdout) == (2, "")
    [message] = run.stderr.splitlines()
    assert name in message
    assert cause in message
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("out", [".", "existing.txt", "existing.txt/run"])
def test_learn_rejects_nonempty_output_directory(tmp_path, out):
    (tmp_path / "existing.txt").write_text("content")
    assert run_distbn("learn", EXAMPLE, "--out", out, cwd=tmp_path).returncode == 2
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "existing.txt": "content"
    }


def test_learn_fails_before_scoring_when_disk_is_full(tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    run = run_distbn("learn", EXAMPLE, "--out", "run", cwd=tmp_path, preexec_fn=limit_file_size)
    assert run.returncode == 1
    [message] = run.stderr.splitlines()
    assert "run.json: cannot be written" in message
    assert not list(tmp_path.iterdir())


def test_concurrent_runs_never_share_run_directory(tmp_path, monkeypatch):
    def try_create(create):
        try:
            (run_directory := create()).close()
        except distbn.InputError:
            return None
        return run_directory.path

    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(8) as threads:
        explicit_paths = list(
            threads.map(try_create, [lambda: RunDirectory.create_empty("run")] * 8)
        )
        generated_paths = set(
            threads.map(try_create, [lambda: RunDirectory.create_for_source(EXAMPLE)] * 8)
        )
    assert explicit_paths.count(None) == 7
    assert len(generated_paths - {None}) == 8


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("stage", ["starting", "searching"])
def test_learn_keeps_incumbent_when_signaled(tmp_path, signal_number, stage):
    source, out = write_hard_scores(tmp_path / "a.jkl"), tmp_path / "run"
    is_ready = out.exists if stage == "starting" else lambda: len(read_progress_log(out)) > 1
    with start_distbn("learn", source, "--out", out, "--workers=1", "--json", cwd=tmp_path) as run:
        wait_until(is_ready, run)
        run.send_signal(signal_number)
        stdout, stderr = run.communicate()
    result = json.loads(stdout)
    assert (run.returncode, result["status"]) == (128 + signal_number, "interrupted"), stderr
    assert result == json.loads((out / "result.json").read_text())
    assert result["score"] == max(line["score"] for line in read_progress_log(out))
    assert result["score"] == pytest.approx(
        compute_score_by_name(create_hard_scores(), result["parents"])
    )


def test_resume_accepts_killed_run_and_rejects_running_one(tmp_path):
    source, out = write_hard_scores(tmp_path / "a.jkl"), tmp_path / "run"
    with start_distbn("learn", source, "--out", out, "--workers=1", cwd=tmp_path) as run:
        wait_until(lambda: len(read_progress_log(out)) > 1, run)
        last_record = read_progress_log(out)[-1]
        rejected = run_distbn("resume", out, cwd=tmp_path)
        (out / "checkpoint" / "search.npz").unlink(missing_ok=True)
        wait_until((out / "checkpoint" / "search.npz").exists, run)
    assert rejected.returncode == 2
    assert "still active" in rejected.stderr
    assert run.returncode == -signal.SIGKILL
    resumed = run_distbn("resume", out, "--time-limit=0", "--json", cwd=tmp_path)
    result = json.loads(resumed.stdout)
    assert (resumed.returncode, result["status"]) == (0, "time_limit")
    assert last_record["score"] <= result["score"] <= result["bound"] <= last_record["bound"]


def test_learn_displays_live_view_when_stderr_is_terminal(tmp_path):
    source = write_hard_scores(tmp_path / "a.jkl")
    screen, terminal = pty.openpty()
    environment = {**ENVIRONMENT, "TERM": "xterm"}
    arguments = build_command("learn", source, "--workers=1", "--json", "--time-limit=120")
    with subprocess.Popen(
        arguments, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=terminal
    ) as run:
        os.close(terminal)
        output = b""
        while b"open subproblem" not in output:
            output += os.read(screen, 4096)
        run.terminate()
        assert json.loads(run.stdout.read())["status"] == "interrupted"
    os.close(screen)
    assert b"bound" in output


def test_score_never_overwrites_output_file(tmp_path):
    first = run_distbn("score", EXAMPLE, "--out", "a.jkl", "--json", cwd=tmp_path)
    written = (tmp_path / "a.jkl").read_text()
    report = json.loads(first.stdout)
    assert len(written.splitlines()) == 1 + len(report["variables"]) + report["parent_sets"]
    assert run_distbn("score", EXAMPLE, "--out", "a.jkl", cwd=tmp_path).returncode == 2
    assert (tmp_path / "a.jkl").read_text() == written


def test_version_flag_prints_version(tmp_path):
    assert run_distbn("--version", cwd=tmp_path).stdout == f"distbn {distbn.__version__}\n"


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_learn_exits_on_signal_when_input_blocks(tmp_path, signal_number):
    os.mkfifo(tmp_path / "a.csv")
    with start_distbn("learn", "a.csv", cwd=tmp_path) as run, (tmp_path / "a.csv").open("w"):
        run.send_signal(signal_number)
        stdout, stderr = run.communicate(timeout=TIMEOUT_SECONDS)
    assert (run.returncode, stdout) == (128 + signal_number, "")
    assert stderr == "Interrupted, without waiting for a result.\n"
