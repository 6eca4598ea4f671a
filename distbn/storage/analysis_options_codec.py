"""The codec of `Asked`, which run.json stores under the key `asked`."""

from typing import Any

from distbn.graphs.mixed import EdgeType, MixedGraph
from distbn.options.analysis_options import Asked


def encode_analysis_options(analyses: Asked) -> dict[str, Any]:
    """`analyses.audit` must be None or a `MixedGraph`, as it is within `LearnOptions`."""
    graph = analyses.audit
    return {
        "top": analyses.top,
        "margins": analyses.margins,
        "absent": analyses.absent,
        "resamples": analyses.resamples,
        "threshold": analyses.threshold,
        "audit": graph and {"variables": list(graph.variables), **graph.encode_edges()},
    }


def decode_analysis_options(stored: dict[str, Any]) -> Asked:
    """Missing keys take their defaults. An unknown key raises `TypeError`."""
    defaults = encode_analysis_options(Asked())
    values = defaults | stored
    if unknown_keys := values.keys() - defaults.keys():
        raise TypeError(f"unknown analysis options {sorted(unknown_keys)}")
    if (graph := values["audit"]) is not None:
        edges = (tuple(map(tuple, graph[edge_type])) for edge_type in EdgeType)
        graph = MixedGraph(tuple(graph["variables"]), *edges)
    return Asked(
        top=values["top"],
        margins=values["margins"],
        absent=values["absent"],
        resamples=values["resamples"],
        threshold=values["threshold"],
        audit=graph,
    )
