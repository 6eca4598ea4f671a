"""A dual bound on the requested problem at any moment of the enumeration, without acyclicity."""

import math
from functools import cached_property

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.enumeration.plan import EnumerationPlan
from distbn.model.family_batch import FamilyBatch, build_batch
from distbn.model.global_bound import GlobalBound
from distbn.scores.score_bound import ScoreBound

_BISECTION_STEPS = 52


class EnumerationBound:
    """Bounds each variable by its best family of each covered size, or by its unscored families.

    `max_parents` is the requested limit. `max_sizes` are the parent counts that it and the rules
    allow. Each variable's family of only its required parents must be added before the first bound.
    """

    def __init__(self, plan: EnumerationPlan, max_parents: int | None) -> None:
        self._plan, rules = plan, plan.rules
        self._required_counts = rules.required.sum(axis=1)
        self.max_sizes = np.minimum(rules.limits, self._required_counts + rules.allowed.sum(axis=1))
        if max_parents is not None:
            self.max_sizes = np.minimum(self.max_sizes, max_parents)
        self._covered_size = 0
        # At least `_covered_size`, and larger for the variables that a partial level has covered.
        self._covered_sizes = self._required_counts.copy()
        # Column j is the best score with j optional parents.
        self._best_scores = np.full((len(plan.required), 1), -np.inf)
        # Both are keyed by `uses_partial_level`.
        self._bounds: dict[bool, GlobalBound] = {}
        self._stale_keys: set[bool] = set()

    @cached_property
    def score_bound(self) -> ScoreBound:
        return self._plan.scorer_set.get_score_bound(self.max_sizes)

    def compute_global_bound(self, uses_partial_level: bool = False) -> GlobalBound:
        """Return a bound that never increases, and is infinite only for a score without bounds.

        With `uses_partial_level`, it also decreases within a level, but has no proof.
        """
        bound = self._bounds.get(uses_partial_level)
        if bound is None or uses_partial_level in self._stale_keys:
            sizes = np.maximum(self._required_counts, self._covered_size)
            value, multiplier = self._minimise_bound(
                self._covered_sizes if uses_partial_level else sizes
            )
            if bound is None or value < bound.value:
                proof = {} if uses_partial_level else encode_proof(self._covered_size, multiplier)
                bound = self._bounds[uses_partial_level] = GlobalBound(value, proof)
            self._stale_keys.discard(uses_partial_level)
        return bound

    def add_families(self, batch: FamilyBatch) -> None:
        """Add legal families. One of a covered size must not exceed all of its added subsets."""
        columns = batch.sizes - self._required_counts[batch.child]
        if (missing_count := int(columns.max(initial=0)) + 1 - self._best_scores.shape[1]) > 0:
            padding = (0, 0), (0, missing_count)
            self._best_scores = np.pad(self._best_scores, padding, constant_values=-np.inf)
        indices = batch.child.astype(np.int64) * self._best_scores.shape[1] + columns
        np.maximum.at(self._best_scores.reshape(-1), indices, batch.scores)

    def mark_covered(self, parent_count: int, children: Ints | None = None) -> None:
        """Record that the families with up to `parent_count` parents were added or are dominated.

        `children` restricts this to the variables that a partial level has covered.
        """
        if children is None and parent_count > self._covered_size:
            self._covered_size = min(parent_count, int(self.max_sizes.max()))
            self._stale_keys.add(False)
        indices = slice(None) if children is None else children
        if (self._covered_sizes[indices] < parent_count).any():
            self._covered_sizes[indices] = np.maximum(self._covered_sizes[indices], parent_count)
            self._stale_keys.add(True)

    def _minimise_bound(self, covered_sizes: Ints) -> tuple[float, float]:
        """Return the lowest bound and its multiplier. The bound is convex in the multiplier."""
        column_count = self._best_scores.shape[1]
        is_covered = np.arange(column_count) <= (covered_sizes - self._required_counts)[:, None]
        scores = np.where(is_covered, self._best_scores, -np.inf)
        if (covered_sizes >= self.max_sizes).all():
            return math.fsum(scores.max(axis=1).tolist()), 0.0
        scores, slopes = self._append_unscored_sets(scores, covered_sizes)
        score_bound, variables = self.score_bound, np.arange(len(scores))
        lower, upper = 0.0, 1.0 if math.isfinite(score_bound.joint) else 0.0
        for _ in range(_BISECTION_STEPS if upper else 0):
            middle = (lower + upper) / 2
            selection = (scores - middle * slopes).argmax(axis=1)
            is_decreasing = slopes[variables, selection].sum() > score_bound.joint
            lower, upper = (middle, upper) if is_decreasing else (lower, middle)

        def compute_bound(multiplier: float) -> float:
            best_scores = (scores - multiplier * slopes).max(axis=1)
            return score_bound.compute_dual_bound(multiplier, math.fsum(best_scores.tolist()))

        return min((compute_bound(multiplier), multiplier) for multiplier in (lower, upper))

    def _append_unscored_sets(self, scores: Floats, covered_sizes: Ints) -> tuple[Floats, Floats]:
        """Return `scores` with a last column for the unscored sets, and the slope of each entry."""
        score_bound, variable_count = self.score_bound, len(scores)
        child, _, sizes, parents = build_batch(list(enumerate(self._plan.required)), ())
        added_counts = [*range(scores.shape[1]), covered_sizes + 1 - sizes]
        penalties = np.column_stack(
            [score_bound.bound_penalties(child, sizes, parents, count) for count in added_counts]
        )
        unscored = np.full(variable_count, -np.inf)
        has_unscored = covered_sizes < self.max_sizes
        np.subtract(score_bound.fits, penalties[:, -1], out=unscored, where=has_unscored)
        scores = np.column_stack([scores, unscored])
        rows, columns = np.nonzero(np.isfinite(scores))
        slopes = np.zeros_like(scores)
        slopes[rows, columns] = score_bound.compute_slopes(
            child[rows], scores[rows, columns], penalties[rows, columns]
        )
        return scores, slopes


def encode_proof(covered_size: int, multiplier: float) -> dict[str, np.ndarray]:
    """Return the arrays that every proof of a global bound has."""
    return {
        "global_covered_size": np.array([covered_size], np.int64),
        "global_multiplier": np.array([multiplier]),
    }
