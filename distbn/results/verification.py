"""The result of `verify`."""

from dataclasses import dataclass
from typing import Any, Literal

from distbn.model.scope import Scope

type ParentSetSource = Literal["file", "enumeration", "scorer"]


@dataclass(frozen=True, slots=True)
class Verification:
    """If `valid` is False, only `reason` is set. docs/certificates.md defines the other fields.

    `status`, `bound` and `proved_bound` hold for `scope`.
    """

    valid: bool
    reason: str | None = None
    status: str | None = None
    score: float | None = None
    bound: float | None = None
    proved_bound: float | None = None
    score_error: float | None = None
    parent_sets_from: ParentSetSource | None = None
    scope: Scope | None = None
    global_bound: float | None = None
    search_space_bound: float | None = None
    network_proved: bool | None = None
    covered_max_parents: int | None = None
    tolerance: float | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "valid": self.valid,
            "reason": self.reason,
            "scope": self.scope and self.scope.value,
            "status": self.status,
            "network_proved": self.network_proved,
            "score": self.score,
            "bound": self.bound,
            "global_bound": self.global_bound,
            "search_space_bound": self.search_space_bound,
            "covered_max_parents": self.covered_max_parents,
            "proved_bound": self.proved_bound,
            "tolerance": self.tolerance,
            "score_error": self.score_error,
            "parent_sets_from": self.parent_sets_from,
        }
