"""The score of one DAG."""

from dataclasses import dataclass
from typing import Any

from distbn.graphs.dag import Dag


@dataclass(frozen=True, slots=True)
class Evaluation:
    """`dag` is the scored DAG, over all variables of the input.

    `violations` lists the statements of the graph class and the knowledge that `dag` violates.
    """

    score: float
    score_name: str
    local_scores: dict[str, float]
    dag: Dag
    notes: tuple[str, ...]
    violations: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {
            "score": self.score,
            "score_name": self.score_name,
            "local_scores": self.local_scores,
            "parents": self.dag.parents_by_name,
            "broken": list(self.violations),
            "notes": list(self.notes),
        }
