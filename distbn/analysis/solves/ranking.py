"""Top-k ranking, by solves that are created as others finish."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from distbn.analysis.solves.restricted_solve import RestrictedSolve
from distbn.analysis.solves.shared_relaxation import compute_improvement_threshold, exceeds_score
from distbn.analysis.solves.solve_batch import BatchInput, SolveBatch
from distbn.arrays import Ints
from distbn.model.solution import compute_selection_score


class RankingEntry(NamedTuple):
    score: float
    selection: Ints


@dataclass(frozen=True, slots=True)
class RankingLimits:
    """Find the `count` best keys, to within `gap`.

    A DAG that uses a family outside the problem scores at most `unscored_bound`. `proved_bound` is
    the `open_bound` of a previous ranking on fewer families, whose DAGs are known.
    """

    count: int
    unscored_bound: float = -math.inf
    gap: float = 0.0
    proved_bound: float = math.inf


class Ranking[Key: Hashable](SolveBatch, ABC):
    """Ranks keys by the score of their best DAG.

    Invariant: a key that can score above `open_bound` is in `entries`, with its optimal score. So
    the true i-th best score is at least the i-th entry's, and at most that or `open_bound`.
    `last_score` is the score at rank `limits.count`, or minus infinity with fewer entries.
    """

    def __init__(self, batch_input: BatchInput, limits: RankingLimits) -> None:
        super().__init__(batch_input)
        self.limits = limits
        self.entries: dict[Key, RankingEntry] = {}
        self.last_score = -math.inf
        self._seen_selections: set[bytes] = set()

    @property
    def cutoff(self) -> float:
        return max(self.last_score + self.limits.gap, self.limits.unscored_bound)

    @property
    def open_bound(self) -> float:
        solve_bound = max((solve.bound for solve in self.solves), default=-math.inf)
        return max(self.cutoff, min(solve_bound, self.limits.proved_bound))

    @property
    def is_complete(self) -> bool:
        return not exceeds_score(self.open_bound, self.last_score + self.limits.gap)

    @property
    def selections(self) -> list[Ints]:
        return [entry.selection for entry in self.entries.values()]

    def submit_selection(self, selection: Ints) -> None:
        score = compute_selection_score(self.shared.families, selection)
        if score <= self.last_score or selection.tobytes() in self._seen_selections:
            return
        self._seen_selections.add(selection.tobytes())
        for key in self._compute_keys(selection):
            if key not in self.entries or exceeds_score(score, self.entries[key].score):
                self.entries[key] = RankingEntry(score, selection)
        # The sort is stable, so the run's incumbent stays first among equal scores.
        sorted_items = sorted(self.entries.items(), key=lambda item: -item[1].score)
        self.entries = dict(sorted_items[: self.limits.count])
        if len(sorted_items) >= self.limits.count:
            self.last_score = sorted_items[self.limits.count - 1][1].score

    @abstractmethod
    def _compute_keys(self, selection: Ints) -> Iterable[Key]:
        """Return the keys that the DAG `selection` has."""

    @abstractmethod
    def _create_successors(
        self, solve: RestrictedSolve, optimum: Ints
    ) -> Iterable[RestrictedSolve]:
        """Return solves that cover the keys of `solve` other than those of its `optimum`."""

    def _process_solve(self, solve: RestrictedSolve) -> None:
        super()._process_solve(solve)
        optimum = solve.selection if solve.is_solved else None
        if optimum is not None and exceeds_score(solve.score, self.cutoff) and solve in self.solves:
            self.solves.remove(solve)
            for successor in self._create_successors(solve, optimum):
                successor.apply_shared_bound()
                self.solves.append(successor)
        threshold = compute_improvement_threshold(self.cutoff)
        self.solves = [other for other in self.solves if other.bound > threshold]

    def _compute_priority(self, solve: RestrictedSolve) -> float:
        return -solve.bound
