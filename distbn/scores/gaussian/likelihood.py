"""The penalised Gaussian log-likelihood: BIC, AIC, and the log-likelihood itself."""

import math

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.model.dataset import Dataset
from distbn.model.fit_bound import FitBound
from distbn.model.scorer import SetValues, wrap_unbounded_values
from distbn.scores.gaussian.fit_bound import RegressionFitBound
from distbn.scores.gaussian.scatter import Scatter, append_child
from distbn.scores.gaussian.scorer import GaussianScorer


class GaussianLikelihoodScorer(GaussianScorer):
    """Subtracts the definition's `penalty` for each of the k + 2 parameters of k parents.

    A dependent set has the value -inf. If the parents alone are dependent, `score_families` is
    still finite, and at most the score of their independent subset.
    """

    def compute_set_values(self, child: int, sets: SmallInts) -> SetValues:
        scatter, size = self._get_scatter(child), sets.shape[1]
        if size >= scatter.row_count:
            return wrap_unbounded_values(np.full(len(sets), -np.inf))
        values = _compute_log_likelihoods(scatter.compute_logarithms(sets)[0], scatter.weight, size)
        # size * (size + 3) / 2 grows by k + 2 from k parents to their family.
        values -= self._compute_parameter_cost(scatter) * size * (size + 3) / 2
        return wrap_unbounded_values(values)

    def score_families(self, child: int, parents: SmallInts) -> SetValues:
        scatter, parent_count = self._get_scatter(child), parents.shape[1]
        if parent_count + 1 >= scatter.row_count:
            return wrap_unbounded_values(np.full(len(parents), -np.inf))
        log_residuals = scatter.compute_logarithms(append_child(parents, child))[1]
        scores = _compute_log_likelihoods(log_residuals, scatter.weight)
        scores -= self._compute_parameter_cost(scatter) * (parent_count + 2)
        return wrap_unbounded_values(scores)

    def create_fit_bound(self, dataset: Dataset, max_sizes: Ints) -> FitBound:
        penalty = self.spec.definition.penalty
        return RegressionFitBound(dataset, max_sizes, penalty, self._parameters)

    def _compute_parameter_cost(self, scatter: Scatter) -> float:
        return self.spec.definition.penalty.compute_parameter_cost(scatter.weight)


def _compute_log_likelihoods(logarithms: Floats, weight: float, dimension: int = 1) -> Floats:
    """Convert log determinants of scatter matrices; a singular one is degenerate, and gets -inf."""
    values = -weight / 2 * (logarithms + dimension * (1 + math.log(2 * math.pi / weight)))
    values[values == np.inf] = -np.inf
    return values
