"""The text format of Tetrad, which causal-learn reads too."""

import re

from distbn.errors import InputError
from distbn.formats.graphs.builder import GraphBuilder, create_unsupported_edge_error
from distbn.formats.renaming import format_renaming_notes, sanitize_names
from distbn.graphs.dag import Dag
from distbn.graphs.mixed import EdgeType, MixedGraph

_HEADING = "Graph Nodes:"
_NEXT_SECTION = re.compile(r"\n[A-Z][^\n]*:\s")


def export_tetrad(graph: MixedGraph, _dag: Dag) -> tuple[str, list[str]]:
    """Return the text, and notes on any renamed variables."""
    # Spaces, commas and semicolons separate names, and brackets mark a latent variable.
    names = sanitize_names(graph.variables, re.compile(r"\w[\w.-]*").fullmatch)
    lines = [_HEADING, ";".join(names.values()), "", "Graph Edges:"]
    for number, (tail, head, edge_type) in enumerate(graph.edges(), 1):
        operator = "---" if edge_type is EdgeType.UNDIRECTED else "-->"
        lines.append(f"{number}. {names[tail]} {operator} {names[head]}")
    return "\n".join(lines) + "\n", format_renaming_notes("variables for Tetrad", names.items())


def parse_tetrad(text: str) -> MixedGraph:
    node_section, has_edges, edge_section = (
        text.lstrip().removeprefix(_HEADING).partition("Graph Edges:")
    )
    if not has_edges:
        raise InputError("There is no line 'Graph Edges:'. Check that the file is complete.")
    builder = GraphBuilder()
    for name in re.findall(r"[^\s;,]+", node_section):
        builder.add_variable(name)
    for line in filter(str.strip, _NEXT_SECTION.split(edge_section, maxsplit=1)[0].splitlines()):
        match re.sub(r"^\s*\d+\.\s", "", line).split():
            case [tail, "-->", head, *_] | [head, "<--", tail, *_]:
                builder.add_edge(tail, head)
            case [first, "---", second, *_]:
                builder.add_edge(first, second, EdgeType.UNDIRECTED)
            case [first, _, second, *_]:
                raise create_unsupported_edge_error(first, second)
            case _:
                raise InputError(f"{line[:60]!r} is not an edge. Write it as '1. A --> B'.")
    return builder.build_graph()
