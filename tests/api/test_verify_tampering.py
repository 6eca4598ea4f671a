"""`verify` rejects every edit of a run's files that makes a claim false."""

import copy
import functools
import json
import math
import operator
import shutil

import numpy as np
import pytest

import distbn
from distbn.formats.archive import read_archive, write_archive
from distbn.graphs.dag import Dag
from distbn.graphs.essential import essential_graph
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from tests.support.programs import write_scores
from tests.support.reference import create_random_scores
from tests.support.runs import create_new_run, execute_on_one_worker
from tests.support.verification import (
    assert_invalid,
    claim_bounds,
    edit_certificate,
    learn_certified,
    verify_run,
    write_parity_table,
)

SINGLE_PARENT_BUDGET = DEFAULT_PARAMETERS.override_values(
    enumeration={"limits": DEFAULT_PARAMETERS.enumeration.limits._replace(max_auto_seconds=0.0)}
)
BUDGET_KEYS = {"time_limit", "parameters"}
UNCHECKED_KEYS = {"notes", "seconds", "workers"}
STATUSES = [
    "optimal",
    "gap_reached",
    "search_space_optimal",
    "search_space_gap_reached",
    "time_limit",
    "memory_limit",
    "interrupted",
]


def write_collinear_table(path):
    """C is almost exactly A + B, and D depends weakly on A."""
    rows = np.random.default_rng(0).normal(size=(1000, 4))
    rows[:, 2] = rows[:, 0] + rows[:, 1] + 3e-6 * rows[:, 2]
    rows[:, 3] += 0.15 * rows[:, 0]
    np.savetxt(path, rows, delimiter=",", header="A,B,C,D", comments="")
    return path


def write_random_scores(path):
    return write_scores(path.with_suffix(".jkl"), create_random_scores(0, 5, 8))


RUNS = {
    "categorical": (write_parity_table, {}),
    "collinear-bic": (write_collinear_table, {"score": "bic"}),
    "collinear-bge": (write_collinear_table, {"score": "bge"}),
    "jkl": (write_random_scores, {}),
    "knowledge": (
        write_parity_table,
        {"knowledge": {"ancestors": [["E", "A"]]}, "max_parents": 2},
    ),
    "chordal": (write_parity_table, {"graph_class": distbn.GraphClass("chordal")}),
    "global-proof": (write_parity_table, {"parameters": SINGLE_PARENT_BUDGET}),
    "unscored": (write_parity_table, {"time_limit": 0}),
}
for_each_run = pytest.mark.parametrize("name", RUNS)
for_each_optimal_run = pytest.mark.parametrize("name", [*RUNS][:-1])


@pytest.fixture(scope="module")
def get_original_run(tmp_path_factory):
    @functools.cache
    def create_run(name):
        directory, (write_input, options) = tmp_path_factory.mktemp(name), RUNS[name]
        source, options = write_input(directory / "input.csv"), {**options, "certificate": True}
        time_limit = options.pop("time_limit", None)
        execute_on_one_worker(create_new_run(source, directory / "run", **options), time_limit)
        assert verify_run(directory / "run").reason is None
        return directory / "run"

    return create_run


@pytest.fixture
def run_directory(name, get_original_run, tmp_path):
    return shutil.copytree(get_original_run(name), tmp_path / "run")


@pytest.fixture
def result(run_directory):
    return json.loads((run_directory / "result.json").read_text())


@pytest.fixture
def source(name, get_original_run):
    return next(get_original_run(name).parent.glob("input.*"))


@pytest.fixture
def score_graph(name, source):
    options = {key: value for key, value in RUNS[name][1].items() if key == "score"}

    def compute_score(parents):
        try:
            return distbn.evaluate(source, build_dag(parents), **options).score
        except distbn.InputError:  # A score file does not list the family.
            return -math.inf

    return compute_score


def build_dag(parents):
    names = [*parents]
    return Dag(tuple(names), tuple(tuple(map(names.index, parents[name])) for name in names))


def list_worse_graphs(result, score_graph):
    """Return each graph with one arc fewer that scores less, as fields and its score."""
    graphs = [
        result["parents"] | {child: [other for other in members if other != parent]}
        for child, members in result["parents"].items()
        for parent in members
    ]
    return [
        ({"parents": graph, "essential_graph": essential_graph(dag).encode_edges()}, score)
        for graph, dag in zip(graphs, map(build_dag, graphs), strict=True)
        if -math.inf < (score := score_graph(graph)) < result["score"] - 1e-3
    ]


@for_each_optimal_run
@pytest.mark.parametrize("shift", [10, 1e-4, -1e-4])
def test_verify_rejects_shifted_score(run_directory, result, shift):
    claim_bounds(run_directory, result["score"] + shift, result["score"] + shift)
    assert_invalid(run_directory, "The DAG scores")


@pytest.mark.slow
@for_each_optimal_run
def test_verify_rejects_worse_graph_under_either_score(run_directory, result, score_graph):
    reasons = []
    for fields, true_score in list_worse_graphs(result, score_graph):
        for score in (result["score"], true_score):
            claim_bounds(run_directory, score, score, **fields)
            reasons.append(verify_run(run_directory).reason)
    assert None not in reasons
    assert any("The DAG scores" in reason for reason in reasons)
    assert any("not proved optimal" in reason for reason in reasons)


@pytest.mark.parametrize("name", ["categorical", "collinear-bic", "jkl"])
def test_verify_accepts_worse_graph_with_true_gap(run_directory, result, score_graph):
    fields, score = list_worse_graphs(result, score_graph)[0]
    fields |= {"status": "time_limit", "network_proved": False}
    claim_bounds(run_directory, score, result["score"], **fields)
    verification = verify_run(run_directory)
    assert (verification.reason, verification.network_proved) == (None, False)
    assert verification.score == pytest.approx(score, abs=1e-6)
    assert verification.tolerance == 1e-5


def test_tolerance_is_unchanged_when_graph_has_huge_penalty(tmp_path):
    scores = [{(): 0.0, (1,): -1e30}, {(): 0.0, (0,): 5.0}]
    learn_certified(write_scores(tmp_path / "a.jkl", scores), run := tmp_path / "run")
    fields = {"parents": {"0": ["1"], "1": []}, "status": "time_limit", "network_proved": False}
    claim_bounds(run, -1e30, 5.0, **fields)
    assert verify_run(run).tolerance == 1e-5
    claim_bounds(run, -1e30, 4.999, **fields)
    assert_invalid(run, "is not proved")


def test_verify_rejects_suboptimal_graph_when_large_scores_cancel(tmp_path):
    scores = [{(): 1e11}, {(): -1e11, (0,): 1 - 1e11}]
    learn_certified(write_scores(tmp_path / "a.jkl", scores), run := tmp_path / "run")
    assert verify_run(run).valid
    claim_bounds(run, 0.0, 0.0, parents={"0": [], "1": []})
    assert_invalid(run, "not proved optimal")


@pytest.mark.parametrize("name", ["categorical"])
def test_proved_bound_is_unchanged_when_listed_scores_have_small_errors(run_directory, result):
    """The errors of the five variables sum to several times the tolerance."""
    for shift in (-9e-6, 2 * 9e-6):
        edit_certificate(
            run_directory, lambda arrays, s=shift: arrays.update(scores=arrays["scores"] + s)
        )
        verification = verify_run(run_directory)
        assert verification.score_error > 4 * verification.tolerance
        assert 0 <= verification.proved_bound - result["score"] <= verification.tolerance


def iterate_paths(value, path=()):
    """Yield the paths in a JSON value. The first item of a list stands for all of them."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value[:1])):
            yield (*path, key)
            yield from iterate_paths(value[key], (*path, key))


def list_replacements(path, value, names):
    match value:
        case bool():
            replacements = [not value, int(value)]
        case int():
            replacements = [value + 1, value - 1, value + 0.5, True]
        case float():
            replacements = [value + 10, value + 1e-4, value - 1e-4, math.inf, -math.inf, str(value)]
        case str():
            replacements = STATUSES if path == ("status",) else [names[1], "tree", "aic"]
        case list():
            replacements = [value[1:], [*value, *value[:1]], [*value, names[0]], ""]
        case dict():
            replacements = [dict([*value.items()][1:])]
        case None:
            replacements = [0, 1, -1e9]
    candidates = [*replacements, None, math.nan]
    return [other for other in candidates if json.dumps(other) != json.dumps(value)]


def is_claim_true(result, path, value):
    """Return whether the replacement keeps `result` true, for the runs of this module."""
    search_space = result["search_space"]
    match path:
        case ("status",):
            has_bound = result["bound"] is not None
            return (
                value in ("time_limit", "memory_limit", "interrupted")
                or (value == "gap_reached" and has_bound)
                or (value in STATUSES[2:4] and result["bound"] != search_space["bound"])
            )
        case ("search_space", "max_parents"):
            # No set of two parents beats its subsets in the parity table.
            return (search_space["max_parents"], value) == (1, 2)
        case ("search_space", "larger_sets"):
            # Only a minimum is claimed.
            return search_space["max_parents"] is not None and value == search_space[path[1]] + 1
    return False


@pytest.mark.slow
@for_each_run
def test_verify_rejects_each_perturbed_result_field(run_directory, result):
    accepted = []
    for path in iterate_paths({key: result[key] for key in result.keys() - UNCHECKED_KEYS}):
        original = functools.reduce(operator.getitem, path, result)
        for value in list_replacements(path, original, result["variables"]):
            edited = copy.deepcopy(result)
            functools.reduce(operator.getitem, path[:-1], edited)[path[-1]] = value
            (run_directory / "result.json").write_text(json.dumps(edited))
            if verify_run(run_directory).valid and not is_claim_true(result, path, value):
                accepted.append((path, value))
    assert accepted == []


@pytest.mark.parametrize("name", ["jkl"])
def test_verify_rejects_each_missing_result_key(run_directory, result):
    for key in result.keys() - UNCHECKED_KEYS - {"table"}:
        remaining = {other: value for other, value in result.items() if other != key}
        (run_directory / "result.json").write_text(json.dumps(remaining))
        assert not verify_run(run_directory).valid, key


@pytest.mark.parametrize("name", ["jkl"])
@pytest.mark.parametrize(
    ("prefix", "reason"), [('"score": 1', "duplicate key"), ('"other": 1e999', "non-finite")]
)
def test_verify_rejects_ambiguous_json(run_directory, result, prefix, reason):
    (run_directory / "result.json").write_text(f"{{{prefix}, {json.dumps(result)[1:]}")
    assert_invalid(run_directory, reason)


def iterate_perturbed_arrays(array):
    """Yield whole-array changes, then changes of the first and the last entry."""
    array = array.astype(np.result_type(array, np.int64))
    yield from (array - 10, array * 0, array * 2)
    if array.ndim:
        yield from (array[1:], array[::-1])
    for index in sorted({0, array.size - 1}) if array.size else ():
        for delta in (1, -1, math.nan):
            perturbed = array.astype(np.result_type(array, delta))
            perturbed.flat[index] += delta
            yield perturbed


def iterate_certificate_edits(run_directory):
    """Apply each edit to the original certificate, and yield the key of the edited array."""
    original = (path := run_directory / "certificate.npz").read_bytes()
    for key, array in read_archive(path).arrays.items():
        replacements = [[]] if key == "nodes" else iterate_perturbed_arrays(array)
        for replacement in replacements:
            if not np.array_equal(replacement, array):
                path.write_bytes(original)
                edit_certificate(run_directory, operator.methodcaller("update", {key: replacement}))
                yield key


@pytest.mark.slow
@for_each_run
def test_proved_bound_stays_valid_with_each_perturbed_array(name, source, run_directory):
    options = {key: value for key, value in RUNS[name][1].items() if key not in BUDGET_KEYS}
    optimum, rejected_keys = distbn.learn(source, **options).score, set()
    for key in iterate_certificate_edits(run_directory):
        verification = verify_run(run_directory)
        if not verification.valid:
            rejected_keys.add(key)
        elif verification.scope == "requested_problem":
            assert key != "scores"
            assert verification.proved_bound >= optimum - 1e-7, key
    assert rejected_keys >= {"set_counts", "set_sizes", "scores"}


@pytest.mark.slow
@for_each_optimal_run
def test_verify_rejects_worse_graph_with_each_perturbed_array(run_directory, result, score_graph):
    """The graph is feasible, so only the proof separates it from the optimum."""
    for fields, score in sorted(list_worse_graphs(result, score_graph), key=lambda pair: -pair[1]):
        claim_bounds(run_directory, score, score, **fields)
        if "not proved optimal" in verify_run(run_directory).reason:
            break
    for key in iterate_certificate_edits(run_directory):
        verification = verify_run(run_directory)
        assert not verification.valid, key
        assert "The result's" not in verification.reason, key


@pytest.mark.parametrize("name", ["collinear-bic"])
def test_verify_explains_inaccurate_scores_of_version_1_certificate(run_directory):
    archive = read_archive(path := run_directory / "certificate.npz")
    arrays = archive.arrays | {"scores": archive.arrays["scores"] + 0.05}
    write_archive(path, archive.header | {"format_version": 1}, arrays)
    assert_invalid(run_directory, "Versions up to 0.2.0")
