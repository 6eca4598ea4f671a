"""The progress that a run reports to its observers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Progress:
    """`scored` is the completed fraction of scoring. `score` is None until a DAG is known.

    `bound` holds for the requested problem and never rises. `search_space_bound` holds for the
    parent sets scored so far, so it can rise. Each is None until a finite value is known.
    `activity` describes the current analysis, or the subset DP.
    """

    phase: Literal["reading", "scoring", "search"]
    seconds: float
    scored: float = 0.0
    score: float | None = None
    bound: float | None = None
    open_subproblems: int = 0
    workers: int = 0
    notes: tuple[str, ...] = ()
    activity: str | None = None
    search_space_bound: float | None = None

    @property
    def gap(self) -> float | None:
        return None if self.score is None or self.bound is None else self.bound - self.score

    @property
    def search_space_gap(self) -> float | None:
        if self.score is None or self.search_space_bound is None:
            return None
        return self.search_space_bound - self.score

    @property
    def has_score_and_bound(self) -> bool:
        """Whether the score and either bound are known, as a record of the log requires."""
        return self.gap is not None or self.search_space_gap is not None

    def has_changed_since(self, previous: Progress) -> bool:
        return (
            self.score != previous.score
            or self.bound != previous.bound
            or self.search_space_bound != previous.search_space_bound
        )


type ProgressCallback = Callable[[Progress], object]
