"""The families of a relaxed problem: scored ones, and surrogates for the unscored ones."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from distbn.arrays import Bools, Floats, Ints
from distbn.model.families import Families, build_families
from distbn.model.family_batch import FamilyBatch, concatenate_batches
from distbn.model.solution import Solution, create_solution
from distbn.scores.score_bound import ScoreBound
from distbn.search.components import mark_undominated


class RelaxedFamilies(NamedTuple):
    """Under the multiplier m, family f scores `batch.scores[f] - m * slopes[f]`.

    An order is given as each variable's position in it. It must allow a scored family per variable.
    """

    batch: FamilyBatch
    slopes: Floats
    is_surrogate: Bools

    def select_by_order(self, positions: Ints) -> RelaxedFamilies:
        """Keep the families whose parents all precede their child."""
        batch = self.batch
        indices = np.repeat(np.arange(batch.family_count), batch.sizes)
        is_kept = np.ones(batch.family_count, np.bool_)
        is_kept[indices[positions[batch.parents] > positions[batch.child[indices]]]] = False
        return RelaxedFamilies(
            batch.select_families(is_kept), self.slopes[is_kept], self.is_surrogate[is_kept]
        )

    def sum_best_scores(self, variable_count: int, multiplier: float) -> float:
        best_scores = np.full(variable_count, -np.inf)
        np.maximum.at(best_scores, self.batch.child, self.batch.scores - multiplier * self.slopes)
        return math.fsum(best_scores.tolist())

    def select_best_scored_families(self, variable_count: int) -> Solution:
        """Return each variable's best family that is no surrogate, acyclic or not."""
        scores = np.where(self.is_surrogate, -np.inf, self.batch.scores)
        best_scores = np.full(variable_count, -np.inf)
        np.maximum.at(best_scores, self.batch.child, scores)
        best = self.batch.select_families(scores == best_scores[self.batch.child])
        families = build_families(variable_count, *best)
        return create_solution(families, families.offsets[:-1])

    def build_families(self, variable_count: int, multiplier: float) -> Families:
        """Return the adjusted families, without those that the adjustment makes dominated."""
        child, scores, sizes, parents = self.batch
        scores = scores - multiplier * self.slopes
        offsets, starts = np.zeros(variable_count + 1, np.int64), np.append(0, np.cumsum(sizes))
        order = np.lexsort((sizes, -scores, child))
        families = Families(offsets, child, scores, starts, parents).select_families(order)
        may_dominate = self.is_surrogate[order] | (multiplier > 0)
        return families.select_families(np.flatnonzero(mark_undominated(families, may_dominate)))


def wrap_scored_families(batch: FamilyBatch, score_bound: ScoreBound) -> RelaxedFamilies:
    penalties = score_bound.bound_penalties(batch.child, batch.sizes, batch.parents)
    slopes = score_bound.compute_slopes(batch.child, batch.scores, penalties)
    return RelaxedFamilies(batch, slopes, np.zeros(batch.family_count, np.bool_))


def wrap_surrogates(
    batch: FamilyBatch, penalties: Floats, score_bound: ScoreBound
) -> RelaxedFamilies:
    slopes = score_bound.compute_slopes(batch.child, batch.scores, penalties)
    return RelaxedFamilies(batch, slopes, np.ones(batch.family_count, np.bool_))


def concatenate_families(parts: Iterable[RelaxedFamilies]) -> RelaxedFamilies:
    batches, slopes, is_surrogate = zip(*parts, strict=True)
    return RelaxedFamilies(
        concatenate_batches(batches), np.concatenate(slopes), np.concatenate(is_surrogate)
    )
