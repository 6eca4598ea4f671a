"""The score lost by removing, reversing or adding an edge of a run's incumbent."""

import math
from dataclasses import dataclass
from typing import Any

from distbn.graphs.dag import Dag, Edge
from distbn.graphs.mixed import EdgeType
from distbn.model.scope import Scope
from distbn.results.analysis_status import AnalysisStatus
from distbn.results.interval import Interval
from distbn.results.result import FORMAT_VERSION


@dataclass(frozen=True, slots=True)
class EdgeMargin:
    """The score lost if the pair is not adjacent and, for a directed edge, if it is reversed."""

    between: Edge
    type: EdgeType
    adjacency: Interval
    reversal: Interval | None

    @property
    def orientation(self) -> Interval | None:
        """The score lost without this arc, whether it is removed or reversed."""
        return self.reversal and Interval(*map(min, self.adjacency, self.reversal, strict=True))

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"between": list(self.between), "type": self.type.value}
        for interval, keys in (
            (self.adjacency, ("adjacency_margin", "adjacency_interval")),
            (self.orientation, ("orientation_margin", "orientation_interval")),
            (self.reversal, ("reversal_margin", "reversal_interval")),
        ):
            fields |= interval.encode_fields(*keys) if interval else dict.fromkeys(keys)
        return fields


@dataclass(frozen=True, slots=True)
class AbsentEdge:
    """The score lost if the pair must be adjacent."""

    between: Edge
    addition: Interval

    def to_json(self) -> dict[str, Any]:
        return {
            "between": list(self.between),
            **self.addition.encode_fields("addition_margin", "addition_interval"),
        }


@dataclass(frozen=True, slots=True)
class Margins:
    """`edges` and `absent` are in ascending order of margin.

    `others_at_least` is a lower bound on the margin of every absent edge that is not listed.
    The margins hold for the DAGs in `scope`. `parent_sets` is that of the run's search space when
    they were computed, if known.
    """

    status: AnalysisStatus
    scope: Scope
    score: float
    dag: Dag
    edges: tuple[EdgeMargin, ...]
    absent: tuple[AbsentEdge, ...]
    others_at_least: float
    max_parents: int | None
    parent_sets: int | None
    notes: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        """Return the content of `margins.json`."""
        return {
            "format_version": FORMAT_VERSION,
            "status": self.status,
            "scope": self.scope,
            "score": self.score,
            "parents": self.dag.parents_by_name,
            "max_parents": self.max_parents,
            "parent_sets": self.parent_sets,
            "edges": [edge.to_json() for edge in self.edges],
            "absent": [edge.to_json() for edge in self.absent],
            "others_at_least": None if self.others_at_least == math.inf else self.others_at_least,
            "notes": list(self.notes),
        }
