"""Runs that earlier releases wrote stay usable, and new runs have the same keys and digests.

Each directory in tests/stored was written by one release (v1 during the development of 0.1.0),
with input paths replaced by /gone. Never regenerate these files. tests/storage/test_migration.py
covers the runs whose claims change in format version 2.
"""

import json
import shutil
import zipfile

import pytest

import distbn
from tests.support.fake_dashboard import JOB_ID, TOKEN, FakeDashboard
from tests.support.programs import ENVIRONMENT, ROOT, run_distbn
from tests.support.stored_runs import JSON_COMMANDS, LEARN_ARGUMENTS, create_in_memory_inputs

STORED = ROOT / "tests" / "stored"
RELEASES = ("v1", "0.1.0", "0.2.0")
RUNTIME = distbn.RuntimeOptions(1, "local")
INTERRUPTED_RUN_OPTIMA = {
    "v1/stopped": -2318.49,
    "v1/unscored": -1323.661478,
    "0.1.0/stopped": -2318.49,
    "0.1.0/unscored": -1329.830942,
    "0.2.0/stopped": -2318.49,
    "0.2.0/unscored": -1329.830942,
}


def list_runs(filename):
    paths = (path for release in RELEASES for path in STORED.glob(f"{release}/*/{filename}"))
    return sorted(str(path.parent.relative_to(STORED)) for path in paths)


RUNS = list_runs("result.json")
FINISHED_RUNS = [run for run in RUNS if run not in INTERRUPTED_RUN_OPTIMA]


@pytest.fixture
def run_directory(run, tmp_path, monkeypatch):
    """A copy of the stored `run`, next to its inputs in the current directory."""
    release, name = run.split("/")
    monkeypatch.chdir(shutil.copytree(STORED / release, tmp_path / release))
    return tmp_path / release / name


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def read_header(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("header.json"))


def list_key_paths(value, prefix=""):
    """Return the path of every key in a JSON value. All items of a list share one path."""
    if isinstance(value, list):
        return {path for item in value for path in list_key_paths(item, f"{prefix}[]")}
    if isinstance(value, dict):
        nested = (list_key_paths(item, f"{prefix}.{key}") for key, item in value.items())
        return {f"{prefix}.{key}" for key in value}.union(*nested)
    return set()


def list_file_keys(path):
    match path.suffix:
        case ".json":
            return list_key_paths(read_json(path))
        case ".jsonl":
            return list_key_paths([json.loads(line) for line in path.read_text().splitlines()])
        case ".csv":
            return {path.read_text().partition("\n")[0]}
        case ".npz":
            with zipfile.ZipFile(path) as archive:
                return {*archive.namelist(), *list_key_paths(read_header(path))}
    return set()


def assert_same_format(actual_directory, expected_directory, pattern="**/*.*"):
    """Keys may be added, but none may be removed."""
    for expected in expected_directory.glob(pattern):
        # Whether this progress file exists depends on timing.
        if expected.name != "scored.json":
            actual = actual_directory / expected.relative_to(expected_directory)
            assert actual.is_file()
            assert not list_file_keys(expected) - list_file_keys(actual), expected.name
    actual, expected = actual_directory / "checkpoint", expected_directory / "checkpoint"
    actual_manifest, expected_manifest = (read_json(d / "run.json") for d in (actual, expected))
    assert actual_manifest["options"] == expected_manifest["options"]
    assert actual_manifest["input"]["sha256"] == expected_manifest["input"]["sha256"]
    assert read_header(actual / "scores.npz")["run"] == read_header(expected / "scores.npz")["run"]


@pytest.mark.parametrize("run", RUNS)
def test_stored_result_is_readable(run_directory):
    expected = read_json(run_directory / "result.json")
    assert distbn.read_graph(run_directory).parents_by_name == expected["parents"]
    [status] = distbn.watch(run_directory)
    assert (status.status, status.history[-1].score) == (expected["status"], expected["score"])


@pytest.mark.slow
@pytest.mark.parametrize("run", RUNS)
def test_report_shows_stored_status_and_margins(run, run_directory):
    page = distbn.report(run_directory).read_text(encoding="utf-8")
    assert ("Proved optimal" in page) == (run in FINISHED_RUNS)
    assert ("Reversal margin" in page) == (run_directory / "margins.json").exists()


@pytest.mark.parametrize("run", list_runs("certificate.npz"))
def test_verify_accepts_stored_certificate(run_directory):
    verification = distbn.verify(run_directory, runtime=RUNTIME)
    assert verification.valid, verification.reason
    assert verification.bound == pytest.approx(read_json(run_directory / "result.json")["bound"])


@pytest.mark.parametrize(
    "run",
    [
        pytest.param(run, marks=pytest.mark.slow if run.endswith("stopped") else ())
        for run in INTERRUPTED_RUN_OPTIMA
    ],
)
def test_resume_reaches_optimum_when_stored_run_was_interrupted(run, run_directory):
    stored, history = read_json(run_directory / "result.json"), []
    has_certificate = (run_directory / "certificate.npz").exists()
    result = distbn.resume(run_directory, on_progress=history.append, runtime=RUNTIME)
    assert result.status == "optimal"
    assert result.score == pytest.approx(INTERRUPTED_RUN_OPTIMA[run], abs=1e-5)
    if run.endswith("stopped"):
        assert stored["score"] <= history[0].score <= history[0].bound <= stored["bound"]
    if has_certificate:
        assert distbn.verify(run_directory, runtime=RUNTIME).valid


@pytest.mark.parametrize("run", FINISHED_RUNS)
def test_resume_keeps_keys_and_analyses_when_stored_run_is_finished(run, run_directory):
    result = distbn.resume(run_directory, runtime=RUNTIME)
    assert result.status == "optimal"
    assert result.score == pytest.approx(read_json(STORED / run / "result.json")["score"])
    for path in (STORED / run).glob("*.json"):
        expected, actual = read_json(path), read_json(run_directory / path.name)
        assert expected.keys() <= actual.keys()
        if key := {"bootstrap.json": "resamples", "margins.json": "edges"}.get(path.name):
            for actual_entry, expected_entry in zip(actual[key], expected[key], strict=True):
                assert actual_entry.items() >= expected_entry.items()


@pytest.mark.slow
@pytest.mark.parametrize("run", [f"0.2.0/{name}" for name in LEARN_ARGUMENTS])
def test_learn_writes_stored_keys_and_run_digest(run_directory):
    arguments = LEARN_ARGUMENTS[run_directory.name].split()
    process = run_distbn("learn", *arguments, "--workers", 1, "--out", "new", cwd=".")
    assert process.returncode == 0, process.stderr
    assert_same_format(run_directory.with_name("new"), run_directory)


@pytest.mark.parametrize("run", ["0.2.0/in-memory-table", "0.2.0/in-memory-scores"])
def test_learn_writes_stored_input_digest_when_input_is_in_memory(run_directory):
    source, keywords = create_in_memory_inputs()[run_directory.name]
    distbn.learn(source, runtime=RUNTIME, out="new", **keywords)
    assert_same_format(run_directory.with_name("new"), run_directory)


@pytest.mark.parametrize("run", ["0.2.0/unscored"])
def test_learn_writes_stored_keys_when_scoring_is_unfinished(run_directory):
    distbn.learn(
        "table.csv", score="bdeu", certificate=True, time_limit=0, runtime=RUNTIME, out="new"
    )
    assert_same_format(run_directory.with_name("new"), run_directory, "checkpoint/*")


@pytest.fixture
def dashboard(run_directory, monkeypatch):
    """A dashboard whose job has finished with the files of `run_directory`."""
    monkeypatch.setitem(ENVIRONMENT, "RAY_AUTH_TOKEN", TOKEN)
    monkeypatch.setitem(ENVIRONMENT, "no_proxy", "127.0.0.1")
    with FakeDashboard() as server:
        server.job["status"] = "SUCCEEDED"
        for name in ("result.json", "progress.jsonl"):
            server.files[name] = (run_directory / name).read_bytes()
        yield server
        server.shutdown()


@pytest.mark.slow
@pytest.mark.parametrize("name", JSON_COMMANDS)
@pytest.mark.parametrize("run", ["0.2.0/finished"])
def test_json_output_has_stored_keys(run_directory, dashboard, name):
    arguments = JSON_COMMANDS[name].format(address=dashboard.address, job=JOB_ID).split()
    process = run_distbn(*arguments, "--json", cwd=".")
    assert process.returncode == 0, process.stderr
    expected = read_json(run_directory.with_name("outputs") / f"{name}.json")
    assert not list_key_paths(expected) - list_key_paths(json.loads(process.stdout))
