"""Every run in tests/cases, through the public API. The README there explains the keys."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import distbn
from distbn.graphs.essential import essential_graph
from distbn.graphs.pattern import generate_ones_of_size
from distbn.learning.compiled_constraints import CompiledConstraints
from distbn.model.column_types import ColumnTypes
from distbn.options.learn_options import LearnOptions
from distbn.pipeline.input_source import InputSource

CASES = Path(__file__).parent / "cases"


def list_cases(required_key):
    return [
        pytest.param(run, path.parent, id=f"{path.parent.name}-{index}")
        for path in sorted(CASES.glob("*/expected.json"))
        for index, run in enumerate(json.loads(path.read_text(encoding="utf-8")))
        if required_key in run
    ]


def build_scoring_options(run):
    """Return the keywords that `learn` and `evaluate` share."""
    if "score" not in run:
        return {}
    name = run["score"]
    types = {"continuous": "all"} if name in ("bic-g", "bge") else {"categorical": "all"}
    if name == "bic-cg":
        types["continuous"] = run["continuous"]
    table_options = {
        key: run[key] for key in ("ignore", "missing", "weights", "interventions") if key in run
    }
    return {
        "score": distbn.ScoreSpec(name.partition("-")[0], run.get("ess", 1)),
        "table": distbn.TableOptions(**types, **table_options),
    }


def learn_case(run, case_directory):
    return distbn.learn(
        case_directory / run["data"],
        **build_scoring_options(run),
        max_parents=run.get("max_parents", "auto"),
        graph_class=distbn.GraphClass(
            run.get("class", "dag"), run.get("max_clique"), run.get("max_degree")
        ),
        knowledge={key: run[key] for key in ("required", "forbidden", "tiers") if key in run},
        runtime=distbn.RuntimeOptions(workers=1),
    )


def approximate_score(expected):
    return pytest.approx(expected, rel=0, abs=1e-6 + 1e-9 * abs(expected))


def assert_edges(graph, run):
    assert sorted(map(list, graph.directed)) == run["directed"]
    assert sorted(map(sorted, graph.undirected)) == run["undirected"]


def assert_known_directions(graph, run):
    assert sorted(map(list, graph.oriented_by_knowledge)) == run["oriented_by_knowledge"]


@pytest.mark.parametrize(("run", "case_directory"), list_cases("optimum"))
def test_learn_matches_expected_optimum(run, case_directory):
    result = learn_case(run, case_directory)
    assert result.status == "optimal"
    assert result.score == approximate_score(run["optimum"])
    assert result.score <= result.bound == approximate_score(run["optimum"])
    if "directed" in run:
        assert_edges(result.essential_graph, run)
    if "oriented_by_knowledge" in run:
        assert_known_directions(result.essential_graph, run)
    if "max_parents" in run and run["max_parents"] < len(result.dag.variables) - 1:
        assert result.search_space.max_parents in (run["max_parents"], None)
    for name in run.get("warn", ()):
        assert name in " ".join(result.notes)
    for name in run.get("isolated", ()):
        assert name in result.dag.variables
        assert not any(name in arc for arc in result.dag.arcs)
    evaluation = distbn.evaluate(
        case_directory / run["data"], result.dag, **build_scoring_options(run)
    )
    assert evaluation.score == approximate_score(run["optimum"])


@pytest.mark.parametrize(("run", "case_directory"), list_cases("local_score"))
def test_evaluate_matches_expected_local_score(run, case_directory):
    graph = distbn.Dag.from_arcs([(parent, run["child"]) for parent in run["parents"]])
    evaluation = distbn.evaluate(case_directory / run["data"], graph, **build_scoring_options(run))
    assert evaluation.local_scores[run["child"]] == approximate_score(run["local_score"])


@pytest.mark.parametrize(("run", "case_directory"), list_cases("refuse"))
def test_invalid_case_raises_input_error(run, case_directory):
    with pytest.raises(distbn.InputError) as error:
        learn_case(run, case_directory)
    for name in run.get("names", ()):
        assert name in str(error.value)
    if "line" in run:
        assert re.search(rf"line {run['line']}\b", str(error.value))


@pytest.mark.parametrize(("run", "case_directory"), list_cases("arities"))
def test_dataset_has_expected_arities(run, case_directory):
    dataset = InputSource(
        case_directory / run["data"], LearnOptions(**build_scoring_options(run))
    ).data
    assert {column.name: len(column.labels) for column in dataset.columns} == run["arities"]


@pytest.mark.parametrize(("run", "case_directory"), list_cases("rows"))
def test_dataset_has_expected_row_count(run, case_directory):
    dataset = InputSource(
        case_directory / run["data"], LearnOptions(**build_scoring_options(run))
    ).data
    assert (dataset.row_count if dataset.weights is None else dataset.weights.sum()) == run["rows"]


@pytest.mark.parametrize(("run", "case_directory"), list_cases("discretise"))
def test_discretization_has_expected_bin_counts(run, case_directory):
    table = distbn.TableOptions(continuous="all", discretize=f"quantile:{run['bins']}")
    dataset = InputSource(case_directory / run["data"], LearnOptions(table)).data
    column = dataset.columns[dataset.variables.index(run["discretise"])]
    assert np.bincount(column.codes).tolist() == run["bin_counts"]
    for name in run.get("warn", ()):
        assert any("fewer" in note and name in note for note in dataset.notes)


@pytest.mark.parametrize(("run", "case_directory"), list_cases("nodes"))
def test_cpdag_and_imset_match_expected(run, case_directory):
    dag = distbn.Dag.from_arcs(map(tuple, run["arcs"]), run["nodes"])
    assert_edges(essential_graph(dag), run)
    if "required" in run:
        options = LearnOptions(knowledge=distbn.Knowledge(required=run["required"]))
        constraints = CompiledConstraints(options, dag.variables, ColumnTypes())
        assert_known_directions(constraints.orient_known_edges(essential_graph(dag), dag), run)
    ones = [
        one for size in range(2, len(dag.variables) + 1) for one in generate_ones_of_size(dag, size)
    ]
    assert sorted(sorted(dag.variables[v] for v in one) for one in ones) == sorted(run["imset"])
