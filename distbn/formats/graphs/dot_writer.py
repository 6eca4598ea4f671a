"""Writes Graphviz's DOT language."""

import re

from distbn.formats.graphs.builder import get_graph_title
from distbn.graphs.dag import Dag
from distbn.graphs.mixed import EdgeType, MixedGraph

_EDGE_ATTRIBUTES = {
    EdgeType.DIRECTED: "",
    EdgeType.UNDIRECTED: " [dir=none]",
    EdgeType.BY_KNOWLEDGE: f" [style=dashed, class={EdgeType.BY_KNOWLEDGE}]",
}


def export_dot(graph: MixedGraph, _dag: Dag) -> tuple[str, list[str]]:
    return format_dot(graph), []


def format_dot(graph: MixedGraph) -> str:
    """Undirected edges have no arrowhead, and edges oriented by knowledge are dashed."""
    title = get_graph_title(graph)
    lines = [f"digraph {title} {{", r'  node [shape=box, style=rounded, label="\N"];']
    for name in graph.variables:
        # Graphviz decodes HTML entities in labels.
        label = f" [label={_quote_id(name.replace('&', '&amp;'))}]" if "&" in name else ""
        lines.append(f"  {_quote_id(name)}{label};")
    for tail, head, edge_type in graph.edges():
        lines.append(f"  {_quote_id(tail)} -> {_quote_id(head)}{_EDGE_ATTRIBUTES[edge_type]};")
    return "\n".join([*lines, "}\n"])


def _quote_id(name: str) -> str:
    # Graphviz treats an ID that starts with an unescaped % as an internal anonymous ID.
    return '"' + re.sub(r'["\\]|^%', r"\\\g<0>", name) + '"'
