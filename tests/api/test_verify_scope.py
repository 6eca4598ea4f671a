"""The scope that `verify` reports: the requested problem, or only the search space."""

import json

import pytest

import distbn
from distbn.cli.commands.verify import format_verification
from tests.support.verification import (
    assert_invalid,
    claim_bounds,
    edit_certificate,
    edit_json,
    edit_result,
    learn_certified,
    verify_run,
    verify_with_enumeration_limit,
    write_parity_table,
)


@pytest.fixture
def source(tmp_path):
    return write_parity_table(tmp_path / "parity.csv")


@pytest.fixture
def run_directory(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def unscored_result(source, run_directory):
    """The empty graph is optimal in this run's search space, and far from the optimum."""
    result = learn_certified(source, run_directory, time_limit=0)
    assert (result.search_space.max_parents, result.search_space.gap) == (0, 0)
    return result


def convert_to_version_1(result):
    search_space = result["search_space"]
    result.update(format_version=1, bound=search_space.pop("bound"), gap=search_space.pop("gap"))


def get_first_line(run_directory):
    return format_verification(verify_run(run_directory))[0]


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(
    "options",
    [{}, {"max_parents": "none"}, {"max_parents": 1}, {"graph_class": distbn.GraphClass("tree")}],
)
def test_scope_is_requested_problem_when_it_is_covered(source, run_directory, options, version):
    result = learn_certified(source, run_directory, **options)
    if version == 1:
        edit_json(run_directory / "result.json", convert_to_version_1)
    output = json.loads(json.dumps(verify_run(run_directory).to_json()))
    assert (output["scope"], output["status"]) == ("requested_problem", "optimal")
    assert output["bound"] == output["global_bound"] == output["search_space_bound"] == result.score
    assert output["tolerance"] == 1e-5
    assert get_first_line(run_directory).startswith("Valid: proved optimal.")


def test_verify_confirms_global_bound_when_nothing_is_scored(
    source, run_directory, unscored_result
):
    verification = verify_run(run_directory)
    assert (verification.scope, verification.network_proved) == ("requested_problem", False)
    assert verification.bound == unscored_result.bound >= distbn.learn(source).score
    assert verification.search_space_bound == unscored_result.score
    assert get_first_line(run_directory).startswith("Valid bound, with a gap of")


def test_verify_rejects_global_bound_below_proved_one(run_directory, unscored_result):
    score, bound = unscored_result.score, verify_run(run_directory).proved_bound
    claim_bounds(run_directory, score, bound - 1e-4, score)
    assert_invalid(run_directory, "on the requested problem is not proved")


@pytest.mark.usefixtures("unscored_result")
def test_verify_rejects_global_bound_without_proof(run_directory):
    def remove_global_arrays(arrays):
        for key in [key for key in arrays if key.startswith("global_")]:
            del arrays[key]

    edit_certificate(run_directory, remove_global_arrays)
    assert_invalid(run_directory, "proves no bound")


@pytest.mark.parametrize("max_cost", [0, 10**9])
@pytest.mark.parametrize("covered_size", [0, 2, 4, None])
def test_verify_rejects_search_space_optimum_as_optimal(
    run_directory, unscored_result, covered_size, max_cost
):
    score = unscored_result.score
    claim_bounds(run_directory, score, score, status="optimal", network_proved=True)
    edit_json(
        run_directory / "result.json",
        lambda result: result["search_space"].update(max_parents=covered_size),
    )
    reason = verify_with_enumeration_limit(run_directory, max_cost).reason
    assert ("not proved optimal" if covered_size == 0 else "omits") in reason


@pytest.mark.parametrize(
    ("status", "has_global_bound"),
    [
        ("search_space_optimal", True),
        ("search_space_optimal", False),
        ("search_space_gap_reached", True),
        ("time_limit", False),
    ],
)
def test_scope_is_search_space_when_outcome_holds_only_there(
    run_directory, unscored_result, status, has_global_bound
):
    score, bound = unscored_result.score, unscored_result.bound if has_global_bound else None
    claim_bounds(run_directory, score, bound, score, status=status)
    verification = verify_run(run_directory)
    assert (verification.scope, verification.status) == ("search_space", status)
    assert (verification.bound, verification.global_bound) == (score, bound)
    assert "search space only" in get_first_line(run_directory)
    assert "not ruled out" in get_first_line(run_directory)


@pytest.mark.parametrize(
    "fields", [{"status": "optimal"}, {"status": "gap_reached"}, {"network_proved": True}]
)
def test_verify_rejects_global_outcome_when_bound_is_null(run_directory, unscored_result, fields):
    claim_bounds(run_directory, unscored_result.score, None, unscored_result.score, **fields)
    assert_invalid(run_directory, "network_proved")


@pytest.mark.usefixtures("unscored_result")
@pytest.mark.parametrize("status", ["optimal", "gap_reached"])
def test_version_1_status_holds_for_search_space_when_limit_binds(run_directory, status):
    edit_json(run_directory / "result.json", convert_to_version_1)
    edit_result(run_directory, status=status, network_proved=status == "optimal")
    verification = verify_run(run_directory)
    assert (verification.scope, verification.status) == ("search_space", f"search_space_{status}")
    assert (verification.global_bound, verification.network_proved) == (None, False)
