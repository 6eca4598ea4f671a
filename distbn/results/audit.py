"""The comparison of the user's graph with a run's incumbent."""

from dataclasses import dataclass
from typing import Any, Literal

from distbn.graphs.dag import Edge
from distbn.model.scope import Scope
from distbn.results.analysis_status import AnalysisStatus
from distbn.results.constraint_costs import ConstraintCosts
from distbn.results.evaluation import Evaluation
from distbn.results.interval import Interval
from distbn.results.result import FORMAT_VERSION

type EditAction = Literal["add", "remove", "reverse"]


@dataclass(frozen=True, slots=True)
class ArcEdit:
    """One difference from the best DAG. `arc` is the arc to add, or else the user's arc.

    `gain` is the score change from this edit alone. It is None if the edit alone creates a cycle
    or a family without a score.
    """

    action: EditAction
    arc: Edge
    gain: float | None


@dataclass(frozen=True, slots=True)
class Audit:
    """`best` is the incumbent, or an equivalent DAG that follows the arcs of `user_graph`.

    `gap` is the optimum of the requested problem minus the user's score, and `search_space_gap` the
    same for the search space. `scope` says which of the two `status` refers to.
    """

    status: AnalysisStatus
    scope: Scope
    user_graph: Evaluation
    best: Evaluation
    gap: Interval
    search_space_gap: Interval
    edits: tuple[ArcEdit, ...]
    constraint_costs: ConstraintCosts | None
    notes: tuple[str, ...]

    @property
    def shortfalls(self) -> dict[str, float]:
        """Each differing variable's local score in `best` minus the user's, in descending order."""
        best_parents = self.best.dag.parents_by_name
        differences = {
            name: self.best.local_scores[name] - self.user_graph.local_scores[name]
            for name, parents in self.user_graph.dag.parents_by_name.items()
            if parents != best_parents[name]
        }
        return dict(sorted(differences.items(), key=lambda item: -item[1]))

    def to_json(self) -> dict[str, Any]:
        """Return the content of `audit.json`, which extends that of `evaluate --json`."""
        return {
            "format_version": FORMAT_VERSION,
            **self.user_graph.to_json(),
            "notes": [*self.user_graph.notes, *self.notes],
            "status": self.status,
            "scope": self.scope,
            "best_score": self.best.score,
            "best_parents": self.best.dag.parents_by_name,
            **self.gap.encode_fields("gap", "gap_interval"),
            **self.search_space_gap.encode_fields("search_space_gap", "search_space_gap_interval"),
            "shortfalls": self.shortfalls,
            "changes": [
                {"action": edit.action, "arc": list(edit.arc), "gain": edit.gain}
                for edit in self.edits
            ],
            "knowledge": self.constraint_costs and self.constraint_costs.to_json(),
        }
