"""Draws a graph as SVG."""

import math
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from distbn.formats.graphs.graphml import escape_control_characters
from distbn.formats.graphs.layout import (
    FONT_SIZE,
    Drawing,
    EdgeRoute,
    NodeBox,
    Point,
    compute_layout,
)
from distbn.graphs.dag import Dag
from distbn.graphs.mixed import EdgeType, MixedGraph

_COLOURS = {
    EdgeType.DIRECTED: "#334155",
    EdgeType.UNDIRECTED: "#2563eb",
    EdgeType.BY_KNOWLEDGE: "#b45309",
}
_ARROWHEAD_HALF_WIDTH = 3.8


def export_svg(graph: MixedGraph, _dag: Dag) -> tuple[str, list[str]]:
    """Return one self-contained `svg` element, which can be embedded in HTML unchanged."""
    root = build_svg_element(compute_layout(graph))
    ElementTree.indent(root, " ")
    return ElementTree.tostring(root, "unicode") + "\n", []


def build_svg_element(drawing: Drawing) -> Element:
    """Create a group per route and then per box, in order, each with `title` as first child.

    A variable's group has the class `node` and the attribute `data-name`. An edge's group has the
    classes `edge` and its type, and the attributes `data-from` and `data-to`.
    """
    width, height = f"{drawing.width:.0f}", f"{drawing.height:.0f}"
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", width=width, height=height)
    root.attrib |= {
        "viewBox": f"0 0 {width} {height}",
        "font-family": "Helvetica, Arial, sans-serif",
        "font-size": str(FONT_SIZE),
        "text-anchor": "middle",
    }
    SubElement(root, "rect", width=width, height=height, fill="white")
    root.extend(
        [*map(_build_edge_element, drawing.routes), *map(_build_node_element, drawing.boxes)]
    )
    return root


def _build_node_element(box: NodeBox) -> Element:
    group = Element("g", {"class": "node", "data-name": escape_control_characters(box.name)})
    SubElement(group, "title").text = escape_control_characters(box.name)
    corner = {"x": f"{box.x - box.width / 2:.1f}", "y": f"{box.y - box.height / 2:.1f}"}
    size = {"width": f"{box.width:g}", "height": f"{box.height:g}"}
    SubElement(group, "rect", corner | size, rx="7", fill="#f1f5f9", stroke="#64748b")
    baseline = f"{box.y + 0.35 * FONT_SIZE:.1f}"
    SubElement(group, "text", x=f"{box.x:.1f}", y=baseline, fill="#0f172a").text = box.label
    return group


def _build_edge_element(route: EdgeRoute) -> Element:
    tail, head, colour = (
        escape_control_characters(route.tail),
        escape_control_characters(route.head),
        _COLOURS[route.type],
    )
    group = Element("g", {"class": f"edge {route.type}", "data-from": tail, "data-to": head})
    type_name = route.type.replace("_", " ")
    SubElement(group, "title").text = f"{tail} {'→' if route.tip else '—'} {head} ({type_name})"
    curves = f"M{_format_points(*route.points[:1])} C{_format_points(*route.points[1:])}"
    line = SubElement(group, "path", {"stroke-width": "1.4"}, d=curves, fill="none", stroke=colour)
    if route.type is EdgeType.BY_KNOWLEDGE:
        line.set("stroke-dasharray", "5 3")
    if route.tip:
        SubElement(
            group, "polygon", points=_format_arrowhead(route.points[-1], route.tip), fill=colour
        )
    return group


def _format_arrowhead(base: Point, tip: Point) -> str:
    angle = math.atan2(tip[1] - base[1], tip[0] - base[0])
    dx, dy = -math.sin(angle) * _ARROWHEAD_HALF_WIDTH, math.cos(angle) * _ARROWHEAD_HALF_WIDTH
    return _format_points(tip, (base[0] + dx, base[1] + dy), (base[0] - dx, base[1] - dy))


def _format_points(*points: Point) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
