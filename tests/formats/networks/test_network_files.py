import json
import re
import tracemalloc

import numpy as np
import pytest

from distbn.errors import InputError
from distbn.formats.networks.bif_reader import parse_bif
from distbn.formats.networks.files import read_network, write_network
from distbn.graphs.dag import Dag
from distbn.networks.network import DiscreteNode, Network
from tests.networks.test_networks import MIXED, assert_parameters_equal

BIF_PREFIX = """network test { }
variable A { type discrete [ 2 ] { a0, a1 }; }
variable B { type discrete [ 2 ] { b0, b1 }; }
variable C { type discrete [ 2 ] { yes, no }; }
probability ( A ) { table 0.3, 0.7; }
probability ( B ) { table 0.5, 0.5; }
"""
LABELS = (
    *("a b", "a_b", "a,b", "a;b", "(0, 18]", ">65", "<65", "y|z", "//n", '5"', "µg/l", "{x}", ""),
    *("table", "-1.5", "1.5", "1e5", "-1", "007", "日本", "%20", "a\nb", "x_table"),
)


def create_network_with_special_names():
    names = ("age (years)", "variable", "Tp53", "TP53", "dose|unit", "0", "κ")
    dag = Dag(names, ((), (0,), (0, 1), (2,), (), (3, 4), (5,)))
    labels = [LABELS, *(LABELS[k : k + 3] for k in range(0, 18, 3))]
    rng = np.random.default_rng(0)
    rows = [np.prod([len(labels[p]) for p in parents], dtype=int) for parents in dag.parents]
    nodes = (
        DiscreteNode(node_labels, rng.dirichlet([0.2] * len(node_labels), count))
        for node_labels, count in zip(labels, rows, strict=True)
    )
    return Network(dag, tuple(nodes))


@pytest.mark.parametrize("name", ["net.bif", "net.bif.gz", "net.json"])
def test_network_round_trips_exactly(tmp_path, name):
    network = create_network_with_special_names()
    write_network(network, tmp_path / name)
    actual = read_network(tmp_path / name)
    assert actual.build_layout() == network.build_layout()
    assert_parameters_equal(actual, network, 0)


def test_bif_writer_emits_distinct_ascii_identifiers(tmp_path):
    network = create_network_with_special_names()
    notes = " ".join(write_network(network, tmp_path / "net.bif"))
    sanitized = parse_bif(re.sub(r"  property .*\n", "", (tmp_path / "net.bif").read_text("ascii")))
    assert sanitized.dag.variables == (
        "age_years",
        "x_variable",
        "Tp53",
        "TP53_2",
        "dose_unit",
        "x_0",
        "k",
    )
    assert_parameters_equal(sanitized, network, 0)
    assert sanitized.nodes[0].labels[:7] == (
        "a_b_2",
        "a_b",
        "a_b_3",
        "a_b_4",
        "0_18",
        "gt_65",
        "lt_65",
    )
    for old, new in zip(LABELS, sanitized.nodes[0].labels, strict=True):
        assert old == new or f"{old!r} is {new}" in notes


@pytest.mark.parametrize(
    "block",
    [
        "probability ( C | A, B ) { (a0, b0) .1, .9; (a0, b1) .2, .8; (a1, b0) .3, .7;"
        "(a1, b1) .4, .6; }",
        "probability(C|B,A){(b1,a1).4,.6;(b0,a1).3,.7;(b1,a0)2e-1 8e-1;default .1,.9;}",
        'probability ( "C" "A" "B" ) { // old; style {\n table .1 .2 .3 .4 /* ; */ .9 .8 .7 .6 ;'
        'property "x = {1; 2}" ; }',
    ],
)
def test_bif_reader_accepts_probability_block_dialects(block):
    probabilities = parse_bif(BIF_PREFIX + block).nodes[2].probabilities
    np.testing.assert_allclose(probabilities[:, 0], [0.1, 0.2, 0.3, 0.4])


def test_bif_writer_pads_constant_variable_with_zero_probability_label(tmp_path):
    rows = np.array([[0.1, 0.9], [0.2, 0.8], [0.3, 0.7], [0.4, 0.6]])
    binary, constant = DiscreteNode(("x", "y"), rows[:1]), DiscreteNode(("only",), np.ones((1, 1)))
    dag = Dag.from_arcs(["ad", "bd", "cd"], "abcd")
    network = Network(dag, (binary, constant, binary, DiscreteNode(("x", "y"), rows)))
    assert "probability 0 was added to 'b'" in write_network(network, tmp_path / "net.bif")[0]
    actual = read_network(tmp_path / "net.bif")
    assert actual.nodes[1].probabilities.tolist() == [[1, 0]]
    assert actual.nodes[3].probabilities[:, 0].tolist() == [0.1, 0.2, 0.1, 0.2, 0.3, 0.4, 0.3, 0.4]


def create_high_indegree_network(count, labels):
    names, probability = [f"p{k}" for k in range(count)], f"{1 / len(labels)} "
    return parse_bif(
        "".join(
            f"variable {p} {{ type discrete [{len(labels)}] {{ {' '.join(labels)} }}; }}"
            for p in names
        )
        + "".join(f"probability ({p}) {{ table {probability * len(labels)}; }}" for p in names)
        + "variable C { type discrete [2] { y n }; }"
        + f"probability (C | {', '.join(names)}) {{ default .25 .75; }}"
    )


def test_bif_default_row_expands_with_bounded_memory():
    tracemalloc.start()
    try:
        table = create_high_indegree_network(18, "ab").nodes[-1].probabilities
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert table.shape == (2**18, 2)
    assert (table == [0.25, 0.75]).all()
    assert peak < 5 * table.nbytes


def test_bif_writer_rejects_network_when_padding_exceeds_parameter_limit(tmp_path):
    with pytest.raises(InputError, match="parameters, which is the limit"):
        write_network(create_high_indegree_network(24, "a"), tmp_path / "net.bif")


def test_bif_reader_accepts_labels_with_spaces_and_brackets():
    network = parse_bif(
        'variable my age { type discrete[3] { (0_18], very old, "a, b" }; }'
        "variable B { type discrete[1] { just one }; }"
        "probability (my age) { table .2, .3, .5; }"
        'probability (B | my age) { ((0_18]) 1; (very old) 1; ("a, b") 1; }'
    )
    assert network.dag.arcs == (("my age", "B"),)
    assert network.build_layout().labels == (("(0_18]", "very old", "a, b"), ("just one",))


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ("", "'C' has no probability block"),
        ("probability ( C | A ) { (a0) .1, .9;", "line 7: Expected a complete"),
        ("probability ( C | Z ) { }", "line 7: There is no variable 'Z'"),
        ("probability ( C | A ) { (a0) .1, .9; }", "given 'a1' is missing"),
        ("probability ( C | A ) { (a0) .1, .9; (a0) .1, .9; }", "given 'a0' is listed twice"),
        ("probability ( C | A ) { (a2) .1, .9; }", "given 'a2' does not match"),
        ("probability ( C | A ) { default 1; }", "has 1 numbers. Give it 2"),
        ("probability ( C | A ) { table .5, .5; }", "has 2 numbers. Expected 4"),
        ("probability ( C | A, A ) { default .5, .5; }", "same parent twice"),
        ("probability ( C | C ) { default .5, .5; }", "cycle"),
        ("probability ( C ) { table .5, .6; }", "sum to 1"),
        ("probability ( C ) { table -1, 2; }", "sum to 1"),
        ("probability ( C ) { table nan, 1; }", "sum to 1"),
        ("probability ( C ) { table half, half; }", "not a row of probabilities"),
        ("probability ( A ) { table .5, .5; }", "second probability block"),
        ("variable D { type discrete [ 3 ] { x, y }; }", "declares 3 labels and lists 2"),
        ("variable D { type discrete [ 0 ] { }; }", "needs a line such as"),
        ("variable D { type continuous; }", "needs a line such as"),
        ("variable A { type discrete [ 1 ] { x }; }", "'A' is named twice"),
    ],
)
def test_bif_reader_rejects_invalid_block(block, message):
    with pytest.raises(InputError, match=message):
        parse_bif(BIF_PREFIX + block)


def test_mixed_network_is_writable_only_as_json(tmp_path):
    with pytest.raises(InputError, match="'y' is continuous"):
        write_network(MIXED, tmp_path / "net.bif")
    assert not list(tmp_path.iterdir())
    write_network(MIXED, tmp_path / "net.json")
    assert_parameters_equal(read_network(tmp_path / "net.json"), MIXED, 0)
    assert json.loads((tmp_path / "net.json").read_text())["nodes"][0]["distributions"][1] == {
        "given": {"b": "p", "a": "v"},
        "intercept": 1.0,
        "coefficients": {"x": -1.0},
        "sd": 0.6,
    }


def write_gaussian_network(tmp_path, **changes):
    def create_node(name, coefficients, **changes):
        row = {"intercept": 0, "coefficients": coefficients, "sd": 1, **changes}
        return {
            "name": name,
            "type": "gaussian",
            "parents": [*coefficients],
            "distributions": [row],
        }

    nodes = [
        create_node("a", {}),
        create_node("b", {}),
        create_node("c", {}),
        create_node("y", {"c": 3, "a": 1, "b": 2}),
    ]
    nodes[3]["distributions"][0].update(changes)
    content = {"format": "distbn-network", "format_version": 1, "nodes": nodes}
    (tmp_path / "net.json").write_text(json.dumps(content))
    return tmp_path / "net.json"


def test_json_reader_orders_coefficients_by_parent(tmp_path):
    assert read_network(write_gaussian_network(tmp_path)).nodes[3].coefficients.tolist() == [
        [1, 2, 3]
    ]


@pytest.mark.parametrize(
    "changes", [{"sd": -1}, {"sd": "1"}, {"coefficients": {"a": 1}}, {"given": {"a": "x"}}]
)
def test_json_reader_error_names_node(tmp_path, changes):
    with pytest.raises(InputError, match=r"net\.json: .*'y'"):
        read_network(write_gaussian_network(tmp_path, **changes))
