"""GraphML, as networkx, igraph, Gephi and Cytoscape read it."""

import re
from xml.etree import ElementTree

from distbn.errors import InputError
from distbn.formats.graphs.builder import (
    ESSENTIAL_MARKER,
    GraphBuilder,
    get_graph_title,
    resolve_node_names,
)
from distbn.graphs.dag import Dag
from distbn.graphs.mixed import EdgeType, MixedGraph

_NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def export_graphml(graph: MixedGraph, _dag: Dag) -> tuple[str, list[str]]:
    return format_graphml(graph), []


def format_graphml(graph: MixedGraph) -> str:
    """Write each undirected edge as two arcs, since networkx rejects mixed graphs.

    Each arc has a `type` attribute.
    """
    root = ElementTree.Element("graphml", xmlns=_NAMESPACE)
    key = {"id": "type", "for": "edge", "attr.name": "type", "attr.type": "string"}
    ElementTree.SubElement(root, "key", key)
    title = get_graph_title(graph)
    body = ElementTree.SubElement(root, "graph", id=title, edgedefault="directed")
    for name in graph.variables:
        ElementTree.SubElement(body, "node", id=escape_control_characters(name))
    for tail, head, edge_type in graph.iterate_arcs():
        edge = ElementTree.SubElement(
            body,
            "edge",
            source=escape_control_characters(tail),
            target=escape_control_characters(head),
        )
        ElementTree.SubElement(edge, "data", key="type").text = edge_type.value
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def escape_control_characters(name: str) -> str:
    """Escape the control characters that XML forbids, even as character references."""
    return _INVALID_XML_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], name)


def parse_graphml(text: str) -> MixedGraph:
    """Unlike networkx's reader, accept files that mix directed and undirected edges."""
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"The XML is malformed ({error}). Correct it or copy it again.") from None
    bodies = root.findall(".//{*}graph")
    if len(bodies) != 1 or root.find(".//{*}hyperedge") is not None:
        raise InputError(
            "The GraphML file must contain exactly one graph, with no groups or hyperedges."
        )
    body, builder = bodies[0], GraphBuilder()
    keys = {key.get("id"): key.get("attr.name", "").lower() for key in root.findall("{*}key")}

    def read_data(element: ElementTree.Element) -> dict[str | None, str]:
        return {keys.get(item.get("key")): item.text or "" for item in element.findall("{*}data")}

    nodes = {node.get("id", ""): read_data(node) for node in body.findall("{*}node")}
    names = resolve_node_names({node: d.get("name") or d.get("label") for node, d in nodes.items()})
    for name in names.values():
        builder.add_variable(name)
    default_directed = "false" if body.get("edgedefault") == "undirected" else "true"
    for edge in body.findall("{*}edge"):
        tail, head = edge.get("source"), edge.get("target")
        if tail is None or head is None:
            raise InputError("An edge has no 'source' or no 'target' attribute. Add both.")
        type_text = read_data(edge).get("type", "")
        edge_type = EdgeType(type_text) if type_text in list(EdgeType) else EdgeType.DIRECTED
        if edge.get("directed", default_directed) in ("false", "0"):
            edge_type = EdgeType.UNDIRECTED
        builder.add_edge(names.get(tail, tail), names.get(head, head), edge_type)
    return builder.build_graph(body.get("id") == ESSENTIAL_MARKER)
