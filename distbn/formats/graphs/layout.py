"""Positions a graph's nodes and routes its edges. Lengths are in points; y grows downwards."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from distbn.errors import InputError
from distbn.formats.graphs.graphviz import load_graphviz, suppress_stderr
from distbn.graphs.mixed import EdgeType, MixedGraph
from distbn.graphs.variable_index import VariableIndex

MAX_DRAWN_VARIABLES = 1_000
MAX_DRAWN_EDGES = 10_000
FONT_SIZE = 14
_BOX_HEIGHT = 30
_MARGIN = 12
_MAX_LABEL_LENGTH = 40
_POINTS_PER_INCH = 72
_GRID_GAP = 60

type Point = tuple[float, float]


@dataclass(frozen=True, slots=True)
class NodeBox:
    """A variable's box, centred at (`x`, `y`). `label` is `name`, abbreviated if too long."""

    name: str
    label: str
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True, slots=True)
class EdgeRoute:
    """An edge as cubic Bézier curves: `points` is a start point, then three points per curve.

    An arc's curve ends at the base of an arrowhead whose apex is `tip`. `caption_centre` is the
    centre of the space reserved for the edge's caption, if it has one.
    """

    tail: str
    head: str
    type: EdgeType
    points: tuple[Point, ...]
    tip: Point | None
    caption_centre: Point | None


@dataclass(frozen=True, slots=True)
class Drawing:
    width: float
    height: float
    boxes: tuple[NodeBox, ...]
    routes: tuple[EdgeRoute, ...]


def compute_layout(graph: MixedGraph, captions: Sequence[str] = ()) -> Drawing:
    """Compute a layered layout for a small graph, and a stress layout for a large one.

    `captions` is empty, or has one short text per edge of `graph.edges()` to reserve space for.
    """
    labels = [_format_label(name) for name in graph.variables]
    variable_indices, edges = VariableIndex(graph.variables), list(graph.edges())
    if len(labels) > MAX_DRAWN_VARIABLES or len(edges) > MAX_DRAWN_EDGES:
        raise InputError(
            f"A drawing is limited to {MAX_DRAWN_VARIABLES:,} variables and {MAX_DRAWN_EDGES:,} "
            f"edges, and this graph has {len(labels):,} and {len(edges):,}. Write GraphML, and "
            "open it in Gephi or Cytoscape."
        )
    if (graphviz := load_graphviz()) is None:
        return _compute_grid_layout(graph, labels, captions)
    # Graphviz receives only indices and sizes, so names and installed fonts cannot affect it.
    agraph = graphviz.AGraph().from_string(
        "\n".join(
            [
                'digraph { node [shape=box, fixedsize=true, label=""]; edge [arrowsize=0.9];',
                *_generate_statements(labels, variable_indices, edges, captions),
                "}",
            ]
        )
    )
    engine, settings = _select_engine(len(edges), bool(captions))
    # The "graph" packing mode takes cubic time, so many components use "array".
    packing = "array" if len(labels) - len(edges) > 100 else "graph"
    agraph.graph_attr.update(settings)
    # Up to 4 isolated variables fit in the top layer; packing would place them far apart.
    if engine != "dot" or len(labels) - len({n for edge in edges for n in edge[:2]}) > 4:
        agraph.graph_attr.update(pack=16, packmode=packing)
    agraph.edge_attr["len"] = 1.5 + min(len(edges) / max(len(labels), 1), 6)
    with suppress_stderr():
        agraph.layout(engine)
    left, bottom, right, top = map(float, (agraph.graph_attr["bb"] or "0,0,0,0").split(","))
    origin = left - _MARGIN, top + _MARGIN
    boxes = tuple(
        NodeBox(
            name,
            label,
            *_parse_point(agraph.get_node(i).attr["pos"], origin),
            _estimate_box_width(label),
            _BOX_HEIGHT,
        )
        for i, (name, label) in enumerate(zip(graph.variables, labels, strict=True))
    )
    routes = tuple(
        _parse_route(
            edge, agraph.get_edge(variable_indices[edge[0]], variable_indices[edge[1]]), origin
        )
        for edge in edges
    )
    return Drawing(right - left + 2 * _MARGIN, top - bottom + 2 * _MARGIN, boxes, routes)


def _compute_grid_layout(graph: MixedGraph, labels: list[str], captions: Sequence[str]) -> Drawing:
    from distbn.formats.graphs.grid_layout import EdgeRouter, compute_grid_centres

    variable_indices, edges = VariableIndex(graph.variables), list(graph.edges())
    pairs = [(variable_indices[tail], variable_indices[head]) for tail, head, _ in edges]
    sizes = [complex(_estimate_box_width(label), _BOX_HEIGHT) for label in labels]
    cell_size = complex(
        max(map(_estimate_box_width, labels), default=0) + _GRID_GAP, _BOX_HEIGHT + _GRID_GAP
    )
    centres = compute_grid_centres(len(labels), pairs, cell_size)
    boxes = tuple(
        NodeBox(name, label, *_round_point(centre), size.real, size.imag)
        for name, label, centre, size in zip(graph.variables, labels, centres, sizes, strict=True)
    )
    routes, router = [], EdgeRouter(centres, sizes, cell_size)
    for edge, (tail, head) in zip(edges, pairs, strict=True):
        is_arrow = edge[2] is not EdgeType.UNDIRECTED
        curve, tip = router.route_edge(tail, head, is_arrow)
        middle = (curve[0] + 3 * curve[1] + 3 * curve[2] + curve[3]) / 8
        tip_point = _round_point(tip) if is_arrow else None
        caption_centre = _round_point(middle) if captions else None
        routes.append(EdgeRoute(*edge, tuple(map(_round_point, curve)), tip_point, caption_centre))
    width = max((box.x for box in boxes), default=0) + cell_size.real / 2
    height = max((box.y for box in boxes), default=0) + cell_size.imag / 2
    return Drawing(width, height, boxes, tuple(routes))


def _round_point(point: complex) -> Point:
    return round(point.real, 1), round(point.imag, 1)


def _select_engine(edge_count: int, has_captions: bool) -> tuple[str, dict[str, object]]:
    """Return the Graphviz engine and its attributes. Layers are unreadable above 200 edges."""
    if edge_count <= 60:
        return "dot", {"nodesep": 0.25, "ranksep": 0.35 if has_captions else 0.5}
    if edge_count <= 200:
        return "dot", {"rankdir": "LR", "nodesep": 0.15, "ranksep": 0.7}
    return "neato", {"mode": "sgd", "overlap": "vpsc", "sep": "+10"}


def _generate_statements(
    labels: list[str],
    variable_indices: VariableIndex,
    edges: list[tuple[str, str, EdgeType]],
    captions: Sequence[str],
) -> Iterator[str]:
    height = _BOX_HEIGHT / _POINTS_PER_INCH
    for index, label in enumerate(labels):
        width = _estimate_box_width(label) / _POINTS_PER_INCH
        yield f"{index} [width={width:.4f}, height={height:.4f}];"
    for index, (tail, head, edge_type) in enumerate(edges):
        direction = "none" if edge_type is EdgeType.UNDIRECTED else "forward"
        label_attribute = (
            f", label={_format_caption_placeholder(captions[index])}" if captions else ""
        )
        endpoints = f"{variable_indices[tail]} -> {variable_indices[head]}"
        yield f"{endpoints} [dir={direction}{label_attribute}];"


def _format_caption_placeholder(caption: str) -> str:
    """Return an empty HTML label with the size of `caption`."""
    width = round(8 + FONT_SIZE * sum(map(_estimate_em_width, caption)))
    size = f'width="{width}" height="{FONT_SIZE}"'
    return f'<<table border="0" fixedsize="true" {size}><tr><td></td></tr></table>>'


def _parse_route(edge: tuple[str, str, EdgeType], graphviz_edge: Any, origin: Point) -> EdgeRoute:
    tokens = graphviz_edge.attr["pos"].split()
    tip = _parse_point(tokens.pop(0)[2:], origin) if tokens[0].startswith("e,") else None
    caption_centre = (
        _parse_point(graphviz_edge.attr["lp"], origin) if graphviz_edge.attr.get("lp") else None
    )
    return EdgeRoute(
        *edge, tuple(_parse_point(token, origin) for token in tokens), tip, caption_centre
    )


def _parse_point(text: str, origin: Point) -> Point:
    x, y = map(float, text.split(","))
    return round(x - origin[0], 1), round(origin[1] - y, 1)


def _format_label(name: str) -> str:
    label = "".join(character if character.isprintable() else " " for character in name)
    half = _MAX_LABEL_LENGTH // 2
    return label if len(label) <= _MAX_LABEL_LENGTH else f"{label[:half]}…{label[1 - half :]}"


def _estimate_box_width(label: str) -> float:
    """Return a width in points that fits `label` in common sans-serif fonts."""
    return max(_BOX_HEIGHT, round(16 + FONT_SIZE * sum(map(_estimate_em_width, label))))


def _estimate_em_width(character: str) -> float:
    if character in "mwMW@%…" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    if character in "fijlrt .,:;'|!()[]-":
        return 0.4
    return 0.75 if character.isupper() else 0.62
