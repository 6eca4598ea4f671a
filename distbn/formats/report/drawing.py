"""The report's SVG drawing, with edge weights and the attributes that report.js reads."""

from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from distbn.formats.graphs.layout import compute_layout
from distbn.formats.graphs.svg import build_svg_element
from distbn.formats.report.edges import AnnotatedEdge
from distbn.formats.report.text import escape_unprintable
from distbn.graphs.mixed import MixedGraph
from distbn.graphs.variable_index import VariableIndex


def render_graph_svg(graph: MixedGraph, edges: Sequence[AnnotatedEdge]) -> str:
    """Attributes identify variables by index, so no name reaches a CSS selector or the script."""
    texts = ([weight.label for weight in edge.weights.values()] for edge in edges)
    drawing = compute_layout(
        graph, [max(edge_texts, key=len) for edge_texts in texts if edge_texts]
    )
    variable_indices = VariableIndex(graph.variables)
    root = build_svg_element(drawing)
    root.attrib |= {"id": "drawing", "role": "img", "aria-label": "The graph; tables list it below"}
    for index, node in enumerate(root.findall("g[@class='node']")):
        node.attrib = {"class": "node", "data-variable": str(index)}
        node[0].text = escape_unprintable(graph.variables[index])
    labels = []
    for group, route, edge in zip(
        root.findall("g[@data-from]"), drawing.routes, edges, strict=True
    ):
        ends = {"data-ends": f"{variable_indices[edge.tail]} {variable_indices[edge.head]}"}
        widths = ";".join(f"--{name}:{weight.width}px" for name, weight in edge.weights.items())
        group.attrib = {"class": f"edge {edge.type}", "style": widths, **ends}
        weight_text = "".join(f", {name} {weight.label}" for name, weight in edge.weights.items())
        group[0].text = escape_unprintable(
            f"{edge.tail} {'→' if route.tip else '—'} {edge.head}{weight_text}"
        )
        for name, weight in edge.weights.items():
            assert route.caption_centre
            x, y = map(str, route.caption_centre)
            labels.append(Element("text", {"class": f"weight {name}", **ends}, x=x, y=y))
            labels[-1].text = weight.label
    SubElement(root, "g").extend(labels)
    return ElementTree.tostring(root, "unicode")
