"""Edges annotated with margins, frequencies and class counts, and their stroke widths."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from distbn.formats.report.content import LossInterval, Pair, PairFrequency, ReportContent
from distbn.formats.report.text import format_loss, format_percentage
from distbn.graphs.comparison import compare_essential_graphs
from distbn.graphs.essential import EssentialGraph
from distbn.graphs.mixed import EdgeType

_MIN_STROKE_WIDTH, _MAX_STROKE_WIDTH = 0.8, 6.0
_MARGIN_AT_MAX_WIDTH = 1_000


class EdgeWeight(NamedTuple):
    width: float
    label: str


@dataclass(frozen=True, slots=True)
class AnnotatedEdge:
    """`class_count` is the number of top-k classes in which `tail` and `head` are adjacent."""

    tail: str
    head: str
    type: EdgeType
    removal_loss: LossInterval | None = None
    reversal_loss: LossInterval | None = None
    frequency: PairFrequency | None = None
    class_count: int = 0

    @property
    def weights(self) -> dict[str, EdgeWeight]:
        weights = {}
        if self.removal_loss:
            weights["margin"] = _compute_margin_weight(self.removal_loss)
        if self.frequency:
            weights["frequency"] = _compute_frequency_weight(self.frequency.adjacent)
        return weights


class EdgeChanges(NamedTuple):
    """Edge differences from the best class. `reoriented` has the alternative's orientations."""

    added: Sequence[AnnotatedEdge]
    removed: Sequence[AnnotatedEdge]
    reoriented: Sequence[AnnotatedEdge]


def annotate_edges(report: ReportContent) -> list[AnnotatedEdge]:
    """Return one entry per edge, in the order of `report.graph.edges()`."""
    margins, bootstrap = report.margins, report.bootstrap
    class_counts = Counter(
        pair
        for alternative in report.alternatives
        for pair in _index_edges_by_pair(alternative.graph)
    )
    return [
        AnnotatedEdge(
            tail,
            head,
            edge_type,
            margins.removal_losses[pair] if margins else None,
            margins.reversal_losses.get(pair) if margins else None,
            bootstrap.get_frequency(tail, head) if bootstrap else None,
            class_counts[pair],
        )
        for tail, head, edge_type in report.graph.edges()
        for pair in [frozenset((tail, head))]
    ]


def sort_by_strength(edges: Sequence[AnnotatedEdge]) -> list[AnnotatedEdge]:
    """Sort by removal loss, then frequency, then class count, all ascending."""

    def get_strength(edge: AnnotatedEdge) -> tuple[object, ...]:
        return (
            edge.removal_loss or (),
            edge.frequency.adjacent if edge.frequency else 0,
            edge.class_count,
        )

    return sorted(edges, key=get_strength)


def build_legend_scales(report: ReportContent) -> dict[str, list[EdgeWeight]]:
    """Return the legend's sample weights for each measure that `report` has."""
    scales = {}
    if report.margins:
        scales["margin"] = [
            _compute_margin_weight(LossInterval(m, m)) for m in (0, 10, 100, _MARGIN_AT_MAX_WIDTH)
        ]
    if report.bootstrap:
        scales["frequency"] = [*map(_compute_frequency_weight, (0.25, 0.5, 0.75, 1))]
    return scales


def collect_absent_frequencies(report: ReportContent) -> list[PairFrequency]:
    """Return the pairs adjacent in a resample but not in the graph, most frequent first."""
    adjacent_pairs = {frozenset(edge[:2]) for edge in report.graph.edges()}
    edges = report.bootstrap.edges if report.bootstrap else {}
    absent_frequencies = (
        frequency for pair, frequency in edges.items() if pair not in adjacent_pairs
    )
    return sorted(absent_frequencies, key=lambda frequency: -frequency.adjacent)


def compute_edge_changes(graph: EssentialGraph, best: EssentialGraph) -> EdgeChanges:
    comparison = compare_essential_graphs(graph, best)
    graph_edges, best_edges = _index_edges_by_pair(graph), _index_edges_by_pair(best)
    return EdgeChanges(
        [graph_edges[frozenset(edge)] for edge in comparison.extra],
        [best_edges[frozenset(edge)] for edge in comparison.missing],
        [graph_edges[frozenset(edge)] for edge in comparison.reoriented],
    )


def _index_edges_by_pair(graph: EssentialGraph) -> dict[Pair, AnnotatedEdge]:
    return {frozenset(edge[:2]): AnnotatedEdge(*edge) for edge in graph.edges()}


def _compute_margin_weight(loss: LossInterval) -> EdgeWeight:
    """Scale the proved lower bound `loss.low` logarithmically, identically in every report."""
    fraction = math.log1p(max(loss.low, 0)) / math.log1p(_MARGIN_AT_MAX_WIDTH)
    return EdgeWeight(_compute_stroke_width(min(fraction, 1)), format_loss(loss))


def _compute_frequency_weight(fraction: float) -> EdgeWeight:
    # Squaring resolves the range near 1, where most edges of the learned graph lie.
    return EdgeWeight(_compute_stroke_width(fraction**2), format_percentage(fraction))


def _compute_stroke_width(fraction: float) -> float:
    return round(_MIN_STROKE_WIDTH + fraction * (_MAX_STROKE_WIDTH - _MIN_STROKE_WIDTH), 2)
