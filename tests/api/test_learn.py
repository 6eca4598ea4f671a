import json
import math
import os
import signal

import pytest

import distbn
from distbn.search.branch_and_cut import BranchAndCutSolver
from tests.support.programs import EXAMPLE, ROOT, read_progress_log, write_hard_scores, write_scores
from tests.support.reference import compute_score_by_name, create_random_scores, solve_by_subset_dp

ONE_WORKER = distbn.RuntimeOptions(workers=1)


@pytest.mark.parametrize("seed", range(3))
def test_learn_result_and_bounds_match_dynamic_programming(tmp_path, seed):
    tables, updates = create_random_scores(seed, 9), []
    source, out = write_scores(tmp_path / "a.jkl", tables), tmp_path / "run"
    result = distbn.learn(source, runtime=ONE_WORKER, out=out, on_progress=updates.append)
    optimum = solve_by_subset_dp(tables)
    assert (result.status, result.score) == ("optimal", pytest.approx(optimum))
    assert compute_score_by_name(tables, result.dag.parents_by_name) == pytest.approx(optimum)
    assert json.loads((out / "result.json").read_text()) == result.to_json()
    lines = read_progress_log(out)
    assert all(line["score"] - 1e-9 <= optimum <= line["bound"] + 1e-9 for line in lines)
    assert (lines[-1]["score"], lines[-1]["bound"]) == (result.score, result.bound)
    assert (updates[-1].score, updates[-1].bound) == (result.score, result.bound)


def test_learn_writes_no_files_when_out_is_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert distbn.learn(EXAMPLE, runtime=ONE_WORKER).folder is None
    assert not list(tmp_path.iterdir())


def test_learn_from_precomputed_scores_matches_learn_from_table(tmp_path):
    scores = distbn.score(EXAMPLE, score="bdeu", runtime=ONE_WORKER, out=tmp_path / "a.jkl.gz")
    expected = distbn.learn(EXAMPLE, score="bdeu", runtime=ONE_WORKER)
    for source in (scores, tmp_path / "a.jkl.gz"):
        result = distbn.learn(source, runtime=ONE_WORKER)
        assert result.score == pytest.approx(expected.score)
        assert result.essential_graph == expected.essential_graph


def test_max_parents_applies_to_precomputed_scores(tmp_path):
    tables = create_random_scores(0, 8)
    result = distbn.learn(
        write_scores(tmp_path / "a.jkl", tables), max_parents=2, runtime=ONE_WORKER
    )
    limited_tables = [
        {parents: score for parents, score in table.items() if len(parents) <= 2}
        for table in tables
    ]
    assert result.score == pytest.approx(solve_by_subset_dp(limited_tables))
    assert result.search_space.max_parents == 2


def test_learn_stops_when_gap_is_reached(tmp_path):
    result = distbn.learn(write_hard_scores(tmp_path / "a.jkl"), gap=3000, runtime=ONE_WORKER)
    assert result.status == "gap_reached"
    assert 0 < result.gap <= 3000


def test_learn_reports_memory_limit_when_solver_is_out_of_memory(monkeypatch):
    optimum = distbn.learn(EXAMPLE, runtime=ONE_WORKER).score
    monkeypatch.setattr(BranchAndCutSolver, "is_out_of_memory", True)
    result = distbn.learn(EXAMPLE, runtime=ONE_WORKER)
    assert result.status == "memory_limit"
    assert result.score < optimum < result.bound


def test_sigint_returns_incumbent_and_restores_handler(tmp_path):
    def send_sigint(progress):
        if progress.phase == "search" and not sent:
            sent.append(os.kill(os.getpid(), signal.SIGINT))

    sent, previous_handler = [], signal.getsignal(signal.SIGINT)
    result = distbn.learn(
        write_hard_scores(tmp_path / "a.jkl"), runtime=ONE_WORKER, on_progress=send_sigint
    )
    assert result.status == "interrupted"
    assert signal.getsignal(signal.SIGINT) is previous_handler


def test_sigterm_is_forwarded_after_result_is_written(tmp_path):
    def send_sigterm(progress):
        if progress.phase == "search":
            signal.raise_signal(signal.SIGTERM)

    out, result_existed = tmp_path / "run", []
    previous_handler = signal.signal(
        signal.SIGTERM, lambda *_: result_existed.append((out / "result.json").exists())
    )
    try:
        distbn.learn(EXAMPLE, out=out, on_progress=send_sigterm)
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
    assert result_existed == [True]


def test_learn_saves_incumbent_when_task_fails(tmp_path, monkeypatch):
    class FailingTask:
        def run(self, workspace):
            raise RuntimeError("injected failure")

    monkeypatch.setattr(BranchAndCutSolver, "lease_task", lambda self, worker_id: FailingTask())
    monkeypatch.setattr(BranchAndCutSolver, "release_task", lambda self, task: None)
    with pytest.raises(distbn.RunFailed, match="injected failure") as failure:
        distbn.learn(EXAMPLE, runtime=ONE_WORKER, out=tmp_path / "run")
    written = json.loads((tmp_path / "run" / "result.json").read_text())
    assert written == failure.value.result.to_json()
    assert written["status"] == "interrupted"
    monkeypatch.undo()
    assert written["score"] <= distbn.resume(tmp_path / "run").score <= written["bound"]


def test_run_failed_holds_result_when_disk_is_full(tmp_path, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(28, "No space left on device")

    with pytest.raises(distbn.RunFailed, match="No space left") as failure:
        distbn.learn(
            EXAMPLE,
            out=tmp_path / "run",
            on_progress=lambda _: monkeypatch.setattr(os, "fsync", raise_disk_full),
        )
    assert failure.value.result.status == "optimal"
    monkeypatch.undo()
    assert distbn.resume(tmp_path / "run").score == pytest.approx(failure.value.result.score)


@pytest.mark.parametrize(
    ("options", "flag"),
    [
        ({"time_limit": -1}, "--time-limit"),
        ({"time_limit": math.nan}, "--time-limit"),
        ({"gap": -0.1}, "--gap"),
        ({"max_parents": -1}, "--max-parents"),
        ({"max_parents": 10**30}, "--max-parents"),
        ({"max_parents": 2.5}, "--max-parents"),
        ({"memory": "lots"}, "--memory"),
        ({"memory": 4}, "--memory"),
        ({"seed": -1}, "--seed"),
        ({"score": distbn.ScoreSpec("bic", ess=5)}, "--ess"),
    ],
)
def test_learn_rejects_invalid_options(options, flag):
    with pytest.raises(distbn.InputError, match=flag):
        distbn.learn(EXAMPLE, **options)


def test_learn_rejects_table_options_for_precomputed_scores(tmp_path):
    source = write_scores(tmp_path / "a.jkl", create_random_scores(0, 5))
    with pytest.raises(distbn.InputError, match="--ignore and --score"):
        distbn.learn(source, score="bdeu", table=distbn.TableOptions(ignore="0"))


def test_learn_rejects_uri_source():
    with pytest.raises(distbn.InputError, match="only `distbn submit` reads"):
        distbn.learn("s3://bucket/a.csv")


def test_runtime_options_reject_excessive_local_worker_count():
    with pytest.raises(distbn.InputError, match="--workers is 100000"):
        distbn.RuntimeOptions(100_000, "local")


def test_time_limit_interrupts_blocked_input_read(tmp_path, monkeypatch):
    monkeypatch.setattr("distbn.pipeline.context._TIME_LIMIT_GRACE_SECONDS", 0)
    os.mkfifo(source := tmp_path / "a.jkl")
    with pytest.raises(distbn.DistbnError, match=r"a\.jkl: the time limit was reached"):
        distbn.learn(source, time_limit=0)
    source.write_text("")  # Unblocks the abandoned reader thread.


def test_result_statistics_count_only_current_invocation(tmp_path):
    result = distbn.learn(EXAMPLE, runtime=ONE_WORKER, out=tmp_path)
    assert result.statistics.scored_set_count >= result.search_space.parent_sets
    assert result.statistics.node_count > 0
    resumed = distbn.resume(tmp_path, runtime=ONE_WORKER)
    assert (resumed.statistics.scored_set_count, resumed.statistics.node_count) == (0, 0)


@pytest.mark.slow
def test_public_names_match_type_stub():
    source = (ROOT / "distbn" / "__init__.pyi").read_text()
    for name in distbn.__all__:
        assert f"from {getattr(distbn, name).__module__} import {name} as {name}\n" in source
