"""The best equivalence classes of a run."""

from dataclasses import dataclass
from typing import Any

from distbn.graphs.dag import Dag
from distbn.graphs.essential import EssentialGraph
from distbn.graphs.mixed import MixedGraph
from distbn.model.scope import Scope
from distbn.results.analysis_status import AnalysisStatus


@dataclass(frozen=True, slots=True)
class Alternative:
    """A class and its best known member. The true class of this rank scores at most `bound`."""

    score: float
    bound: float
    dag: Dag
    essential_graph: EssentialGraph

    def to_json(self) -> dict[str, Any]:
        return {
            "score": self.score,
            "bound": self.bound,
            "parents": self.dag.parents_by_name,
            "essential_graph": self.essential_graph.encode_edges(),
        }


@dataclass(frozen=True, slots=True)
class Alternatives:
    """`classes` are in descending order of score, and fewer than `top` if no more are known.

    Their ranks and bounds hold for the DAGs in `scope`.
    """

    status: AnalysisStatus
    scope: Scope
    classes: tuple[Alternative, ...]
    notes: tuple[str, ...] = ()

    @property
    def shared_edges(self) -> MixedGraph:
        """The adjacencies common to all classes, directed if all classes have the same arc."""
        graphs = [alternative.essential_graph for alternative in self.classes]
        arcs = set.intersection(*(set(graph.directed) for graph in graphs))
        pairs = set.intersection(
            *({(min(e), max(e)) for e in (*graph.directed, *graph.undirected)} for graph in graphs)
        )
        undirected = (pair for pair in pairs if pair not in arcs and pair[::-1] not in arcs)
        return MixedGraph(graphs[0].variables, tuple(sorted(arcs)), tuple(sorted(undirected)))

    def to_json(self) -> dict[str, Any]:
        """Return the fields that a ranking adds to `result.json`."""
        return {
            "alternatives": [entry.to_json() | {"scope": self.scope} for entry in self.classes],
            "shared_edges": self.shared_edges.encode_edges(),
        }
