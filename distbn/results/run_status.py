"""The state of a run or a job, as seen from outside its process."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

_RECORD_KEYS = ("seconds", "score", "bound", "gap", "search_space_bound", "search_space_gap")
_MIN_CHART_RANGE = 1e-4


class ProgressRecord(NamedTuple):
    """`bound` holds for the requested problem. At least one of the two bounds is not None."""

    seconds: float
    score: float
    bound: float | None
    search_space_bound: float | None = None

    @property
    def gap(self) -> float | None:
        return None if self.bound is None else self.bound - self.score

    @property
    def search_space_gap(self) -> float | None:
        return None if self.search_space_bound is None else self.search_space_bound - self.score


def has_separate_bounds(history: Sequence[ProgressRecord]) -> bool:
    """Whether the search-space bound ever differs from the global one, and so needs a series."""
    return any(record.search_space_bound not in (None, record.bound) for record in history)


def compute_chart_range(history: Sequence[ProgressRecord]) -> tuple[float, float]:
    """Return a range of the scores and bounds that a loose global bound does not stretch.

    During scoring, the search-space bound repeats the global one; those values are ignored too.
    The final global bound is included if that at most doubles the range.
    """
    bounds = [
        bound
        for record in history
        if (bound := record.search_space_bound) is not None and bound != record.bound
    ] or [record.bound for record in history if record.bound is not None]
    low = history[0].score
    high = max(low + _MIN_CHART_RANGE, history[-1].score, *bounds)
    if (final_bound := history[-1].bound) is not None and final_bound - high <= high - low:
        high = max(high, final_bound)
    return low, high


@dataclass(frozen=True, slots=True)
class RunStatus:
    """`state` is pending, running, succeeded, stopped or failed; `status` is the result's.

    `history` is sorted by time. `message` says why the run failed, or is currently unreachable.
    `scored` is the completed fraction of scoring, or None outside scoring.
    """

    state: str
    history: tuple[ProgressRecord, ...] = ()
    status: str | None = None
    message: str | None = None
    scored: float | None = None

    @property
    def has_ended(self) -> bool:
        return self.state not in ("pending", "running")

    def to_json(self) -> dict[str, Any]:
        return {
            "state": self.state,
            "status": self.status,
            **{
                key: getattr(self.history[-1], key) if self.history else None
                for key in _RECORD_KEYS
            },
            "scored": self.scored,
            "message": self.message,
        }
