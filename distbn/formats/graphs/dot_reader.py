"""Reads DOT. An edge's direction is that of the arrowhead that Graphviz would draw, if any."""

import html
import re

from distbn.formats.graphs.builder import (
    ESSENTIAL_MARKER,
    GraphBuilder,
    create_unsupported_edge_error,
    resolve_node_names,
)
from distbn.formats.graphs.dot_syntax import Attributes, parse_dot_syntax
from distbn.graphs.mixed import EdgeType, MixedGraph


def parse_dot(text: str) -> MixedGraph:
    graph, builder = parse_dot_syntax(text), GraphBuilder()
    labels = {node: _get_label(attributes) for node, attributes in graph.nodes.items()}
    names = {
        node: re.sub(r"\\([\\%])", r"\1", name) for node, name in resolve_node_names(labels).items()
    }
    for name in names.values():
        builder.add_variable(name)
    for tail_id, head_id, edge_attributes in graph.edges:
        tail, head = names[tail_id], names[head_id]
        if edge_attributes.get("style") == "invis":
            continue
        direction = edge_attributes.get("dir") or ("forward" if graph.is_directed else "none")
        has_head_arrow = (
            direction in ("forward", "both") and edge_attributes.get("arrowhead") != "none"
        )
        has_tail_arrow = (
            direction in ("back", "both") and edge_attributes.get("arrowtail") != "none"
        )
        if has_head_arrow and has_tail_arrow:
            raise create_unsupported_edge_error(tail, head)
        if has_tail_arrow:
            tail, head = head, tail
        if not (has_head_arrow or has_tail_arrow):
            builder.add_edge(tail, head, EdgeType.UNDIRECTED)
        elif edge_attributes.get("class") == EdgeType.BY_KNOWLEDGE:
            builder.add_edge(tail, head, EdgeType.BY_KNOWLEDGE)
        else:
            builder.add_edge(tail, head)
    return builder.build_graph(graph.name == ESSENTIAL_MARKER)


def _get_label(node: Attributes) -> str | None:
    label = node.get("label")
    return html.unescape(label) if label and label != r"\N" else None
