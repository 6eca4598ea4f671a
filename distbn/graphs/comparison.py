"""The differences between two CPDAGs."""

from dataclasses import dataclass
from typing import Any

from distbn.graphs.dag import Edge
from distbn.graphs.essential import EssentialGraph


@dataclass(frozen=True, slots=True)
class Comparison:
    """An estimate compared with a reference. A ratio is None if its denominator is 0.

    `extra` edges are only in the estimate, and `missing` ones only in the reference. `reoriented`
    edges are in both, with opposite directions or directed in only one. The structural Hamming
    distance `shd` counts all three. The orientation ratios count the directed edges that the other
    graph has with the same direction.
    """

    shd: int
    adjacency_precision: float | None
    adjacency_recall: float | None
    orientation_precision: float | None
    orientation_recall: float | None
    extra: tuple[Edge, ...]
    missing: tuple[Edge, ...]
    reoriented: tuple[Edge, ...]
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {
            "shd": self.shd,
            "adjacency_precision": self.adjacency_precision,
            "adjacency_recall": self.adjacency_recall,
            "orientation_precision": self.orientation_precision,
            "orientation_recall": self.orientation_recall,
            "extra": self.extra,
            "missing": self.missing,
            "reoriented": self.reoriented,
            "notes": self.notes,
        }


def compare_essential_graphs(estimate: EssentialGraph, reference: EssentialGraph) -> Comparison:
    """Variables are matched by name. Edges oriented only by knowledge count as undirected."""
    estimate_edges, reference_edges = _map_edge_heads(estimate), _map_edge_heads(reference)
    shared = estimate_edges.keys() & reference_edges.keys()
    reoriented = [pair for pair in shared if estimate_edges[pair] != reference_edges[pair]]
    shared_arc_count = len(set(estimate.directed).intersection(reference.directed))
    return Comparison(
        shd=len(estimate_edges.keys() ^ reference_edges.keys()) + len(reoriented),
        adjacency_precision=_compute_ratio(len(shared), len(estimate_edges)),
        adjacency_recall=_compute_ratio(len(shared), len(reference_edges)),
        orientation_precision=_compute_ratio(shared_arc_count, len(estimate.directed)),
        orientation_recall=_compute_ratio(shared_arc_count, len(reference.directed)),
        extra=tuple(sorted(estimate_edges.keys() - shared)),
        missing=tuple(sorted(reference_edges.keys() - shared)),
        reoriented=tuple(sorted(reoriented)),
    )


def _map_edge_heads(graph: EssentialGraph) -> dict[Edge, str | None]:
    """Map each edge's sorted pair of names to its head, or to None if it is undirected."""
    heads: dict[Edge, str | None] = {(min(edge), max(edge)): None for edge in graph.undirected}
    return heads | {(min(arc), max(arc)): arc[1] for arc in graph.directed}


def _compute_ratio(count: int, total: int) -> float | None:
    return count / total if total else None
