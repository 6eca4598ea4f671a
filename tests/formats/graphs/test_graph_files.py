import csv
import gzip
import io
import json
import random
import subprocess
import sys
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import pytest

from distbn.api.convert import convert
from distbn.errors import InputError
from distbn.formats.graphs.layout import compute_layout
from distbn.formats.graphs.reading import read_graph, read_mixed_graph
from distbn.graphs.dag import Dag
from distbn.graphs.essential import complete_to_cpdag, essential_graph, orient_by_knowledge
from distbn.graphs.mixed import MixedGraph
from tests.support.graphs import create_random_dag

SPECIAL_NAMES = (
    *("NF-κB p65", "5' UTR", 'IL2, "long"', "0", "Tp53", "TP53", "[a|b:c]", "年齢", "a;b", "a b"),
    *("a_b", "ends in \\", '\\"', "\\N", "<b>&amp;</b>", "%1", "node", "=1+1", "'=1+1", "@x", "-1"),
    *(" padded ", "two\nlines", "a\rb", "</svg><script>", "a -> b", "{", "from", 'charset="x"'),
)
DAG = Dag(SPECIAL_NAMES, create_random_dag(random.Random(0), len(SPECIAL_NAMES), 2).parents)
SMALL_DAG = Dag.from_arcs(["BA", "BC", "CD", "EF", "FG", "HI"], "ABCDEFGHI")


def write_graph_file(tmp_path, text, name="graph"):
    (tmp_path / name).write_bytes(text.encode())
    return tmp_path / name


def collect_typed_edges(graph):
    return {
        (frozenset([tail, head]) if edge_type == "undirected" else (tail, head), edge_type)
        for tail, head, edge_type in graph.edges()
    }


@pytest.mark.parametrize("to", ["edges", "dot", "graphml", "adjacency", "json"])
def test_special_names_round_trip(tmp_path, to):
    assert read_graph(write_graph_file(tmp_path, convert(DAG, to).text), SPECIAL_NAMES) == DAG


@pytest.mark.parametrize("to", ["imset", "standard-imset"])
def test_imset_round_trip_preserves_essential_graph(tmp_path, to):
    assert read_mixed_graph(write_graph_file(tmp_path, convert(DAG, to).text)) == essential_graph(
        DAG
    )


@pytest.mark.parametrize("to", ["bnlearn", "tetrad", "dagitty"])
def test_restricted_formats_rename_injectively_with_note(tmp_path, to):
    conversion = convert(DAG, to)
    actual = read_graph(write_graph_file(tmp_path, conversion.text))
    (note,) = conversion.notes
    names = [
        name
        if name in actual.variables
        else note.split(f"{name!r} is ")[1].split(";")[0].strip(".")
        for name in SPECIAL_NAMES
    ]
    assert {"Tp53", "TP53", "年齢", "a_b"} <= set(actual.variables)
    assert Dag.from_arcs(actual.arcs, names).parents == DAG.parents


@pytest.mark.parametrize("to", ["edges", "dot", "graphml", "json"])
@pytest.mark.parametrize("targets", [["D"], list("ABCDEFGHI")])
def test_orientations_from_interventions_and_knowledge_round_trip(tmp_path, to, targets):
    graph = orient_by_knowledge(essential_graph(SMALL_DAG, targets), ["EF"])
    actual = read_mixed_graph(
        write_graph_file(tmp_path, convert(graph, to).text), SMALL_DAG.variables
    )
    assert complete_to_cpdag(actual) == graph


@pytest.mark.parametrize("to", ["tetrad", "dagitty", "adjacency"])
def test_undirected_edges_round_trip(tmp_path, to):
    graph = essential_graph(SMALL_DAG, ["D"])
    assert collect_typed_edges(
        read_mixed_graph(write_graph_file(tmp_path, convert(graph, to).text))
    ) == collect_typed_edges(graph)


def test_result_json_uses_parents_when_edited(tmp_path):
    result = json.loads(convert(SMALL_DAG, "json").text)
    write_graph_file(tmp_path, json.dumps(result), "result.json")
    assert read_graph(tmp_path) == SMALL_DAG
    result["parents"].update(A=[], B=["A", "C"], C=[])
    edited = read_graph(write_graph_file(tmp_path, json.dumps(result)))
    assert edited.parents_by_name == result["parents"]


def test_run_edge_list_uses_arcs_when_edited(tmp_path):
    text = "from,to,essential\nA,B,undirected\nC,B,undirected\nB,D\n"
    assert set(read_graph(write_graph_file(tmp_path, text)).arcs) == {
        ("A", "B"),
        ("C", "B"),
        ("B", "D"),
    }


GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}</graphml>'


@pytest.mark.parametrize(
    "text",
    [
        "from,to,type\nA,B,\nB,C,undirected\nC,B,undirected\nD,,\n",
        '\ufeff"","Source","Target","Type"\r\n"1","A","B","Directed"\r\n2,B,C,Undirected\r\n,D,,\r\n',
        "to, from, type\nB, A, directed\n\nC, B, undirected\n, D,\n",
        'sep=;\nOur graph\n;;\nFrom;To;Type;\nA ; B;;\n  \nB;"C";undirected;\nD;;;\n',
        "from\tto\ttype\nA\tB\nB\tC\tundirected\nD\t\n",
        "from,to,type\nA, B\nB ,C, undirected\nD,\n",
        "Arcs\n; D; B; C; A;\nA; 0; 1.0e+00; 0; 0;\n;;\nB;0;0;TRUE;0;\nC;0;1;0;0\nD;0;0;0;0\n",
        ",A,B,C,D\nA,0,1,0,0\nB,0,0,1,0\nC,0,1,0,0\nD,0,0,0,0\n",
        "// mine\nstrict digraph G { D; A -> {B}; subgraph s { edge [dir=none]; B -> C } }",
        "graph { B -- A [dir=back]; B -- C; D }",
        "digraph { 0 [label=A]; 1 [label=B]; 2 [label=C]; 3 [label=D]; 3 -> 0 [style=invis];"
        "edge [dir=both, arrowtail=none]; 0 -> 1; 1 -> 2 [arrowhead=none] }",
        GRAPHML.format(
            '<key id="k" for="node" attr.name="name"/><graph edgedefault="undirected">'
            + "".join(
                f'<node id="n{k}"><data key="k">{v}</data></node>' for k, v in enumerate("ABCD")
            )
            + '<edge source="n0" target="n1" directed="true"/>'
            + '<edge source="n1" target="n2"/></graph>'
        ),
        "Graph Nodes:\nA;B;C;D\n\nGraph Edges:\n1. A --> B dd\n2. B --- C\n\nGraph Attributes:\nx",
        'dag {\nbb="0,0,1,1"\nD [exposure,pos="0.1,0.2"]\nC -- B <- "A"\n}\n',
    ],
)
def test_reader_accepts_dialects_of_other_tools(tmp_path, text):
    (tmp_path / "graph.gz").write_bytes(gzip.compress(text.encode()))
    graph = read_mixed_graph(tmp_path / "graph.gz")
    assert sorted(graph.variables) == list("ABCD")
    assert collect_typed_edges(graph) == {(("A", "B"), "directed"), (frozenset("BC"), "undirected")}
    assert set(read_graph(graph).arcs) == {("A", "B"), ("B", "C")}


def test_run_edge_list_preserves_spaces_around_names(tmp_path):
    assert read_graph(write_graph_file(tmp_path, "from,to,essential\na, b,undirected\n")).arcs == (
        ("a", " b"),
    )


def test_read_graph_accepts_inline_model_string():
    assert read_graph("[a/b][c|a/b:d]", ["d", "c", "a/b", "e"]).parents == ((), (0, 2), (), ())
    assert len(read_graph("".join(f"[v{k + 1}|v{k}]" for k in range(2000))).arcs) == 2000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("A,B\nB,C\n", "starts with the line 'from,to'"),
        ("from,to\nA,B\nA,B,C\n", "line 3: Expected 2 cells"),
        ('from,to\n"A,B\n', "line 2: a quote is unclosed"),
        ("from,to\nA,A\n", "'A' to itself"),
        ("from,to\nA,B\nB,A\n", "'A' -> 'B' -> 'A' form a cycle"),
        ("from,to\nA,B\nB,C\nC,A\n", "form a cycle"),
        ("from,to,type\nA,B,maybe\n", "'maybe' is not an edge type"),
        ("from,to,type\nA,B,directed\nA,B,undirected\n", "Two different edges"),
        ("from,to\nA,Z\n", "no variable 'Z'"),
        (",A,B\nA,0,2\nB,0,0\n", "row of 'A'"),
        ("graph { A -- B -- C -- D -- A }", "among 'A', 'B', 'C', 'D' creates a cycle or"),
        ("digraph {\nA -> \n-> B }", r"not valid DOT \(syntax error in line 3"),
        ("digraph { A -> B [dir=both] }", "neither directed nor undirected"),
        ("graph { A -> B }", "not valid DOT"),
        ("digraph { A -> <B }", "not valid DOT"),
        ("digraph { A -> B", "line 1 at the end"),
        ("digraph " + "{" * 200, "nested more than"),
        ("dag { A <-> B }", "neither directed nor undirected"),
        ("dag { A -> {B C} }", "Unexpected token"),
        ("Graph Nodes:\nA;B\n\nGraph Edges:\n1. A o-> B\n", "neither directed"),
        ("<graphml><graph>", "XML is malformed"),
        ("<svg/>", "exactly one graph"),
        ("[A][B|A", "malformed at '.B.A'"),
        ("[A][A|B]", "'A' is named twice"),
        ('{"parents": {"A": ', "JSON is malformed"),
        ('{"parents": {"A": "B"}}', "list of names"),
        ('{"parents": {"\\ud800": []}}', "JSON is malformed"),
        ('{"score": 1}', "contains no graph"),
        ('{"variables": ["A", "B", "C"], "ones": [["A", "B", "C"]]}', "No DAG has this imset"),
        ('{"variables": ["A"], "entries": [{"set": [], "value": 0.5}]}', "integer 'value'"),
    ],
)
def test_invalid_graph_error_names_location_and_cause(tmp_path, capfd, text, message):
    path = write_graph_file(tmp_path, text)
    with pytest.raises(InputError, match=message) as error:
        read_graph(path, "ABCD")
    assert str(error.value).startswith(str(path))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("to", ["edges", "adjacency"])
def test_csv_writers_escape_formulas(to):
    cells = {cell for row in csv.reader(io.StringIO(convert(DAG, to).text)) for cell in row}
    assert {"'=1+1", "''=1+1", "'@x", "-1"} <= cells
    assert not any(cell.startswith(("=", "@")) for cell in cells)


def test_graphml_is_readable_by_networkx():
    graph = essential_graph(DAG)
    actual = nx.parse_graphml(convert(graph, "graphml").text)
    assert set(actual.edges(data="type")) == set(graph.to_networkx().edges(data="type"))


def test_dot_names_render_verbatim_in_graphviz():
    names = tuple(name for name in SPECIAL_NAMES if name.isprintable())
    pygraphviz = pytest.importorskip("pygraphviz", exc_type=ImportError)
    graph = pygraphviz.AGraph().from_string(convert(MixedGraph(names, ()), "dot").text)
    svg = ElementTree.fromstring(graph.draw(format="svg", prog="dot"))
    assert sorted(text.text for text in svg.findall(".//{*}text")) == sorted(names)


def test_svg_preserves_names_and_arcs():
    graph = essential_graph(DAG)
    svg = ElementTree.fromstring(convert(graph, "svg").text)
    groups = svg.findall("{*}g")
    assert [group.get("data-name") for group in groups if group.get("class") == "node"] == [
        *SPECIAL_NAMES
    ]
    arrows = [group for group in groups if group.find("{*}polygon") is not None]
    assert {(g.get("data-from"), g.get("data-to")) for g in arrows} == set(graph.directed)
    assert len(groups) == len(SPECIAL_NAMES) + len(DAG.arcs)


@pytest.mark.parametrize("has_graphviz", [True, False])
@pytest.mark.parametrize("count", [1, 8, 60, 400])
def test_layout_separates_boxes_and_ends_edges_at_heads(monkeypatch, count, has_graphviz):
    if not has_graphviz:
        monkeypatch.setitem(sys.modules, "pygraphviz", None)
    drawing = compute_layout(essential_graph(create_random_dag(random.Random(count), count, 2)))
    boxes = {box.name: box for box in drawing.boxes}
    for first, second in combinations(drawing.boxes, 2):
        assert (
            abs(first.x - second.x) >= (first.width + second.width) / 2
            or abs(first.y - second.y) >= first.height
        )
    for box in drawing.boxes:
        assert box.width / 2 < box.x < drawing.width - box.width / 2
        assert box.height / 2 < box.y < drawing.height - box.height / 2
    for route in drawing.routes:
        (x, y), box = route.tip or route.points[-1], boxes[route.head]
        assert abs(x - box.x) < box.width / 2 + 4
        assert abs(y - box.y) < box.height / 2 + 4


def test_dot_and_layout_work_without_graphviz(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert read_graph(write_graph_file(tmp_path, convert(DAG, "dot").text)) == DAG
    drawing = compute_layout(essential_graph(DAG), ["1.5"] * len(DAG.arcs))
    assert len(drawing.routes) == len(DAG.arcs)
    for route in drawing.routes:
        x, y = route.caption_centre
        assert 0 < x < drawing.width
        assert 0 < y < drawing.height


def test_run_graph_writers_avoid_slow_imports():
    script = (
        "import sys\n"
        "from distbn.formats.graphs import dot_writer, edge_list, graphml\n"
        "print(*{'networkx', 'numba', 'numpy', 'pygraphviz'} & set(sys.modules))"
    )
    root = Path(__file__).parents[3]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root).strip() == b""
