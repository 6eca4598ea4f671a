import random

import pytest

from distbn.errors import InputError
from distbn.formats.graphs.dot_syntax import parse_dot_syntax

NAMES = ("a", "B2", "é", "-1.5", '"a"', '"x y"', r'"q\"\\"', '"a" + "b"', '"a\\\nb"', "<<i>h</i>>")
ATTRIBUTES = ("[]", "[dir=back]", '[dir="none"; label=x]', "[label=y, dir=both][label=z]")


def generate_statements(rng, operator, depth=0):
    def generate_endpoint():
        if depth < 2 and rng.random() < 0.3:
            opening = rng.choice(("", "subgraph ", "SubGraph s "))
            return f"{opening}{{ {generate_statements(rng, operator, depth + 1)} }}"
        return ", ".join(
            rng.choices(NAMES, k=rng.randint(1, 2)) + rng.choice(([], [], ["c:port:n"]))
        )

    def generate_statement():
        if rng.random() < 0.3:
            return f"{rng.choice(('node', 'edge', 'graph'))} {rng.choice(ATTRIBUTES)}"
        if rng.random() < 0.1:
            return "rankdir = LR"
        return operator.join(generate_endpoint() for _ in range(rng.randint(1, 3))) + rng.choice(
            ("", *ATTRIBUTES)
        )

    terminators = (";", "\n", " /* { */ ", " // }\n", "\n# 1 }\n")
    return "".join(generate_statement() + rng.choice(terminators) for _ in range(rng.randint(0, 4)))


@pytest.mark.slow
def test_dot_parser_matches_graphviz_on_random_input():
    pygraphviz = pytest.importorskip("pygraphviz", exc_type=ImportError)
    rng = random.Random(0)
    for _ in range(200):
        graph_type, operator = rng.choice(
            (("graph", " -- "), ("digraph", "->"), ("strict digraph", " -> "))
        )
        text = f"{graph_type} {{ {generate_statements(rng, operator)} }}"
        parsed, reference = parse_dot_syntax(text), pygraphviz.AGraph().from_string(text)
        labels = [(node, attributes.get("label", "")) for node, attributes in parsed.nodes.items()]
        expected = [(n, (n.attr.get("label") or "").replace(r"\N", "")) for n in reference.nodes()]
        assert labels == expected, text
        edges = [(tail, head, attributes.get("dir", "")) for tail, head, attributes in parsed.edges]
        expected = [(*edge, edge.attr.get("dir") or "") for edge in reference.edges()]
        assert sorted(edges) == sorted(expected), text


@pytest.mark.slow
@pytest.mark.parametrize(
    "shape",
    ["{%s} -> {%s}", "%s -> %s", "subgraph a {%s} subgraph b {%s} subgraph a {} -> subgraph b {}"],
)
def test_dot_parser_rejects_large_edge_product_before_expansion(shape):
    sides = tuple(",".join(f"{side}{i}" for i in range(5000)) for side in "th")
    with pytest.raises(InputError, match="limit of 1,000,000 edges"):
        parse_dot_syntax(f"digraph {{ {shape % sides} }}")
