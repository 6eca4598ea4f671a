"""The input of the regression kernel, for the scores and data sets to which it applies."""

from functools import cached_property
from typing import Any

import numpy as np

from distbn.arrays import Floats
from distbn.enumeration.greedy.regression import Regression
from distbn.model.dataset import ContinuousColumn, Dataset
from distbn.scores.scorer_set import ScorerSet

# With at most this many rows per variable, fits can be nearly exact, so the columns are kept.
_MAX_ROWS_PER_VARIABLE = 2


class RegressionData:
    """`is_regressed` flags the children that the kernel can score. A pickle has one matrix only."""

    def __init__(self, dataset: Dataset, scorer_set: ScorerSet) -> None:
        variable_count = len(dataset.columns)
        self.is_regressed = np.zeros(variable_count, np.bool_)
        #: With more parents, a regression leaves no residual.
        self.max_size = dataset.row_count - 2
        self._columns, self._weight, self._parent_penalty = np.empty((0, 0)), 0.0, 0.0
        if not _is_gaussian_likelihood(scorer_set):
            return
        self.is_regressed = ~scorer_set.traits.has_zero_score
        self.is_regressed[list(dataset.intervened)] = False
        weights = np.ones(dataset.row_count) if dataset.weights is None else dataset.weights
        self._weight = float(weights.sum())
        penalty = scorer_set.scorers[0].spec.definition.penalty
        self._parent_penalty = float(penalty.compute_parameter_cost(self._weight))
        self._columns = columns = _normalise_columns(dataset, weights)
        if dataset.row_count > _MAX_ROWS_PER_VARIABLE * variable_count:
            self._correlation, self._columns = columns @ columns.T, np.empty((0, 0))

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self).copy()
        if self._columns.size:
            state.pop("_correlation", None)
        return state

    @cached_property
    def _correlation(self) -> Floats:
        return self._columns @ self._columns.T

    def create_regression(self, scorer_set: ScorerSet, max_size: int) -> Regression:
        """Create one worker's buffers for families of up to `max_size` parents."""
        variable_count = len(self._correlation)
        children = np.flatnonzero(self.is_regressed).tolist()
        empty_scores = np.zeros(variable_count)
        empty_scores[children] = scorer_set.compute_finite_scores([(v, ()) for v in children])
        residuals = np.empty((max_size + 1, variable_count))
        residuals[0] = self._correlation.diagonal()
        return Regression(
            correlation=self._correlation,
            columns=self._columns,
            empty_scores=empty_scores,
            half_weight=self._weight / 2,
            parent_penalty=self._parent_penalty,
            factored=np.zeros(max_size, np.int32),
            factored_count=np.zeros(1, np.int64),
            factor=np.empty((max_size, variable_count)),
            residuals=residuals,
            inverse=np.empty((max_size, max_size)),
            coefficients=np.empty(max_size),
            inflations=np.empty(max_size),
            covariances=np.empty(variable_count),
            errors=np.empty(self._columns.shape[1]),
        )


def _is_gaussian_likelihood(scorer_set: ScorerSet) -> bool:
    if len(scorer_set.scorers) != 1 or not scorer_set.traits.is_continuous.any():
        return False
    # A run on categorical data does not import the Gaussian kernels.
    from distbn.scores.gaussian.likelihood import GaussianLikelihoodScorer

    return type(scorer_set.scorers[0]) is GaussianLikelihoodScorer


def _normalise_columns(dataset: Dataset, weights: Floats) -> Floats:
    """Return one centred, weighted row of unit norm per variable; zeros for a constant one."""
    columns, root_weights = np.zeros((len(dataset.columns), dataset.row_count)), np.sqrt(weights)
    for row, column in zip(columns, dataset.columns, strict=True):
        if isinstance(column, ContinuousColumn) and not column.is_constant:
            row[:] = column.values - column.values[0]
            row /= np.abs(row).max()
            row -= np.average(row, weights=weights)
            row *= root_weights
            row /= np.linalg.norm(row)
    return columns
