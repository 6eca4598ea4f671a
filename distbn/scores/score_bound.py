"""The inequalities that hold for the scores of all parent sets of a data set, scored or not."""

import math

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.model.dataset import CategoricalColumn, Dataset
from distbn.model.fit_bound import ROUNDING_MARGIN, FitBound
from distbn.scores.variable_traits import VariableTraits

# Penalties never decrease, so clipping keeps their lower bounds valid, and prevents an overflow.
_MAX_CONFIGURATIONS, _MAX_ADDED_PARENTS = 1e12, 64


class ScoreBound:
    """Combines the `FitBound` of each scorer.

    Each family has `score + penalty <= fits[child]`. In each DAG, `score + penalty` sums to at most
    `joint` over the variables in `is_joint_member`.
    """

    def __init__(
        self,
        dataset: Dataset,
        traits: VariableTraits,
        fit_bounds: list[FitBound],
        scorer_indices: Ints,
    ) -> None:
        variable_count = len(dataset.columns)
        self._fit_bounds, self._scorer_indices = fit_bounds, scorer_indices
        width = max((bound.penalties.shape[1] for bound in self._fit_bounds), default=1)
        self.fits, self._penalties = np.zeros(variable_count), np.zeros((variable_count, width))
        for index, bound in enumerate(self._fit_bounds):
            children = np.flatnonzero((self._scorer_indices == index) & ~traits.has_zero_score)
            self.fits[children] = bound.per_variable[children]
            self._penalties[children] = bound.penalties[children].take(range(width), 1, mode="clip")
        self.joint = math.fsum(bound.joint for bound in self._fit_bounds)
        self.is_joint_member = ~traits.has_zero_score
        self.is_joint_member[list(dataset.intervened)] = False
        self._is_continuous = traits.is_continuous & ~traits.is_constant
        arity = np.array(
            [len(c.labels) if isinstance(c, CategoricalColumn) else 1 for c in dataset.columns]
        )
        self._log_arity = np.log(arity)
        self._min_log_products = np.cumsum([0, *np.sort(self._log_arity[arity > 1])])

    def get_fit_bound(self, child: int) -> FitBound:
        return self._fit_bounds[self._scorer_indices[child]]

    def bound_penalties(
        self, child: SmallInts, sizes: Ints, parents: SmallInts, added_counts: Ints | int = 0
    ) -> Floats:
        """Bound from below each family's penalty with `added_counts` more non-constant parents.

        The arrays are those of a `FamilyBatch`. The bound is infinite if too few columns exist.
        """
        family_count = len(child)
        indices = np.repeat(np.arange(family_count), sizes)
        log_products = np.bincount(indices, self._log_arity[parents], family_count)
        continuous_counts = np.bincount(indices[self._is_continuous[parents]], None, family_count)
        added_counts = np.minimum(added_counts, _MAX_ADDED_PARENTS)
        penalties, last_column = np.full(family_count, np.inf), self._penalties.shape[1] - 1
        allows_continuous = self._is_continuous[child] | np.isinf(self.fits[child])
        max_categorical_count = int(np.max(added_counts, initial=0))
        for count, log_product in enumerate(self._min_log_products[: max_categorical_count + 1]):
            # `count` of the added parents are categorical, with the smallest arities.
            added_continuous = added_counts - count
            is_legal = (added_continuous == 0) | (added_continuous > 0) & allows_continuous
            logarithms = np.minimum(log_products + log_product, math.log(_MAX_CONFIGURATIONS))
            columns = np.clip(continuous_counts + added_continuous, 0, last_column)
            candidates = np.rint(np.exp(logarithms)) * self._penalties[child, columns]
            np.minimum(penalties, candidates, out=penalties, where=is_legal)
        return penalties

    def compute_slopes(self, child: SmallInts, scores: Floats, penalties: Floats) -> Floats:
        """With the multiplier m on the joint inequality, a family scores `score - m * slope`."""
        return np.where(self.is_joint_member[child], scores + penalties, 0.0)

    def compute_dual_bound(self, multiplier: float, relaxed_bound: float) -> float:
        """Convert a bound on the scores that `multiplier` adjusts to one on the true scores."""
        if multiplier == 0:
            return relaxed_bound
        margin = ROUNDING_MARGIN * (abs(self.joint) + abs(relaxed_bound))
        return multiplier * self.joint + relaxed_bound + margin
