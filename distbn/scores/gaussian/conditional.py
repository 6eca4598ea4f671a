"""The conditional Gaussian likelihood: one regression per categorical parent configuration."""

import math
from collections.abc import Iterator

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.model.dataset import CategoricalColumn, Dataset
from distbn.model.fit_bound import FitBound
from distbn.model.scorer import Scorer, SetValues, wrap_unbounded_values
from distbn.options.parameters.scorers import ScorerParameters
from distbn.options.score_spec import ScoreSpec
from distbn.scores.gaussian.fit_bound import RegressionFitBound
from distbn.scores.gaussian.moments import (
    compute_moments,
    get_row_weights,
    list_observed_rows,
    stack_columns,
)
from distbn.scores.gaussian.scatter import Scatter, append_child


class ConditionalGaussianScorer(Scorer):
    """Scores continuous children in mixed data, with the definition's `penalty`.

    Families with equal categorical parents share the scatter matrix of each configuration. A family
    is degenerate if its regression has no residual in some configuration that occurs.
    """

    is_degeneracy_monotone = True

    def __init__(self, dataset: Dataset, spec: ScoreSpec, parameters: ScorerParameters) -> None:
        super().__init__(dataset, spec, parameters)
        self._parameters, self._intervened = parameters.gaussian, dataset.intervened
        self._values, self._weights = stack_columns(dataset), get_row_weights(dataset)
        self._categorical = {
            v: c for v, c in enumerate(dataset.columns) if isinstance(c, CategoricalColumn)
        }
        self._is_categorical = np.isin(self.order, list(self._categorical))
        self.order = np.argsort(~self._is_categorical, kind="stable")

    def score_families(self, child: int, parents: SmallInts) -> SetValues:
        scores = np.empty(len(parents))
        rows = list_observed_rows(len(self._weights), self._intervened.get(child))
        sample_size = float(self._weights[rows].sum())
        parameter_cost = self.spec.definition.penalty.compute_parameter_cost(sample_size)
        for categorical, chunk in self._group_by_categorical_parents(parents):
            sets = parents[chunk]
            continuous = sets[~self._is_categorical[sets]].reshape(len(chunk), -1)
            configurations = math.prod(float(len(self._categorical[v].labels)) for v in categorical)
            scores[chunk] = self._compute_log_likelihoods(child, rows, categorical, continuous)
            scores[chunk] -= parameter_cost * configurations * (continuous.shape[1] + 2)
        return wrap_unbounded_values(scores)

    def estimate_seconds(self, size: int, variable_count: int) -> float:
        categorical_count = len(self._categorical)
        continuous_count = len(self.order) - len(self._categorical) - 1
        parent_count = min(size - 1, categorical_count + continuous_count)
        row_count = len(self._weights)
        mean_arity = (
            sum(len(column.labels) for column in self._categorical.values()) / categorical_count
        )
        family_count = math.comb(categorical_count + continuous_count, parent_count)
        seconds = 3e-7 + 5e-10 * row_count
        min_count = max(0, parent_count - continuous_count)
        for count in range(min_count, min(parent_count, categorical_count) + 1):
            configurations = min(mean_arity ** min(count, 30), row_count / 8)
            chunk_seconds = 1e-4 + 3e-8 * row_count + 4e-5 * configurations
            seconds += math.comb(categorical_count, count) / family_count * chunk_seconds
        return seconds

    def create_fit_bound(self, dataset: Dataset, max_sizes: Ints) -> FitBound:
        penalty = self.spec.definition.penalty
        return RegressionFitBound(dataset, max_sizes, penalty, self._parameters)

    def _group_by_categorical_parents(self, parents: SmallInts) -> Iterator[tuple[list[int], Ints]]:
        """Yield each set of categorical parents, with indices of rows that have exactly those."""
        categorical = np.sort(np.where(self._is_categorical[parents], parents, -1), axis=1)
        ordered = np.lexsort(categorical.T) if categorical.size else np.arange(len(categorical))
        boundaries = np.flatnonzero(np.diff(categorical[ordered], axis=0).any(axis=1)) + 1
        max_columns = self._parameters.max_chunk_columns
        is_single_chunk = len(self.order) - len(self._categorical) <= max_columns
        step = max(len(parents), 1) if is_single_chunk else max_columns
        for group in np.split(ordered, boundaries):
            for start in range(0, len(group), step):
                common_parents = [v for v in categorical[group[0]].tolist() if v >= 0]
                yield common_parents, group[start : start + step]

    def _compute_log_likelihoods(
        self, child: int, rows: Ints, categorical: list[int], continuous: SmallInts
    ) -> Floats:
        families = append_child(continuous, child)
        variables, indices = np.unique(families, return_inverse=True)
        sets: SmallInts = indices.reshape(families.shape).astype(np.int32)
        rows, sizes = self._sort_by_configuration(rows, categorical)
        if sizes.min() <= sets.shape[1]:
            return np.full(len(sets), -np.inf)
        values, weights = self._values[variables], self._weights
        total, ends = float(weights[rows].sum()), np.cumsum(sizes).tolist()
        scores = np.zeros(len(sets))
        for start, end in zip([0, *ends], ends, strict=False):
            group = rows[start:end]
            moments = compute_moments(values.take(group, axis=1), weights[group])
            weight = moments.weight
            scatter = Scatter(values, weights, group, moments, weight_fraction=weight / total)
            log_residuals = scatter.compute_logarithms(sets)[1]
            scores -= weight / 2 * (log_residuals + (1 + math.log(2 * math.pi / weight)))
        scores[scores == np.inf] = -np.inf
        return scores

    def _sort_by_configuration(self, rows: Ints, categorical: list[int]) -> tuple[Ints, Ints]:
        """Return `rows` sorted by configuration, and the size of each configuration that occurs."""
        if not categorical:
            return rows, np.array([len(rows)])
        codes = np.array([self._categorical[v].codes.take(rows) for v in categorical])
        ordered = np.lexsort(codes)
        ends = np.flatnonzero(np.diff(codes.take(ordered, axis=1), axis=1).any(axis=0)) + 1
        return rows[ordered], np.diff(ends, prepend=0, append=len(rows))
