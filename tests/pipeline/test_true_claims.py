"""Every bound and every `optimal` holds for all DAGs, however little was scored."""

import functools
import json
import math
import random
from graphlib import TopologicalSorter

import numpy as np
import pytest

import distbn
from distbn.options.limits import Limits
from distbn.options.parameters.enumeration import LevelParameters
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from distbn.pipeline.context import RunContext, open_run_context
from distbn.pipeline.run import ResumedRun, execute_run
from distbn.runtime.lease_manager import LeaseManager
from distbn.solvers import defaults
from tests.support.log_determinants import FORCED_PARAMETERS
from tests.support.naive_scores import compute_local_score
from tests.support.reference import list_subsets, solve_by_subset_dp
from tests.support.runs import create_new_run
from tests.support.strategies import create_plugin_set

VARIABLE_COUNT = 7
TOLERANCE = 1e-5
ONE_WORKER = distbn.RuntimeOptions(1, "local")
SCORES = {"parity": ["bic", "bdeu", "aic"], "gaussian": ["bic", "bge"]}


def sample_parity_table(generator):
    """Column 4 is the noisy parity of columns 0 to 3, so no smaller set predicts it."""
    table = generator.integers(2, size=(400, VARIABLE_COUNT))
    table[:, 4] = (table[:, :4].sum(axis=1) + (generator.random(400) < 0.03)) % 2
    table[:, 5] = np.where(generator.random(400) < 0.8, table[:, 4], table[:, 5])
    return table


def sample_dense_gaussian_table(generator):
    table = generator.normal(size=(200, VARIABLE_COUNT))
    for child in range(1, VARIABLE_COUNT):
        weights = generator.uniform(0.5, 1.5, child) * generator.choice([-1, 0, 1, 1], child)
        table[:, child] += table[:, :child] @ weights
    return table


def write_table(directory, kind, seed):
    generator = np.random.default_rng(seed)
    sample = sample_parity_table if kind == "parity" else sample_dense_gaussian_table
    table = sample(generator)[:, generator.permutation(VARIABLE_COUNT)]
    path, header = directory / "table.csv", ",".join("abcdefg")
    np.savetxt(path, table, "%.6g", ",", header=header, comments="")
    return path


def score_all_families(request):
    """Score every parent set with the naive formulas."""
    source = request.input_source
    return [
        {
            parents: compute_local_score(source.data, source.options.score, child, parents)
            for parents in list_subsets(set(range(VARIABLE_COUNT)) - {child})
        }
        for child in range(VARIABLE_COUNT)
    ]


def create_low_budget_parameters(global_bound_effort=0):
    """`auto` covers single parents only, in many short tasks, and a bound is always shown."""
    limits = DEFAULT_PARAMETERS.enumeration.limits._replace(max_auto_seconds=0.0)
    return DEFAULT_PARAMETERS.override_values(
        enumeration={"limits": limits, "level": LevelParameters(max_task_seconds=1e-5)},
        learning={
            "min_global_bound_effort": global_bound_effort,
            "global_bound_effort_fraction": 0,
        },
        pipeline={"min_seconds_before_scoring_bound": 0.0},
    )


@pytest.fixture
def execute_with_task_clock(monkeypatch):
    """Return a function that executes a run whose clock advances by one per assignment of tasks."""
    ticks, assign_tasks = [], LeaseManager.assign_tasks
    monkeypatch.setattr(
        LeaseManager, "assign_tasks", lambda *arguments: ticks.append(assign_tasks(*arguments))
    )
    monkeypatch.setattr(RunContext, "elapsed_seconds", property(lambda _: float(len(ticks))))

    def execute(request, time_limit=None, runtime=ONE_WORKER, on_progress=None, gap=0.0):
        ticks.clear()
        with open_run_context(Limits(time_limit, gap), runtime, on_progress) as context:
            return execute_run(request, context)

    return execute


def assert_true_claims(result, scores, updates):
    optimum = solve_by_subset_dp(scores)
    actual_score = math.fsum(scores[v][parents] for v, parents in enumerate(result.dag.parents))
    assert result.score == pytest.approx(actual_score, abs=TOLERANCE)
    assert result.bound >= optimum - TOLERANCE
    assert result.network_proved == (result.status == "optimal") == (result.gap == 0)
    if result.status == "optimal":
        assert result.score == pytest.approx(optimum, abs=TOLERANCE)
    if (covered_size := result.search_space.max_parents) is not None:
        scores = [{p: s for p, s in local.items() if len(p) <= covered_size} for local in scores]
    assert solve_by_subset_dp(scores) - TOLERANCE <= result.search_space.bound <= result.bound
    log = (result.folder / "progress.jsonl").read_text().splitlines()
    logged_bounds = [json.loads(line)["bound"] for line in log]
    reported_bounds = [progress.bound for progress in updates if progress.bound is not None]
    assert min(logged_bounds + reported_bounds) >= optimum - TOLERANCE
    assert np.diff(logged_bounds, prepend=math.inf).max() <= TOLERANCE
    assert logged_bounds[-1] == result.bound


def check_random_run(execute, directory, kind, seed, runtime=ONE_WORKER):
    """Stop a run at a random point, resume it to another, and then resume it to its end."""
    rng = random.Random(seed)
    parameters = create_low_budget_parameters(global_bound_effort=rng.choice([0, 10**7, 10**8]))
    max_parents, certificate = rng.choice(["auto", "none"]), rng.random() < 0.5
    request = create_new_run(
        write_table(directory, kind, seed),
        directory / "run",
        score=rng.choice(SCORES[kind]),
        max_parents=max_parents,
        certificate=certificate,
        parameters=parameters,
    )
    scores, resumed = score_all_families(request), ResumedRun(directory / "run", None, parameters)
    for invocation, time_limit in [
        (request, rng.randrange(12)),
        (resumed, rng.randrange(60)),
        (resumed, None),
    ]:
        updates = []
        result = execute(invocation, time_limit, runtime, updates.append)
        assert_true_claims(result, scores, updates)
        if certificate:
            assert distbn.verify(result.folder, runtime=ONE_WORKER).reason is None
    assert result.status == "optimal" or (
        result.status == "search_space_optimal" and max_parents == "auto"
    )


@pytest.mark.slow
@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize("seed", range(9))
def test_claims_hold_when_run_is_stopped_and_resumed(kind, seed, execute_with_task_clock, tmp_path):
    check_random_run(execute_with_task_clock, tmp_path, kind, seed)


@pytest.mark.ray
@pytest.mark.parametrize(("kind", "seed"), [("parity", 20), ("gaussian", 21)])
def test_claims_hold_on_ray(kind, seed, tmp_path):
    parameters = create_low_budget_parameters()
    request = create_new_run(
        write_table(tmp_path, kind, seed), tmp_path / "run", certificate=True, parameters=parameters
    )
    scores, resumed = score_all_families(request), ResumedRun(tmp_path / "run", None, parameters)
    for invocation, time_limit in [(request, None), (resumed, 600)]:
        updates, runtime = [], distbn.RuntimeOptions(2, "ray")
        with open_run_context(Limits(time_limit), runtime, updates.append) as context:
            result = execute_run(invocation, context)
        assert_true_claims(result, scores, updates)
        assert distbn.verify(result.folder, runtime=ONE_WORKER).reason is None
    assert result.status == "optimal"


@pytest.fixture
def create_parity_run(tmp_path):
    path, parameters = write_table(tmp_path, "parity", 0), create_low_budget_parameters()
    return functools.partial(create_new_run, path, tmp_path / "run", parameters=parameters)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("max_parents", "time_limit", "gap", "expected"),
    [
        ("auto", None, 0.0, "search_space_optimal"),
        ("auto", None, 1e6, "gap_reached"),
        ("auto", 10**6, 0.0, "optimal"),
        ("auto", 0, 0.0, "time_limit"),
        ("none", None, 0.0, "optimal"),
        (1, None, 0.0, "optimal"),
    ],
)
def test_status_refers_to_requested_problem(
    max_parents, time_limit, gap, expected, create_parity_run, execute_with_task_clock
):
    request = create_parity_run(max_parents=max_parents)
    assert execute_with_task_clock(request, time_limit, gap=gap).status == expected


@pytest.mark.slow
def test_resume_keeps_global_bound_when_input_is_lost(
    create_parity_run, execute_with_task_clock, tmp_path
):
    expected = execute_with_task_clock(create_parity_run())
    (tmp_path / "table.csv").unlink()
    actual = execute_with_task_clock(ResumedRun(expected.folder), 100)
    assert actual.status == "search_space_optimal"
    assert (actual.score, actual.bound) == (expected.score, expected.bound)
    assert any(
        "--input" in note for note in distbn.resume(expected.folder, max_parents="none").notes
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_auto_result_is_not_improved_by_greedy_selection(seed, execute_with_task_clock, tmp_path):
    path, parameters = write_table(tmp_path, "gaussian", seed), create_low_budget_parameters()
    request = create_new_run(path, parameters=parameters)
    result, scores = execute_with_task_clock(request), score_all_families(request)
    assert result.search_space.max_parents == 1
    predecessors = set()
    for child in TopologicalSorter(dict(enumerate(result.dag.parents))).static_order():
        for start in ((), result.dag.parents[child]):
            parents = select_parents_greedily(scores[child], predecessors, start)
            assert scores[child][parents] <= scores[child][result.dag.parents[child]] + TOLERANCE
        predecessors.add(child)


def select_parents_greedily(local_scores, candidates, parents):
    while True:
        neighbors = [parents, *(tuple(sorted({*parents} ^ {each})) for each in candidates)]
        if (best := max(neighbors, key=local_scores.get)) == parents:
            return parents
        parents = best


@pytest.mark.slow
def test_bootstrap_proves_resamples_when_bound_search_has_several_stages(
    execute_with_task_clock, tmp_path
):
    request = create_new_run(
        write_table(tmp_path, "gaussian", 0),
        max_parents="none",
        asked=distbn.Asked(resamples=2),
        parameters=create_low_budget_parameters(global_bound_effort=10**8),
    )
    result = execute_with_task_clock(request)
    assert (result.status, result.answers.bootstrap.scope) == ("optimal", "requested_problem")


@pytest.mark.slow
def test_audit_is_complete_when_constraint_costs_are_within_gap(tmp_path):
    result = distbn.learn(
        write_table(tmp_path, "gaussian", 0),
        knowledge={
            "ancestors": [["d", "c"]],
            "non_ancestors": [["d", "a"], ["b", "e"], ["a", "c"]],
        },
        gap=1000,
        asked=distbn.Asked(audit="[a][b][c][d][e][f][g]"),
        runtime=ONE_WORKER,
    )
    assert not result.answers.audit.constraint_costs.is_within(0)
    assert result.status == "gap_reached"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_claims_hold_with_log_determinant_cuts(
    seed, execute_with_task_clock, tmp_path, monkeypatch
):
    parameters = create_low_budget_parameters(global_bound_effort=5 * 10**8).override_values(
        log_determinant=FORCED_PARAMETERS.log_determinant._asdict(),
        core=FORCED_PARAMETERS.core._asdict(),
        global_bound={"max_step_effort": 1, "min_split_count": 1},
        subset_dp={"max_variable_count": 0},
    )
    monkeypatch.setattr(defaults, "DEFAULT_PLUGINS", create_plugin_set("cuts", heuristics=True))
    path, updates = write_table(tmp_path, "gaussian", seed), []
    request = create_new_run(path, tmp_path / "run", certificate=True, parameters=parameters)
    result = execute_with_task_clock(request, on_progress=updates.append)
    assert result.statistics.plugins["LogDeterminantSeparator"].found_count
    assert_true_claims(result, score_all_families(request), updates)
    assert distbn.verify(result.folder, runtime=ONE_WORKER).reason is None


def test_result_names_limit_that_prevents_full_proof(execute_with_task_clock, tmp_path):
    parameters = create_low_budget_parameters()
    limits = parameters.enumeration.limits._replace(max_seconds=0.0)
    parameters = parameters.override_values(enumeration={"limits": limits})
    path = write_table(tmp_path, "parity", 0)
    result = execute_with_task_clock(
        create_new_run(path, max_parents="none", parameters=parameters)
    )
    assert result.status == "search_space_optimal"
    assert any("next size of parent sets" in note for note in result.notes)
