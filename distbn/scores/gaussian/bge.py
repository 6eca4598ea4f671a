"""The BGe score, in the corrected form of Kuipers, Moffa and Heckerman (2014)."""

import math

from distbn.arrays import Floats, Ints, SmallInts
from distbn.model.dataset import Dataset
from distbn.model.fit_bound import FitBound
from distbn.model.scorer import SetValues, wrap_unbounded_values
from distbn.scores.gaussian.fit_bound import BgeFitBound, BgePrior
from distbn.scores.gaussian.scatter import append_child
from distbn.scores.gaussian.scorer import GaussianScorer

# The prior: the weight of the mean, the degrees of freedom in excess of the number of variables,
# and the diagonal of the scale matrix that follows from them.
_MEAN_WEIGHT = 1.0
_EXTRA_DEGREES_OF_FREEDOM = 2.0
_PRIOR_DIAGONAL = _MEAN_WEIGHT * (_EXTRA_DEGREES_OF_FREEDOM - 1) / (_MEAN_WEIGHT + 1)


class BgeScorer(GaussianScorer):
    """A set's value is its log marginal likelihood under a normal-Wishart prior."""

    prior_diagonal = _PRIOR_DIAGONAL

    def compute_set_values(self, child: int, sets: SmallInts) -> SetValues:
        scatter, size = self._get_scatter(child), sets.shape[1]
        constant = sum(_compute_constant_increment(k, scatter.weight) for k in range(size))
        exponent = (scatter.weight + _EXTRA_DEGREES_OF_FREEDOM + size) / 2
        return wrap_unbounded_values(constant - exponent * scatter.compute_logarithms(sets)[0])

    def score_families(self, child: int, parents: SmallInts) -> SetValues:
        scatter, size = self._get_scatter(child), parents.shape[1]
        log_determinants, log_residuals = scatter.compute_logarithms(append_child(parents, child))
        degrees_of_freedom = scatter.weight + _EXTRA_DEGREES_OF_FREEDOM + size
        misfits = (degrees_of_freedom * log_residuals + log_determinants) / 2
        return wrap_unbounded_values(_compute_constant_increment(size, scatter.weight) - misfits)

    def create_fit_bound(self, dataset: Dataset, max_sizes: Ints) -> FitBound:
        prior = BgePrior(_PRIOR_DIAGONAL, _EXTRA_DEGREES_OF_FREEDOM, _compute_constant_increment)
        return BgeFitBound(dataset, max_sizes, prior, self._parameters)

    def _compute_slopes(self, weight: float, sizes: Ints) -> Floats:
        return (weight + _EXTRA_DEGREES_OF_FREEDOM + sizes) / 2


def _compute_constant_increment(size: int, weight: float) -> float:
    """Return the increase in the constant term of a set's value from `size` to `size + 1`."""
    degrees_of_freedom = _EXTRA_DEGREES_OF_FREEDOM + size + 1
    shared_term = math.log(_MEAN_WEIGHT / (weight + _MEAN_WEIGHT)) - weight * math.log(math.pi)
    gammas = math.lgamma((weight + degrees_of_freedom) / 2) - math.lgamma(degrees_of_freedom / 2)
    return gammas + (shared_term + (degrees_of_freedom + size) * math.log(_PRIOR_DIAGONAL)) / 2
