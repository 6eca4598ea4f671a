"""Graph classes and knowledge through the public interface: files, errors, results and CLI."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest

import distbn
from tests.support.constraints import (
    ONE_WORKER,
    create_dummy_columns,
    create_equivalent_scores,
    create_score_function,
)
from tests.support.programs import ROOT, run_distbn

CASES = ROOT / "tests" / "cases"
FARM, XOR = CASES / "03-knowledge" / "farm.csv", CASES / "11-xor-ties" / "xor.csv"


def learn_locally(source=FARM, **keywords):
    return distbn.learn(source, **keywords, runtime=ONE_WORKER)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ('required = [["rian", "crop"]]', "Did you mean 'rain'?"),
        ('tiers = [["soil"], ["Crop"]]', "Did you mean 'crop'?"),
        ('requierd = [["rain", "crop"]]', "Did you mean 'required'?"),
        ('required = ["rain", "crop"]', "Give lists of names"),
        ('required = "rain"', "Give lists of names"),
        ('required = [["rain", "crop", "soil"]]', "pairs of two different names"),
        ('adjacent = [["rain", "rain"]]', "pairs of two different names"),
        ("required = [[rain, crop]]", "line 1"),
        ('tiers = [["soil"], ["rain", "soil"]]', "'soil' in 2 tiers"),
        ("", "the file is empty"),
        ("max_parents = 2", "--max-parents"),
        ("[max_parents]\ncrop = -1", "integer of at least 0"),
        ("[max_parents]\ncrop = true", "integer of at least 0"),
        ("[max_parents]\ncrop.yield = 1", "in quotes"),
        ('[max_parents]\ncrop = 1\nrequired = [["rain", "crop"]]', "Move it above"),
    ],
)
def test_invalid_knowledge_file_raises_input_error(text, expected_message, tmp_path):
    (path := tmp_path / "known.toml").write_text(text)
    with pytest.raises(distbn.InputError) as error_info:
        learn_locally(knowledge=path)
    assert expected_message in str(error_info.value)


@pytest.mark.parametrize(
    ("keywords", "expected_message"),
    [
        ({"name": "trees"}, "Choose from dag, chordal"),
        ({"max_clique": 3}, "Add --class chordal"),
        ({"name": "chordal", "max_clique": 0}, "integer of at least 1"),
        ({"max_degree": 1.5}, "integer of at least 0"),
        ({"within": [("rain", "corp")]}, "Did you mean 'crop'?"),
        ({"name": "tree", "max_degree": 1}, "these: --class tree; --max-degree 1."),
        ({"name": "tree", "within": [("rain", "crop")]}, "these: --class tree; --within."),
    ],
)
def test_invalid_graph_class_raises_input_error(keywords, expected_message):
    with pytest.raises(distbn.InputError) as error_info:
        learn_locally(graph_class=distbn.GraphClass(**keywords))
    assert expected_message in str(error_info.value)


def test_undirected_classes_require_score_equivalence():
    with pytest.raises(distbn.InputError, match="k2 is not one"):
        learn_locally(score="k2", graph_class="tree")
    with pytest.raises(distbn.InputError, match="reverse score differently"):
        learn_locally(score=lambda child, parents: len(child) * len(parents), graph_class="chordal")


def test_score_function_is_called_only_for_legal_families():
    score_function = create_score_function(create_equivalent_scores(0, 5))
    dataframe = pd.DataFrame(create_dummy_columns(5))

    def record_calls(**keywords):
        calls = []
        learn_locally(
            dataframe,
            score=lambda *family: calls.append(family) or score_function(*family),
            **keywords,
        )
        return set(calls)

    assert len(record_calls(graph_class="tree")) == 5 + 5 * 4
    assert len(record_calls(graph_class=distbn.GraphClass("chordal", max_clique=3))) == 5 * (
        1 + 4 + 6
    )
    assert len(record_calls(graph_class=distbn.GraphClass("forest", within=[("A", "B")]))) == 5 + 2
    assert (
        len(record_calls(knowledge={"tiers": [[name] for name in "ABCDE"]})) == 1 + 2 + 4 + 8 + 16
    )
    calls = record_calls(knowledge={"required": [["A", "B"]]})
    assert all("A" in parents for child, parents in calls if child == "B")


def test_tree_isolates_constant_column(tmp_path):
    source = CASES / "04-constant-columns" / "discrete.csv"
    for degree in None, 2:
        result = learn_locally(
            source,
            graph_class=distbn.GraphClass("tree", max_degree=degree),
            out=tmp_path / str(degree),
        )
        assert len(result.dag.arcs) == len(result.dag.variables) - 2
        assert not any("site" in arc for arc in result.dag.arcs)
        assert distbn.resume(result.folder, runtime=ONE_WORKER).score == result.score
    with pytest.raises(distbn.InputError, match="'site' is constant"):
        learn_locally(source, knowledge={"adjacent": [["site", "unit"]]})


def test_tree_recovers_long_chain():
    rng = np.random.default_rng(0)
    rows = np.logical_xor.accumulate(rng.random((600, 150)) < [0.5] + [0.15] * 149, axis=1)
    dataframe = pd.DataFrame(rows.astype(int), columns=[f"v{v:03}" for v in range(150)])
    result = learn_locally(
        dataframe, graph_class="tree", knowledge={"required": [["v001", "v000"]]}
    )
    assert result.essential_graph.undirected == tuple(itertools.pairwise(dataframe.columns))
    assert result.essential_graph.oriented_by_knowledge == (("v001", "v000"),)
    assert (result.status, result.search_space.max_parents) == ("optimal", None)


def test_parent_limit_is_reported_when_binding():
    assert learn_locally(graph_class="chordal").search_space.max_parents is None
    assert learn_locally(graph_class="chordal", max_parents=1).search_space.max_parents == 1
    with pytest.raises(distbn.InputError, match="--max-parents 0"):
        learn_locally(graph_class="tree", max_parents=0)


def test_score_file_preserves_class_optimum(tmp_path):
    for name in "chordal", "tree":
        distbn.score(XOR, graph_class=name, out=tmp_path / f"{name}.jkl", runtime=ONE_WORKER)
        reloaded = learn_locally(tmp_path / f"{name}.jkl", graph_class=name)
        assert reloaded.score == pytest.approx(learn_locally(XOR, graph_class=name).score)
        assert "score file" in " ".join(reloaded.notes)


def test_evaluate_lists_violated_statements():
    knowledge = {"required": [["crop", "rain"]], "non_adjacent": [["soil", "price"]]}
    graph = distbn.Dag.from_arcs([("rain", "crop"), ("soil", "crop")])
    evaluation = distbn.evaluate(FARM, graph, graph_class="forest", knowledge=knowledge)
    assert evaluation.violations == ("--class forest", "required 'crop' -> 'rain'")
    undirected = distbn.EssentialGraph(("crop", "rain"), (), (("rain", "crop"),))
    evaluation = distbn.evaluate(FARM, undirected, knowledge=knowledge)
    assert (evaluation.violations, evaluation.dag.arcs) == ((), (("crop", "rain"),))


@pytest.mark.slow
def test_cli_applies_graph_class_and_knowledge(tmp_path):
    (tmp_path / "known.toml").write_text('required = [["D", "C"]]\n')
    (tmp_path / "edges.csv").write_text("from,to\nA,B\nB,C\nC,A\nC,D\n")
    flags = ("--class", "chordal", "--max-clique", 3, "--within", "edges.csv")
    flags += ("--knowledge", "known.toml", "--runtime", "local")
    first = run_distbn("learn", XOR, *flags, "--out", "run", "--json", cwd=tmp_path)
    result = json.loads(first.stdout)
    assert sorted(result["cliques"]) == [["A", "B", "C"], ["C", "D"]]
    assert result["junction_tree"] == [{"between": [0, 1], "separator": ["C"]}]
    assert result["essential_graph"]["oriented_by_knowledge"] == [
        ["C", "A"],
        ["C", "B"],
        ["D", "C"],
    ]
    assert result["search_space"]["restricted_by"] == ["--max-clique 3", "--within", "--knowledge"]

    (tmp_path / "known.toml").write_text('required = [["D", "A"], ["A", "B"]]\n')
    assert "D => C" in run_distbn("resume", "run", "--runtime", "local", cwd=tmp_path).stdout
    rejected = run_distbn("learn", XOR, *flags, "--out", "other", cwd=tmp_path)
    assert rejected.returncode == 2
    assert "--within; required 'D' -> 'A'." in " ".join(rejected.stderr.split())
    assert not (tmp_path / "other").exists()
