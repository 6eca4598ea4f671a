import csv
import json
from collections import Counter

import pytest

from distbn import imsets
from distbn.api.compare import compare
from distbn.api.fit import fit
from distbn.api.sample import sample
from distbn.cli.application import run_command_line
from distbn.formats.graphs.reading import read_graph
from distbn.formats.networks.files import read_network
from distbn.graphs.dag import Dag
from distbn.graphs.essential import essential_graph
from distbn.graphs.mixed import MixedGraph
from tests.support.programs import EXAMPLE, ROOT

NETWORK = EXAMPLE.with_suffix(".bif")
CASES = ROOT / "tests" / "cases"


@pytest.fixture
def run_cli(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, status=0):
        actual_status = run_command_line(list(map(str, arguments)))
        output = capfd.readouterr()
        assert actual_status == status, output.err
        return output

    return run_command


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_expected_graph(case, index=0):
    expected = json.loads((CASES / case / "expected.json").read_text(encoding="utf-8"))[index]
    directed, undirected = (tuple(map(tuple, expected[key])) for key in ("directed", "undirected"))
    names = dict.fromkeys(name for edge in directed + undirected for name in edge)
    return MixedGraph(tuple(names), directed, undirected)


def test_sample_reproduces_example_table_when_seed_is_1(run_cli, tmp_path):
    run_cli("sample", NETWORK, "--rows", 2000, "--seed", 1, "--out", "drawn.csv")
    assert read_rows(tmp_path / "drawn.csv") == read_rows(EXAMPLE)
    assert sample(NETWORK, 2000, 1).to_pylist() == read_rows(EXAMPLE)


def test_learn_recovers_example_network(run_cli):
    run_cli("learn", EXAMPLE, "--runtime", "local", "--out", "run")
    for graph in "", "result.json", "edges.csv", "essential.dot", "essential.graphml":
        assert json.loads(run_cli("compare", f"run/{graph}", NETWORK, "--json").out)["shd"] == 0


def test_sample_escapes_formula_labels(run_cli, tmp_path):
    (tmp_path / "net.bif").write_text(
        'variable "@a" { type discrete [4] { "=1+1", "x, y", -2, + }; }'
        'probability ("@a") { table .25 .25 .25 .25; }'
    )
    assert "'=1+1" in run_cli("sample", "net.bif", "--rows", 99, "--out", "a.csv").err
    assert {row["'@a"] for row in read_rows(tmp_path / "a.csv")} == {"'=1+1", "x, y", "-2", "+"}


def test_fit_preserves_case_13_labels_in_bif(tmp_path):
    table, graph = CASES / "13-bif-labels" / "labels.csv", read_expected_graph("13-bif-labels")
    notes = fit(table, graph, out=tmp_path / "net.bif").notes
    assert any("'dose|unit' is dose_unit" in note for note in notes)
    network, rows = read_network(tmp_path / "net.bif"), read_rows(table)
    assert compare(network.dag, graph).shd == 0
    assert [len(node.labels) for node in network.nodes] == [3, 4, 3, 4]
    for child, (name, parents) in enumerate(network.dag.parents_by_name.items()):
        node = network.nodes[child]
        for configuration, probabilities in zip(
            network.build_layout().iterate_configurations(child), node.probabilities, strict=True
        ):
            counts = Counter(
                row[name] for row in rows if tuple(row[p] for p in parents) == configuration
            )
            assert list(probabilities) == pytest.approx(
                [counts[x] / counts.total() for x in node.labels]
            )


def test_fit_and_sample_preserve_case_10_names(run_cli, tmp_path):
    table = CASES / "10-variable-names" / "genes-bom-crlf.csv"
    names = fit(table, read_expected_graph("10-variable-names"), out="net.json").dag.variables
    run_cli("sample", "net.json", "--rows", 5, "--out", "drawn.csv")
    assert tuple(read_rows(tmp_path / "drawn.csv")[0]) == names
    assert names == tuple(read_rows(CASES / "10-variable-names" / "genes.csv")[0])
    assert compare("net.json", read_expected_graph("10-variable-names")).shd == 0


def test_fit_and_compare_reuse_interventions_of_run(run_cli, tmp_path):
    table = CASES / "17-interventions" / "knockdown.csv"
    run_cli("learn", table, "--interventions", "target", "--runtime", "local", "--out", "run")
    assert "its --interventions" in run_cli("fit", table, "run", "--out", "run.json").err
    run_cli("fit", table, "run/edges.csv", "--interventions", "target", "--out", "same.json")
    run_cli("fit", table, "run/edges.csv", "--ignore", "target", "--out", "other.json")
    texts = [(tmp_path / f"{name}.json").read_text() for name in ("run", "same", "other")]
    assert texts[0] == texts[1] != texts[2]
    assert compare("run", "run/essential.dot").shd == 0
    chain = "[g1][g2|g1][g3|g2][g4|g3][g5|g4]"
    assert "Some directions in run come from experiments" in run_cli("compare", "run", chain).err
    assert json.loads(run_cli("compare", "run", chain, "--target", "g3", "--json").out)["shd"] == 0


def test_convert_round_trips_through_imset(run_cli):
    output = json.loads(run_cli("convert", "[A][B][C|A:B][D]", "--to", "imset").out)
    assert output["ones"] == [["A", "C"], ["B", "C"], ["A", "B", "C"]]
    assert sorted(output["variables"]) == list("ABCD")
    run_cli("convert", NETWORK, "--to", "standard-imset", "--out", "imset.json")
    run_cli("convert", "imset.json", "--to", "dot", "--as", "dag", "--out", "dag.dot")
    truth = read_graph(NETWORK)
    assert essential_graph(read_graph("dag.dot", truth.variables)) == essential_graph(truth)


def test_convert_keeps_parameters(run_cli):
    run_cli("convert", NETWORK, "--to", "network-json", "--out", "net.json")
    assert "(wet, long) 0.05, 0.35, 0.6;" in run_cli("convert", "net.json", "--to", "bif").out


def test_compare_prints_differences(run_cli):
    output = run_cli("compare", "[A][B][C|A:B]", "[A][C|A][D|C]")
    assert "(SHD): 3\nAdjacency    precision 0.500   recall 0.500" in output.out
    assert "Only in the first graph (1):\n  B - C" in output.out
    assert "without edges there: 'D'" in output.err


def test_compare_json_has_stable_keys(run_cli):
    output = run_cli("compare", "[A][B][C|A:B]", "[A][B][C|A]", "--json")
    assert json.loads(output.out) == {
        "shd": 2,
        "adjacency_precision": 0.5,
        "adjacency_recall": 1.0,
        "orientation_precision": 0.0,
        "orientation_recall": None,
        "extra": [["B", "C"]],
        "missing": [],
        "reoriented": [["A", "C"]],
        "notes": [],
    }


@pytest.mark.parametrize("score", ["bic", "bdeu"])
def test_data_vector_score_matches_evaluate(run_cli, score):
    dense = Dag.from_arcs([("Home", "Mood"), ("Season", "Mood"), *read_graph(NETWORK).arcs])
    model_string = "".join(
        f"[{v}{'|' * bool(p)}{':'.join(p)}]" for v, p in dense.parents_by_name.items()
    )
    report = json.loads(run_cli("evaluate", EXAMPLE, model_string, "--score", score, "--json").out)
    actual = imsets.data_vector(EXAMPLE, score=score).score(imsets.characteristic_imset(dense))
    assert actual == pytest.approx(report["score"], abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sample", NETWORK, "--out", "existing.json"], "exists already"),
        (["sample", NETWORK, "--rows", 0, "--out", "new.csv"], "--rows is 0"),
        (["sample", NETWORK, "--rows", 10**12, "--out", "new.csv"], "choose from 1 to"),
        (["sample", NETWORK, "--seed", -1, "--out", "new.csv"], "--seed is -1"),
        (["sample", NETWORK, "--out", "new.parquet"], "written as CSV"),
        (["sample", EXAMPLE, "--out", "new.csv"], "commute.csv: line 1"),
        (["convert", NETWORK, "--to", "dot", "--out", "existing.json"], "exists already"),
        (["convert", NETWORK, "--to", "png"], "Choose from edges, dot"),
        (["convert", "[A][B|A]", "--to", "bif"], "distbn fit"),
        (["convert", "absent.dot", "--to", "svg"], "absent.dot: there is no such file"),
        (["compare", ".", NETWORK], "result.json: there is no such file"),
        (["compare", NETWORK, NETWORK, "--target", "Moood"], "Did you mean 'Mood'"),
        (["fit", EXAMPLE, NETWORK, "--out", "existing.json"], "exists already"),
        (["fit", EXAMPLE, NETWORK, "--out", "new.txt"], ".bif or .json"),
        (["fit", EXAMPLE, "[Mood|Whether]", "--out", "new.bif"], "Did you mean 'Weather'"),
    ],
)
def test_command_exits_2_and_writes_nothing_when_input_is_invalid(
    run_cli, tmp_path, arguments, message
):
    (tmp_path / "existing.json").write_text("content")
    assert message in run_cli(*arguments, status=2).err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("existing.json", "content")
    ]
