"""The decoder of `margins.json`. Its encoder is the public `Margins.to_json`."""

import math
from typing import Any

from distbn.graphs.dag import Dag
from distbn.graphs.mixed import EdgeType
from distbn.model.scope import Scope
from distbn.results.interval import Interval
from distbn.results.margins import AbsentEdge, EdgeMargin, Margins
from distbn.results.result import FORMAT_VERSION


def decode_margins(stored: dict[str, Any], variables: tuple[str, ...]) -> Margins:
    """Raise `ValueError`, `LookupError`, `TypeError` or `InputError` if `stored` is invalid."""
    if (version := stored["format_version"]) != FORMAT_VERSION:
        raise ValueError(f"format_version is {version!r}, expected {FORMAT_VERSION}")
    arcs = [(parent, child) for child in variables for parent in stored["parents"][child]]
    min_other_margin, max_parents = stored["others_at_least"], stored["max_parents"]
    return Margins(
        status=stored["status"],
        scope=Scope(stored["scope"]),
        score=float(stored["score"]),
        dag=Dag.from_arcs(arcs, variables),
        edges=tuple(map(_decode_edge_margin, stored["edges"])),
        absent=tuple(map(_decode_absent_edge, stored["absent"])),
        others_at_least=math.inf if min_other_margin is None else float(min_other_margin),
        max_parents=None if max_parents is None else int(max_parents),
        parent_sets=stored["parent_sets"],
        notes=tuple(stored["notes"]),
    )


def _decode_edge_margin(stored: dict[str, Any]) -> EdgeMargin:
    tail, head = map(str, stored["between"])
    reversal = stored["reversal_interval"]
    return EdgeMargin(
        between=(tail, head),
        type=EdgeType(stored["type"]),
        adjacency=Interval.from_json(stored["adjacency_interval"]),
        reversal=None if reversal is None else Interval.from_json(reversal),
    )


def _decode_absent_edge(stored: dict[str, Any]) -> AbsentEdge:
    first, second = map(str, stored["between"])
    return AbsentEdge((first, second), Interval.from_json(stored["addition_interval"]))
