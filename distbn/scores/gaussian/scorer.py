"""The base class of scores for data sets in which every column is continuous."""

import math
from functools import cached_property

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.model.dataset import Dataset
from distbn.model.scorer import Scorer
from distbn.options.parameters.scorers import ScorerParameters
from distbn.options.score_spec import ScoreSpec
from distbn.scores.gaussian.moments import (
    MIN_MAGNITUDE,
    compute_moments,
    compute_subset_moments,
    get_row_weights,
    list_observed_rows,
    stack_columns,
)
from distbn.scores.gaussian.scatter import Scatter
from distbn.scores.gaussian.set_function import SetFunction

_ALL_ROWS = -1
# A `Scatter` holds up to this many floats per entry of its matrix.
_FLOATS_PER_ENTRY = 4
# The time estimate samples this many sets, and multiplies that of the ill-conditioned ones.
_PROBE_COUNT, _PRECISE_SLOWDOWN = 64, 12


class GaussianScorer(Scorer):
    """For a score that is a function of the log determinants of a scatter matrix's submatrices."""

    uses_set_values = True
    is_degeneracy_monotone = True
    #: What the score adds to the diagonal of the scatter matrix.
    prior_diagonal = 0.0

    def __init__(self, dataset: Dataset, spec: ScoreSpec, parameters: ScorerParameters) -> None:
        super().__init__(dataset, spec, parameters)
        self._parameters, self._intervened = parameters.gaussian, dataset.intervened
        self._values, self._weights = stack_columns(dataset), get_row_weights(dataset)
        # The prior is scaled with its column, and must not overflow.
        self._min_magnitude = max(math.sqrt(self.prior_diagonal), MIN_MAGNITUDE)
        self._full_moments = compute_moments(self._values, self._weights, self._min_magnitude)
        if (
            not self._intervened
            and len(self.order) <= self._parameters.max_condition_columns
            and self._create_scatter(_ALL_ROWS).is_well_conditioned()
        ):
            # No set needs the rows, so workers are not sent them.
            self._values, self._weights = np.empty((len(self.order), 0)), np.empty(0)

    @cached_property
    def _scatter_cache(self) -> dict[int, Scatter]:
        return {}

    def estimate_seconds(self, size: int, variable_count: int) -> float:
        seconds, scatter = 1e-9 * (30 + 4 * size + size * size), self._get_scatter(_ALL_ROWS)
        if not self._values.size or not 0 < size <= min(len(self.order), scatter.row_count - 1):
            return seconds
        rng = np.random.default_rng(0)
        sets = [rng.choice(len(self.order), size, replace=False) for _ in range(_PROBE_COUNT)]
        inaccurate_fraction = float(scatter.mask_inaccurate_sets(np.array(sets, np.int32)).mean())
        return seconds * (1 + _PRECISE_SLOWDOWN * inaccurate_fraction)

    def create_set_function(self, child: int, variables: Ints) -> SetFunction | None:
        """Return `compute_set_values` for `child` as a function on the subsets of `variables`.

        Return None unless all of them are independent, and accurate in double precision.
        """
        scatter = self._get_scatter(child)
        matrix, log_units = scatter.select_submatrix(variables)
        if not (matrix.diagonal() > 0).all() or not scatter.is_well_conditioned():
            return None
        slopes = self._compute_slopes(scatter.weight, np.arange(len(variables) + 1))
        constants = np.zeros(len(slopes))
        for size in range(1, len(slopes)):
            sets = variables[None, :size].astype(np.int32)
            value = self.compute_set_values(child, sets).values[0]
            constants[size] = value + slopes[size] * scatter.compute_logarithms(sets)[0, 0]
        return SetFunction(matrix, log_units, constants, slopes)

    def _compute_slopes(self, weight: float, sizes: Ints) -> Floats:
        """Return the decrease of a set's value per unit of its log determinant, for each size."""
        return np.full(len(sizes), weight / 2)

    def _get_scatter(self, child: int) -> Scatter:
        """Return the scatter matrix of the rows in which `child` is not intervened on."""
        key, cache = child if child in self._intervened else _ALL_ROWS, self._scatter_cache
        if key not in cache:
            entry_bytes = _FLOATS_PER_ENTRY * self._full_moments.scatter.nbytes
            if (
                len(cache) * (entry_bytes + self._weights.nbytes)
                > self._parameters.max_cached_bytes
            ):
                cache.clear()
            cache[key] = self._create_scatter(key)
        return cache[key]

    def _create_scatter(self, child: int) -> Scatter:
        values, weights, moments = self._values, self._weights, self._full_moments
        rows = list_observed_rows(len(weights), self._intervened.get(child))
        if child != _ALL_ROWS:
            moments = compute_subset_moments(moments, values, weights, rows, self._min_magnitude)
        return Scatter(values, weights, rows, moments, self.prior_diagonal)
