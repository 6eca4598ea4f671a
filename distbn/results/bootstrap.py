"""Edge frequencies over the optima of resamples, and their consensus graph."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from distbn.graphs.dag import Edge, find_ancestors
from distbn.graphs.essential import EssentialGraph
from distbn.graphs.mixed import EdgeType, MixedGraph
from distbn.graphs.variable_index import VariableIndex
from distbn.model.scope import Scope
from distbn.options.analysis_options import Asked
from distbn.results.analysis_status import AnalysisStatus
from distbn.results.interval import Interval
from distbn.results.result import FORMAT_VERSION
from distbn.results.scope import combine_scopes


@dataclass(frozen=True, slots=True)
class ResampleOptimum:
    """The optimum of one resample in `scope`, which has all parent sets of up to `max_parents`."""

    score: float
    scope: Scope
    max_parents: int | None
    graph: EssentialGraph


@dataclass(frozen=True, slots=True)
class EdgeFrequency:
    """Fractions of the solved resamples. `between` is ordered by the more frequent direction.

    `interval` bounds the frequency over all requested resamples, including the unsolved ones.
    """

    between: Edge
    frequency: float
    forward: float
    backward: float
    undirected: float
    interval: Interval

    def to_json(self) -> dict[str, Any]:
        return {
            "between": list(self.between),
            "frequency": self.frequency,
            "forward": self.forward,
            "backward": self.backward,
            "undirected": self.undirected,
            "interval": list(self.interval),
        }


@dataclass(frozen=True)
class Bootstrap:
    """`solved` maps the index of each resample with a proved optimum to that optimum."""

    status: AnalysisStatus
    variables: tuple[str, ...]
    seed: int
    options: Asked
    solved: Mapping[int, ResampleOptimum]

    @property
    def scope(self) -> Scope:
        """The requested problem if every solved resample is optimal for it."""
        return combine_scopes(optimum.scope for optimum in self.solved.values())

    @cached_property
    def edges(self) -> tuple[EdgeFrequency, ...]:
        """Every edge of any optimum, in descending order of frequency."""
        arc_counts: Counter[Edge] = Counter()
        pair_counts: Counter[Edge] = Counter()
        for optimum in self.solved.values():
            for tail, head, edge_type in optimum.graph.edges():
                pair_counts[min(tail, head), max(tail, head)] += 1
                arc_counts[tail, head] += edge_type is not EdgeType.UNDIRECTED
        solved_count, requested_count = len(self.solved), self.options.resamples
        edges = []
        for pair, count in sorted(pair_counts.items(), key=lambda item: (-item[1], item[0])):
            arc = max(pair, pair[::-1], key=arc_counts.__getitem__)
            forward_count, backward_count = arc_counts[arc], arc_counts[arc[::-1]]
            max_count = count + requested_count - solved_count
            edges.append(
                EdgeFrequency(
                    between=arc,
                    frequency=count / solved_count,
                    forward=forward_count / solved_count,
                    backward=backward_count / solved_count,
                    undirected=(count - forward_count - backward_count) / solved_count,
                    interval=Interval(count / requested_count, max_count / requested_count),
                )
            )
        return tuple(edges)

    @cached_property
    def consensus(self) -> MixedGraph:
        """The edges above the threshold, directed if most optima that contain them agree.

        Of arcs that would form a cycle, the least frequent stays undirected.
        """
        frequent_edges = [edge for edge in self.edges if edge.frequency > self.options.threshold]
        indices = VariableIndex(self.variables)
        parents: list[list[int]] = [[] for _ in self.variables]
        directed, undirected = [], []
        for edge in sorted(frequent_edges, key=lambda edge: -edge.forward):
            tail, head = edge.between
            closes_cycle = indices[head] in find_ancestors(indices[tail], parents)
            if 2 * edge.forward > edge.frequency and not closes_cycle:
                parents[indices[head]].append(indices[tail])
                directed.append(edge.between)
            else:
                undirected.append((min(tail, head), max(tail, head)))
        return MixedGraph(self.variables, tuple(sorted(directed)), tuple(sorted(undirected)))

    def to_json(self) -> dict[str, Any]:
        """Return the content of `bootstrap.json`."""
        indices = VariableIndex(self.variables)
        resamples = [
            {"number": resample_index, "score": optimum.score, "max_parents": optimum.max_parents}
            | {"scope": optimum.scope}
            | {
                edge_type: [[indices[name] for name in edge] for edge in edges]
                for edge_type, edges in optimum.graph.encode_edges().items()
            }
            for resample_index, optimum in sorted(self.solved.items())
        ]
        return {
            "format_version": FORMAT_VERSION,
            "status": self.status,
            "scope": self.scope,
            "seed": self.seed,
            "requested": self.options.resamples,
            "solved": len(self.solved),
            "threshold": self.options.threshold,
            "variables": list(self.variables),
            "edges": [edge.to_json() for edge in self.edges],
            "consensus": self.consensus.encode_edges(),
            "resamples": resamples,
        }
