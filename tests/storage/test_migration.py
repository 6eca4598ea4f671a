"""Version 1 runs never claim more about the requested problem than they proved.

distbn 0.2.0 wrote tests/stored/0.2.0-scopes, with its work budget lowered so that `auto` binds.
"""

import json
import os
import shutil
from contextlib import closing

import pytest

import distbn
from distbn.storage import progress_log
from distbn.storage.manifest import read_manifest
from distbn.storage.progress_log import ProgressLog
from distbn.storage.run_store import open_run_store
from tests.support.fake_dashboard import JOB_ID, TOKEN, FakeDashboard
from tests.support.programs import ROOT, read_progress_log

STORED = ROOT / "tests" / "stored" / "0.2.0-scopes"
RUNTIME = distbn.RuntimeOptions(1, "local")
# For each run: its migrated status, whether its bound is global, and the start of its headline.
EXPECTED = {
    "auto-limit": ("search_space_optimal", False, "Best of all networks with up to 1 parent;"),
    "auto-chordal": ("search_space_optimal", False, "Best of all chordal networks with up to 2"),
    "auto-gap": ("search_space_gap_reached", False, "Within 556.2227 of the best of all networks"),
    "user-limit": ("optimal", True, "Proved optimal among all networks with up to 1 parent."),
    "user-limit-truncated": ("time_limit", False, "Stopped at the time limit: the best network"),
    "tree": ("optimal", True, "Proved optimal among all spanning trees."),
}
OPTIMUM_OF_ALL_DAGS = -1035.676436541089


@pytest.fixture
def directory(name, tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored") / name


def read_json(path):
    return json.loads(path.read_bytes())


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {str(path.relative_to(directory)): path.read_bytes() for path in paths}


def migrate_run(directory):
    with open_run_store(directory):
        return read_files(directory)


@pytest.mark.parametrize("name", EXPECTED)
def test_readers_keep_global_bound_only_when_request_was_covered(name, directory):
    expected_status, is_global, _ = EXPECTED[name]
    [status] = distbn.watch(directory)
    assert status.status == expected_status
    stored_entries = [*read_progress_log(directory), read_json(directory / "result.json")]
    stored_bounds = [entry["bound"] for entry in stored_entries]
    assert [record.search_space_bound for record in status.history] == stored_bounds
    assert [record.bound for record in status.history] == [
        bound if is_global else None for bound in stored_bounds
    ]
    assert read_files(directory) == read_files(STORED / name)


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPECTED)
def test_report_states_migrated_claim(name, directory):
    _, is_global, headline = EXPECTED[name]
    page = distbn.report(directory).read_text(encoding="utf-8")
    assert f"<h2>{headline}" in page
    assert ("Proved optimal" in page) == is_global
    assert page.count("hold only for the search space") == 3 * (name == "auto-limit")


@pytest.mark.parametrize("name", EXPECTED)
def test_migration_rewrites_files_and_keeps_digest(name, directory):
    expected_status, is_global, _ = EXPECTED[name]
    stored, digest = read_json(directory / "result.json"), read_manifest(directory).digest
    [status] = distbn.watch(directory)
    files = migrate_run(directory)
    result = read_json(directory / "result.json")
    assert (result["status"], result["network_proved"]) == (expected_status, is_global)
    for key in ("bound", "gap"):
        assert result[key] == (stored[key] if is_global else None)
        assert result["search_space"][key] == stored[key]
    for path in (*directory.glob("*.json"), directory / "checkpoint" / "run.json"):
        assert read_json(path)["format_version"] == 2
    assert [(e["bound"], e["search_space_bound"]) for e in read_progress_log(directory)] == [
        (record.bound, record.search_space_bound) for record in status.history[:-1]
    ]
    assert read_manifest(directory).digest == digest
    assert migrate_run(directory) == files


@pytest.mark.parametrize(
    ("name", "scope"), [("auto-limit", "search_space"), ("user-limit", "requested_problem")]
)
def test_migration_sets_scope_of_analyses(directory, scope):
    stored_gap = read_json(directory / "audit.json")["gap"]
    migrate_run(directory)
    result, margins, bootstrap, audit = (
        read_json(directory / f"{name}.json")
        for name in ("result", "margins", "bootstrap", "audit")
    )
    parts = (*result["alternatives"], margins, bootstrap, *bootstrap["resamples"], audit)
    assert {part["scope"] for part in parts} == {scope}
    assert audit["search_space_gap"] == stored_gap
    max_gap = stored_gap if scope == "requested_problem" else None
    assert (audit["gap"], audit["gap_interval"]) == (max_gap, [stored_gap, max_gap])


@pytest.mark.parametrize("name", ["user-limit"])
def test_migration_narrows_scope_when_pruned_sets_were_not_covered(directory):
    result, margins = (read_json(directory / name) for name in ("result.json", "margins.json"))
    result["notes"] += ["Of the parent sets that pruning drops, those of up to 0 parents are"]
    (directory / "result.json").write_text(json.dumps(result))
    (directory / "margins.json").write_text(json.dumps(margins | {"max_parents": 0}))
    migrate_run(directory)
    result, margins = (read_json(directory / name) for name in ("result.json", "margins.json"))
    assert result["status"] == "optimal"
    assert result["alternatives"][0]["scope"] == margins["scope"] == "search_space"


@pytest.mark.parametrize("name", ["user-limit"])
def test_migration_claims_no_global_bound_when_run_was_killed(directory):
    (directory / "result.json").unlink()
    line_count = len(read_progress_log(directory))
    with (directory / "progress.jsonl").open("a") as log:
        log.write('{"seconds": 9, "sco')
    lines = migrate_run(directory)["progress.jsonl"].splitlines()
    assert [json.loads(line)["bound"] for line in lines] == [None] * line_count


@pytest.mark.parametrize("completed_count", range(6))
@pytest.mark.parametrize("name", ["auto-limit", "user-limit"])
def test_migration_completes_when_previous_one_crashed(directory, completed_count, monkeypatch):
    expected = migrate_run(shutil.copytree(directory, directory.with_name("copy")))
    [expected_status], replace, targets = distbn.watch(directory), os.replace, []

    def replace_until_crash(source, target):
        if len(targets) == completed_count:
            raise SystemExit
        targets.append(replace(source, target))

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_until_crash)
        with pytest.raises(SystemExit):
            migrate_run(directory)
    assert [*distbn.watch(directory)] == [expected_status]
    assert migrate_run(directory) == expected


@pytest.mark.parametrize("name", ["auto-limit", "user-limit"])
def test_log_size_of_version_1_selects_same_lines(directory):
    stored_lines = (directory / "progress.jsonl").read_bytes().splitlines(keepends=True)
    with open_run_store(directory) as store:
        lines = (directory / "progress.jsonl").read_bytes().splitlines(keepends=True)
        for count in range(len(lines) + 1):
            size = store.directory.convert_log_size(sum(map(len, stored_lines[:count])))
            assert size == sum(map(len, lines[:count]))


def test_lock_follows_replaced_log(tmp_path, monkeypatch):
    """The second writer opens the old file, and must not get its lock once that is replaced."""
    with closing(ProgressLog(tmp_path, is_new=True)) as log:
        sleep = progress_log.time.sleep

        def replace_log_once(seconds):
            monkeypatch.setattr(progress_log.time, "sleep", sleep)
            log.replace_content(b"new\n")

        monkeypatch.setattr(progress_log, "_LOCK_TIMEOUT_SECONDS", 0.2)
        monkeypatch.setattr(progress_log.time, "sleep", replace_log_once)
        with pytest.raises(distbn.InputError, match="still active"):
            ProgressLog(tmp_path, is_new=False)
    assert read_files(tmp_path) == {"progress.jsonl": b"new\n"}


@pytest.mark.parametrize("name", ["auto-limit", "user-limit"])
def test_job_commands_migrate_version_1_job(directory, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", TOKEN)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with FakeDashboard() as server:
        server.job["status"] = "SUCCEEDED"
        server.files.update(read_files(directory))
        status = distbn.status(JOB_ID, address=server.address)
        distbn.collect(JOB_ID, tmp_path / "collected", address=server.address)
        server.shutdown()
    assert [status] == [*distbn.watch(directory)]
    assert read_files(tmp_path / "collected") == migrate_run(directory)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["auto-limit", "auto-gap"])
def test_resume_proves_global_optimum_and_logs_only_true_bounds(directory):
    stored_count = len(read_progress_log(directory))
    result = distbn.resume(directory, max_parents="none", runtime=RUNTIME)
    assert (result.status, result.score) == ("optimal", pytest.approx(OPTIMUM_OF_ALL_DAGS))
    entries = read_progress_log(directory)
    assert [entry["bound"] for entry in entries[:stored_count]] == [None] * stored_count
    bounds = [entry["bound"] for entry in entries if entry["bound"] is not None]
    assert bounds == sorted(bounds, reverse=True)
    assert bounds[-1] == pytest.approx(OPTIMUM_OF_ALL_DAGS)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["auto-limit", "auto-chordal", "user-limit"])
def test_verify_accepts_run_that_margins_migrated(name, directory):
    is_global = EXPECTED[name][1]
    margins = distbn.margins(directory, absent=1, runtime=RUNTIME)
    verification = distbn.verify(directory, runtime=RUNTIME)
    assert verification.valid, verification.reason
    assert margins.scope == verification.scope
    assert (margins.scope == "requested_problem") == is_global
