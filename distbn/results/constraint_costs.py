"""The cost in score of each knowledge statement."""

from dataclasses import dataclass
from typing import Any

from distbn.model.scope import Scope
from distbn.results.interval import Interval


@dataclass(frozen=True, slots=True)
class ConstraintCost:
    """`cost` is the score gained by removing only this statement.

    `is_satisfied` refers to the user's graph.
    """

    text: str
    cost: Interval
    is_satisfied: bool

    def to_json(self) -> dict[str, Any]:
        return {
            "statement": self.text,
            **self.cost.encode_fields("price", "interval"),
            "obeyed": self.is_satisfied,
        }


@dataclass(frozen=True, slots=True)
class ConstraintCosts:
    """`statements` are in descending order of cost. `total` is the gain from removing them all.

    The costs compare the best DAGs in `scope`.
    """

    scope: Scope
    statements: tuple[ConstraintCost, ...]
    total: Interval
    notes: tuple[str, ...]

    def is_within(self, max_width: float) -> bool:
        costs = (self.total, *(statement.cost for statement in self.statements))
        return all(cost.is_exact or cost.high - cost.low <= max_width for cost in costs)

    def to_json(self) -> dict[str, Any]:
        return {
            "scope": self.scope,
            **self.total.encode_fields("price", "interval"),
            "statements": [statement.to_json() for statement in self.statements],
        }
