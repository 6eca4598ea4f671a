"""Runs on continuous tables in which the subset DP interrupts or follows scoring and search."""

from dataclasses import replace

import numpy as np
import pytest

import distbn
from distbn.api.options_builder import build_learn_options
from distbn.formats.archive import read_archive
from distbn.global_bound.subset_dp.search import SubsetDpSearch
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from distbn.pipeline.context import RunContext
from distbn.pipeline.input_source import InputSource
from distbn.pipeline.run import NewRun, ResumedRun
from tests.support.runs import execute_on_one_worker
from tests.support.subset_dp import sample_linear_model
from tests.support.verification import (
    ONE_WORKER,
    assert_invalid,
    claim_bounds,
    edit_certificate,
    verify_run,
)

pytestmark = pytest.mark.slow

EARLY_START = DEFAULT_PARAMETERS.override_values(
    subset_dp={"min_start_effort": 50_000, "min_inner_count": 6, "preferred_outer_count": 3}
)


def write_table(path, values):
    header = ",".join(f"v{v}" for v in range(len(values)))
    np.savetxt(path, values.T, delimiter=",", header=header, comments="")
    return path


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "table.csv", sample_linear_model(1, 9, density=0.8))


@pytest.fixture
def searches(monkeypatch):
    """The `SubsetDpSearch` objects that the test has created."""
    created, initialise = [], SubsetDpSearch.__init__

    def record_search(search, plan):
        created.append(search)
        initialise(search, plan)

    monkeypatch.setattr(SubsetDpSearch, "__init__", record_search)
    return created


def learn_with_parameters(table, out, parameters=EARLY_START, time_limit=None, **options):
    options = replace(build_learn_options(certificate=True, **options), parameters=parameters)
    return execute_on_one_worker(NewRun(InputSource(table, options), out), time_limit)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"score": "bge", "max_parents": "none"},
        {"score": "aic", "max_parents": 4},
        {"knowledge": {"required": [["v8", "v0"]], "tiers": [["v1", "v7"], ["v2", "v3"]]}},
    ],
)
def test_learn_proves_optimum_when_subset_dp_interrupts_scoring(options, table, tmp_path, searches):
    expected, out = distbn.learn(table, runtime=ONE_WORKER, **options), tmp_path / "run"
    assert not searches
    result = learn_with_parameters(table, out, **options)
    assert (result.status, result.bound) == ("optimal", result.score)
    assert result.score == pytest.approx(expected.score, abs=1e-6)
    assert not any("truncated" in note for note in result.notes)
    assert "global_subset_dp" in read_archive(out / "certificate.npz").arrays
    resumed = execute_on_one_worker(ResumedRun(out, parameters=EARLY_START))
    assert (resumed.status, resumed.search_space) == ("optimal", result.search_space)
    assert len(searches) == 1
    verification = verify_run(out)
    assert (verification.reason, verification.network_proved) == (None, True)


def test_learn_proves_optimum_when_subset_dp_interrupts_search(tmp_path, searches):
    table = write_table(tmp_path / "table.csv", sample_linear_model(0, 20, 1000, density=0.6))
    parameters = DEFAULT_PARAMETERS.override_values(
        subset_dp={"min_start_effort": 1, "effort_per_scored_set": 0, "start_time_fraction": 0}
    )
    result = learn_with_parameters(table, tmp_path / "run", parameters, 1000, max_parents=2)
    assert (result.status, result.search_space.max_parents) == ("optimal", 2)
    assert [search.optimum for search in searches] == [pytest.approx(result.score, abs=1e-6)]
    assert verify_run(tmp_path / "run").reason is None


@pytest.mark.parametrize(
    ("overrides", "status"),
    [
        ({}, "optimal"),
        ({"max_auto_effort": 1}, "search_space_optimal"),
        ({"bytes_per_family": 2**50}, "search_space_optimal"),
    ],
)
def test_learn_runs_subset_dp_after_round_when_it_is_within_limits(overrides, status, tmp_path):
    table = write_table(tmp_path / "table.csv", sample_linear_model(0, 12, 1000, density=0.8))
    enumeration = DEFAULT_PARAMETERS.enumeration
    parameters = DEFAULT_PARAMETERS.override_values(
        enumeration={"limits": enumeration.limits._replace(max_auto_seconds=0)},
        learning={"global_bound_effort_fraction": 0, "min_global_bound_effort": 1},
        subset_dp={"min_start_effort": 10**18, **overrides},
    )
    assert learn_with_parameters(table, tmp_path / "run", parameters).status == status


def test_learn_reports_activity_when_subset_dp_runs(table, monkeypatch):
    monkeypatch.setattr("distbn.pipeline.observers._HEARTBEAT_SECONDS", 0.0)
    options, updates = replace(build_learn_options(), parameters=EARLY_START), []
    execute_on_one_worker(NewRun(InputSource(table, options)), on_progress=updates.append)
    activities = {update.activity for update in updates}
    assert {"checking all parent sets 0%", "checking all parent sets 100%"} <= activities
    assert updates[-1].activity is None


def test_learn_continues_when_subset_dp_violates_global_constraint(table, tmp_path, searches):
    options = {"graph_class": distbn.GraphClass("dag", max_degree=3)}
    expected = distbn.learn(table, runtime=ONE_WORKER, **options)
    result = learn_with_parameters(table, tmp_path / "run", **options)
    assert result.status == "optimal"
    assert result.score == pytest.approx(expected.score, abs=1e-6)
    assert [search.optimum > result.score + 1 for search in searches] == [True]
    assert verify_run(tmp_path / "run").reason is None


def test_learn_uses_enumeration_when_table_is_ill_conditioned(tmp_path, searches):
    values = sample_linear_model(0, 8)
    values[0] = values[1:].sum(axis=0) + 1e-6 * values[0] / values[0].std()
    result = learn_with_parameters(write_table(tmp_path / "table.csv", values), tmp_path / "run")
    assert (result.status, searches) == ("optimal", [])


def test_learn_completes_first_round_when_analyses_are_requested(table, tmp_path, searches):
    result = learn_with_parameters(table, tmp_path / "run", top=2)
    assert (result.status, result.search_space.max_parents, searches) == ("optimal", None, [])


def test_margins_are_computed_when_subset_dp_has_truncated_scoring(table, tmp_path):
    result = learn_with_parameters(table, tmp_path / "run")
    assert result.search_space.max_parents is not None
    assert distbn.margins(tmp_path / "run", runtime=ONE_WORKER).status == "complete"


def test_resume_proves_optimum_when_time_limit_has_stopped_subset_dp(
    table, tmp_path, searches, monkeypatch
):
    out = tmp_path / "run"
    with monkeypatch.context() as patch:
        clock = property(lambda _: 1000.0 * any(search.progress for search in searches))
        patch.setattr(RunContext, "elapsed_seconds", clock)
        stopped = learn_with_parameters(table, out, time_limit=100)
    assert (stopped.status, searches[0].is_finished) == ("time_limit", False)
    assert verify_run(out).reason is None
    result = execute_on_one_worker(ResumedRun(out, parameters=EARLY_START))
    assert result.status == "optimal"
    assert stopped.score - 1e-6 <= result.score <= stopped.bound
    assert verify_run(out).reason is None


def test_verify_rejects_optimality_when_subset_dp_finds_better_dag(table, tmp_path):
    out = tmp_path / "run"
    result = distbn.learn(table, time_limit=0, runtime=ONE_WORKER, certificate=True, out=out)
    assert result.score < distbn.learn(table, runtime=ONE_WORKER).score - 0.01
    claim_bounds(out, result.score, result.score, status="optimal", network_proved=True)
    edit_certificate(out, lambda arrays: arrays.update(global_subset_dp=np.ones(1, np.int64)))
    assert_invalid(out, "bound")


def test_verify_rejects_optimality_when_subset_dp_proof_is_removed(table, tmp_path):
    learn_with_parameters(table, out := tmp_path / "run")
    edit_certificate(out, lambda arrays: arrays.pop("global_subset_dp"))
    assert_invalid(out, "bound")
