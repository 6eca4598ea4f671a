import json
import math
import os
import random
import shutil

import pyarrow.csv
import pytest

import distbn
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from distbn.pipeline.input_locator import require_input
from distbn.pipeline.run import ResumedRun
from distbn.storage.manifest import read_manifest
from tests.support.programs import EXAMPLE, read_progress_log, write_scores
from tests.support.reference import create_random_scores, solve_by_subset_dp
from tests.support.runs import create_new_run, execute_on_one_worker

ONE_WORKER = distbn.RuntimeOptions(workers=1)
TWO_WORKERS = distbn.RuntimeOptions(workers=2, runtime="local")
TABLES = create_random_scores(2, 10)
CHECKPOINT_AT_EVERY_POLL = DEFAULT_PARAMETERS.override_values(
    pipeline={"min_checkpoint_interval_seconds": 0.0, "max_checkpoint_time_fraction": math.inf}
)


@pytest.fixture
def stopped_run(tmp_path):
    """The directory of a run on the adjacent `a.jkl` that stopped before its search."""
    distbn.learn(write_scores(tmp_path / "a.jkl", TABLES), time_limit=0, out=tmp_path / "run")
    return tmp_path / "run"


@pytest.fixture
def unscored_run(tmp_path):
    """The directory of a run on the adjacent `a.csv` that stopped before scoring."""
    source = shutil.copy(EXAMPLE, tmp_path / "a.csv")
    table = distbn.TableOptions(ignore=["Mood"])
    distbn.learn(source, score="bdeu", table=table, time_limit=0, out=tmp_path / "run")
    return tmp_path / "run"


def compute_unscored_optimum():
    return distbn.learn(EXAMPLE, score="bdeu", table=distbn.TableOptions(ignore="Mood")).score


def copy_at_each_write(monkeypatch, run_directory, request):
    """Return the result, and copies of `run_directory` as a crash during a write would leave it."""
    copies, sync = [], os.fsync

    def copy_then_sync(descriptor):
        if (run_directory / "checkpoint" / "run.json").exists():
            copies.append(
                shutil.copytree(run_directory, run_directory.with_name(f"crash-{len(copies)}"))
            )
        sync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", copy_then_sync)
        result = execute_on_one_worker(request)
    return result, copies[:6] + copies[6:][-16:]


def assert_resumes_to(run_directory, optimum, **options):
    result = distbn.resume(run_directory, runtime=TWO_WORKERS, **options)
    assert (result.status, result.score) == ("optimal", pytest.approx(optimum))
    lines = read_progress_log(run_directory)
    bounds = [line["bound"] for line in lines]
    assert bounds == sorted(bounds, reverse=True)
    assert bounds[-1] >= optimum - 1e-6
    for key in ("seconds", "score"):
        assert [line[key] for line in lines] == sorted(line[key] for line in lines)
    assert not list(run_directory.rglob("*.tmp"))


def test_resume_recovers_from_crash_during_search_checkpoint(tmp_path, monkeypatch):
    source, out = write_scores(tmp_path / "a.jkl", TABLES), tmp_path / "run"
    request = create_new_run(source, out, parameters=CHECKPOINT_AT_EVERY_POLL)
    _, copies = copy_at_each_write(monkeypatch, out, request)
    assert len(copies) > 6
    optimum = solve_by_subset_dp(TABLES)
    for copy in copies:
        assert_resumes_to(copy, optimum)


@pytest.mark.slow
def test_resume_recovers_from_crash_while_truncated_scores_are_replaced(unscored_run, monkeypatch):
    optimum = compute_unscored_optimum()
    assert read_progress_log(unscored_run)[-1]["bound"] > optimum
    request = ResumedRun(unscored_run, parameters=CHECKPOINT_AT_EVERY_POLL)
    _, copies = copy_at_each_write(monkeypatch, unscored_run, request)
    for copy in copies:
        assert_resumes_to(copy, optimum)


def test_resume_continues_scoring_from_checkpoint(tmp_path, monkeypatch):
    out = tmp_path / "run"
    request = create_new_run(EXAMPLE, out, parameters=CHECKPOINT_AT_EVERY_POLL)
    original, copies = copy_at_each_write(monkeypatch, out, request)
    *_, latest = (copy for copy in copies if (copy / "checkpoint" / "scoring.npz").exists())
    resumed = distbn.resume(latest, runtime=ONE_WORKER)
    assert (resumed.score, resumed.search_space) == (original.score, original.search_space)
    assert resumed.workers[0].scoring_tasks < original.workers[0].scoring_tasks
    assert not (latest / "checkpoint" / "scoring.npz").exists()


def test_resume_does_not_repeat_finished_search(stopped_run):
    first = distbn.resume(stopped_run, runtime=ONE_WORKER)
    second = distbn.resume(stopped_run, runtime=ONE_WORKER)
    assert (second.status, second.dag) == ("optimal", first.dag)
    assert sum(worker.search_tasks for worker in second.workers) == 0
    assert second.seconds.total > first.seconds.search


def test_resume_needs_no_input_when_scoring_is_complete(stopped_run):
    (stopped_run.parent / "a.jkl").unlink()
    assert_resumes_to(
        stopped_run.rename(stopped_run.with_name("moved")), solve_by_subset_dp(TABLES)
    )


def test_resume_finds_input_moved_with_run_directory(unscored_run):
    (moved := unscored_run.with_name("elsewhere")).mkdir()
    for name in ("run", "a.csv"):
        unscored_run.with_name(name).rename(moved / name)
    assert require_input(read_manifest(moved / "run")).options.table.ignore == ("Mood",)
    assert_resumes_to(moved / "run", compute_unscored_optimum())


def test_resume_requires_input_when_scoring_is_incomplete(unscored_run):
    unscored_run.with_name("a.csv").unlink()
    with pytest.raises(distbn.InputError, match=r"a\.csv.*--input"):
        distbn.resume(unscored_run)
    assert_resumes_to(unscored_run, compute_unscored_optimum(), source=EXAMPLE)


def test_resume_checks_digest_of_in_memory_table(tmp_path):
    table = pyarrow.csv.read_csv(EXAMPLE)
    distbn.learn(table, time_limit=0, out=tmp_path)
    with pytest.raises(distbn.InputError, match="changed"):
        distbn.resume(tmp_path, source=table.slice(1))
    assert_resumes_to(tmp_path, distbn.learn(EXAMPLE).score, source=table)


def test_resume_rejects_changed_input(stopped_run):
    write_scores(stopped_run.with_name("a.jkl"), create_random_scores(4, 10))
    with pytest.raises(distbn.InputError, match=r"a\.jkl: the input has changed"):
        distbn.resume(stopped_run)


@pytest.mark.parametrize("name", ["run.json", "scores.npz", "search.npz"])
@pytest.mark.parametrize("kept_fraction", [0, 0.5, 0.99])
def test_resume_rejects_truncated_file(stopped_run, name, kept_fraction):
    path, original_result = (
        stopped_run / "checkpoint" / name,
        (stopped_run / "result.json").read_bytes(),
    )
    os.truncate(path, int(kept_fraction * path.stat().st_size))
    with pytest.raises(distbn.InputError, match=f"{name}: the checkpoint is corrupt"):
        distbn.resume(stopped_run)
    assert (stopped_run / "result.json").read_bytes() == original_result


@pytest.mark.parametrize("name", ["scores.npz", "search.npz"])
@pytest.mark.slow
def test_resume_rejects_changed_byte_or_returns_same_result(stopped_run, name):
    path, rng = stopped_run / "checkpoint" / name, random.Random(0)
    original, expected = path.read_bytes(), distbn.resume(stopped_run, time_limit=0)
    messages = []
    for index in rng.sample(range(len(original)), 60):
        path.write_bytes(original[:index] + bytes([original[index] ^ 0x11]) + original[index + 1 :])
        try:
            result = distbn.resume(stopped_run, time_limit=0)
        except distbn.InputError as error:
            messages.append(str(error))
        else:
            assert (result.dag, result.bound) == (expected.dag, expected.bound)
    assert len(messages) > 30
    assert all(name in message for message in messages)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest["options"].update(max_parents=1), "does not belong"),
        (lambda manifest: manifest["options"].update(unknown_key=1), "unknown_key"),
        (lambda manifest: manifest.update(format_version=3), "format version 3"),
    ],
)
def test_resume_rejects_edited_manifest(stopped_run, change, message):
    path = stopped_run / "checkpoint" / "run.json"
    change(manifest := json.loads(path.read_text()))
    path.write_text(json.dumps(manifest))
    with pytest.raises(distbn.InputError, match=message):
        distbn.resume(stopped_run)


def test_resume_leaves_other_directory_unchanged(tmp_path):
    with pytest.raises(distbn.InputError, match="not a run directory"):
        distbn.resume(tmp_path)
    assert not list(tmp_path.iterdir())
