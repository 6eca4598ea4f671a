"""Runs that reach or approach their time limit during scoring."""

import numpy as np
import pytest

import distbn
from distbn.enumeration.enumerator import FamilyEnumerator
from distbn.options.parameters.enumeration import LevelParameters
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from distbn.pipeline.context import RunContext
from distbn.storage.status_reader import read_run_status
from tests.support.programs import EXAMPLE
from tests.support.runs import create_new_run, execute_on_one_worker

ONE_WORKER = distbn.RuntimeOptions(workers=1)


@pytest.fixture
def slow_score(monkeypatch):
    """Each arc scores 1. The clock advances only by one second per scored family."""

    def score_family(child, parents):
        calls.append(child)
        return 1.0 * len(parents)

    calls = []
    monkeypatch.setattr(RunContext, "elapsed_seconds", property(lambda context: float(len(calls))))
    return score_family


def test_learn_returns_unproved_dag_when_time_limit_is_zero():
    result = distbn.learn(EXAMPLE, time_limit=0, runtime=ONE_WORKER)
    assert (result.status, result.search_space.max_parents) == ("time_limit", 0)
    assert result.search_space.larger_sets > 0
    assert result.score == pytest.approx(distbn.evaluate(EXAMPLE, result.dag).score)
    assert any("truncated" in note for note in result.notes)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"graph_class": "tree"},
        {"graph_class": distbn.GraphClass("tree", max_degree=2)},
        {"knowledge": {"adjacent": [["Mood", "Season"]], "ancestors": [["Home", "Weather"]]}},
        {"graph_class": "chordal", "knowledge": {"adjacent": [["Mood", "Season"]]}},
    ],
)
def test_learn_satisfies_constraints_when_time_limit_is_zero(options, tmp_path):
    result = distbn.learn(
        EXAMPLE, time_limit=0, runtime=ONE_WORKER, out=tmp_path, certificate=True, **options
    )
    evaluation = distbn.evaluate(EXAMPLE, result.dag, **options)
    assert (result.status, evaluation.violations) == ("time_limit", ())
    assert result.score == pytest.approx(evaluation.score)
    assert result.search_space.larger_sets == len(result.dag.arcs) > 0
    assert distbn.verify(tmp_path, runtime=ONE_WORKER).reason is None
    optimal_result = distbn.learn(EXAMPLE, runtime=ONE_WORKER, **options)
    assert distbn.resume(tmp_path, runtime=ONE_WORKER).score == pytest.approx(optimal_result.score)


@pytest.mark.slow
@pytest.mark.parametrize("max_degree", [None, 2])
@pytest.mark.parametrize("knowledge", [None, {"required": [["v1", "v0"]]}])
def test_learn_returns_large_tree_when_time_limit_is_zero(max_degree, knowledge):
    table = np.random.default_rng(0).integers(2, size=(30, 300))
    options = {"graph_class": distbn.GraphClass("tree", None, max_degree), "knowledge": knowledge}
    result = distbn.learn(table, time_limit=0, runtime=ONE_WORKER, **options)
    assert (result.status, len(result.dag.arcs)) == ("time_limit", 299)
    assert distbn.evaluate(table, result.dag, **options).violations == ()


def test_scheduler_reports_incumbent_during_long_scoring(slow_score):
    updates = []
    result = distbn.learn(
        EXAMPLE, score=slow_score, max_parents=8, runtime=ONE_WORKER, on_progress=updates.append
    )
    assert (result.status, result.score) == ("optimal", 36)
    scoring_updates = [
        progress
        for progress in updates
        if progress.phase == "scoring" and progress.score is not None
    ]
    assert scoring_updates[0].scored < 0.5
    assert 0 < max(progress.score for progress in scoring_updates) < result.score
    assert all(progress.bound >= result.score for progress in updates if progress.bound is not None)
    scores = [progress.score for progress in updates if progress.score is not None]
    assert scores == sorted(scores)


def test_scheduler_reserves_search_time_when_scoring_is_slow(slow_score):
    updates = []
    result = distbn.learn(
        EXAMPLE,
        score=slow_score,
        max_parents=8,
        time_limit=1500,
        runtime=ONE_WORKER,
        on_progress=updates.append,
    )
    assert next(progress.seconds for progress in updates if progress.phase == "search") < 1500
    assert result.status == "time_limit"
    assert result.search_space.max_parents < 8
    assert result.score == len(result.dag.arcs) > 0


@pytest.mark.slow
def test_scheduler_resumes_scoring_when_search_of_truncated_scores_finishes(monkeypatch):
    optimum, updates = distbn.learn(EXAMPLE, runtime=ONE_WORKER).score, []
    # The first scoring round gets no time, and every later round its normal fraction.
    fractions = iter([0.0])
    monkeypatch.setattr(
        "distbn.pipeline.scheduler.compute_deadline",
        lambda context, fraction: context.elapsed_seconds + 1000 * next(fractions, fraction),
    )
    result = distbn.learn(EXAMPLE, time_limit=1000, runtime=ONE_WORKER, on_progress=updates.append)
    assert (result.status, result.score) == ("optimal", pytest.approx(optimum))
    assert any(
        progress.search_space_bound < optimum for progress in updates if progress.phase == "search"
    )
    assert all(
        progress.bound >= optimum - 1e-6 for progress in updates if progress.bound is not None
    )


@pytest.mark.slow
@pytest.mark.parametrize("certificate", [False, True])
@pytest.mark.parametrize("time_limit", [None, 4])
def test_logged_bound_is_valid_and_nonincreasing_during_scoring(
    certificate, time_limit, monkeypatch, tmp_path
):
    leases, lease, updates = [], FamilyEnumerator.lease_task, []
    monkeypatch.setattr(
        FamilyEnumerator,
        "lease_task",
        lambda *arguments: leases.append(arguments) or lease(*arguments),
    )
    monkeypatch.setattr(RunContext, "elapsed_seconds", property(lambda context: float(len(leases))))
    level = LevelParameters(max_task_seconds=1e-5)
    request = create_new_run(
        EXAMPLE,
        tmp_path,
        score="loglik",
        max_parents=2,
        certificate=certificate,
        parameters=DEFAULT_PARAMETERS.override_values(enumeration={"level": level}),
    )
    result = execute_on_one_worker(request, time_limit, updates.append)
    logged_bounds = [record.bound for record in read_run_status(tmp_path).history]
    first = next(progress for progress in updates if progress.bound is not None)
    assert (first.phase, first.bound) == ("scoring", logged_bounds[0])
    assert logged_bounds == sorted(logged_bounds, reverse=True)
    assert logged_bounds[-1] == result.bound
    assert not certificate or distbn.verify(tmp_path, runtime=ONE_WORKER).reason is None
    optimal_result = distbn.resume(tmp_path, runtime=ONE_WORKER)
    assert optimal_result.status == "optimal"
    assert all(record.bound >= optimal_result.score for record in read_run_status(tmp_path).history)
