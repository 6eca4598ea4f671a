"""The text format of dagitty."""

import re

from distbn.errors import InputError
from distbn.formats.graphs.builder import GraphBuilder, create_unsupported_edge_error
from distbn.formats.renaming import format_renaming_notes, sanitize_names
from distbn.graphs.dag import Dag
from distbn.graphs.mixed import EdgeType, MixedGraph

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_NAME = rf"{_QUOTED}|[\w.]++"
_BODY = re.compile(r"\s*p?dag\s*\{(.*)\}\s*", re.DOTALL)
_TOKEN = re.compile(
    rf"(?P<edge>[<@]?--?[>@]?)|(?:{_NAME})\s*=\s*(?:{_NAME})|(?P<name>{_NAME})"
    rf'|\[(?:{_QUOTED}|[^\]"])*+\]|[\s;,]+|(?P<other>.)'
)


def export_dagitty(graph: MixedGraph, _dag: Dag) -> tuple[str, list[str]]:
    """Return the text, and notes on any renamed variables."""
    names = sanitize_names(graph.variables, lambda name: name.isprintable() and "\\" not in name)
    quoted = {name: '"' + sanitized.replace('"', '\\"') + '"' for name, sanitized in names.items()}
    lines, graph_type = list(quoted.values()), "dag"
    for tail, head, edge_type in graph.edges():
        is_undirected = edge_type is EdgeType.UNDIRECTED
        graph_type = "pdag" if is_undirected else graph_type
        lines.append(f"{quoted[tail]} {'--' if is_undirected else '->'} {quoted[head]}")
    text = "\n".join([f"{graph_type} {{", *lines, "}\n"])
    return text, format_renaming_notes("variables for dagitty", names.items())


def parse_dagitty(text: str) -> MixedGraph:
    """Parse the subset that dagitty writes: variables and edge chains. Ignores attributes."""
    body, builder = _BODY.fullmatch(text), GraphBuilder()
    if not body:
        raise InputError(
            "The braces of 'dag { ... }' are unbalanced. Check whether the file is truncated."
        )
    previous, operator = None, None
    for token in _TOKEN.finditer(body[1]):
        if token["other"] or (token["edge"] and (previous is None or operator)):
            raise InputError(
                f"Unexpected token {token[0]!r}. Write one edge per line, as 'A -> B'."
            )
        if token["name"]:
            name = re.sub(r'^"(.*)"$', r"\1", token["name"]).replace('\\"', '"')
            builder.add_variable(name)
            if previous is not None and operator:
                _add_edge(builder, previous, operator, name)
            previous, operator = name, None
        operator = token["edge"] or operator
    if operator:
        raise InputError(f"The edge at {previous!r} has no second endpoint. Complete or remove it.")
    return builder.build_graph()


def _add_edge(builder: GraphBuilder, left: str, operator: str, right: str) -> None:
    match operator:
        case "->":
            builder.add_edge(left, right)
        case "<-":
            builder.add_edge(right, left)
        case "--":
            builder.add_edge(left, right, EdgeType.UNDIRECTED)
        case _:
            raise create_unsupported_edge_error(left, right)
