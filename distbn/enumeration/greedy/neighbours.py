"""Scoring the families that differ from a given family by one parent, with the scorer."""

import math

import numpy as np
from numpy.typing import NDArray

from distbn.arrays import Floats, Ints
from distbn.enumeration.plan import EnumerationPlan
from distbn.scores.scorer_set import ScorerSet


class NeighbourScorer:
    """Scores the neighbours that the plan's rules allow, with one worker's `scorer_set`."""

    def __init__(self, plan: EnumerationPlan, scorer_set: ScorerSet) -> None:
        self._plan, self._scorer_set = plan, scorer_set

    def score_additions(
        self, child: int, parents: tuple[int, ...], candidates: Ints
    ) -> tuple[float, Ints, Floats]:
        """Return the family's score, the `candidates` that it may add, and the gain of each."""
        score_extensions = self._scorer_set.score_extensions
        score = float(score_extensions(child, parents, np.empty((1, 0), np.int32))[0])
        can_grow = len(parents) < self._plan.rules.limits[child] and math.isfinite(score)
        is_addable = np.full(len(self._plan.required), can_grow)
        is_addable[list(parents)] = False
        addable = candidates[is_addable[candidates]]
        gains = score_extensions(child, parents, addable.astype(np.int32)[:, None]) - score
        return score, addable, gains

    def score_removals(self, child: int, parents: tuple[int, ...]) -> tuple[list[int], Floats]:
        """Return the parents that are not required, and the family's score without each."""
        required = self._plan.required[child]
        removable = [v for v in parents if v not in required]
        subsets = np.array([[u for u in removable if u != v] for v in removable], np.int32)
        return removable, self._scorer_set.score_extensions(child, required, subsets)

    def score_neighbourhood(
        self, child: int, parents: tuple[int, ...], can_grow: bool, gains: NDArray[np.float32]
    ) -> float:
        """Return the family's score, and write the gain from adding or removing each variable."""
        candidates = self._plan.list_candidates(child) if can_grow else np.empty(0, np.int64)
        score, addable, addition_gains = self.score_additions(child, parents, candidates)
        gains[:] = -np.inf
        if math.isfinite(score):
            removable, subset_scores = self.score_removals(child, parents)
            with np.errstate(over="ignore"):
                gains[addable], gains[removable] = addition_gains, subset_scores - score
        return score
