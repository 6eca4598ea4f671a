"""Bounds on the fits of continuous children, from matrices below the exact scatter matrices."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.special import gammaln

from distbn.arrays import Floats, Ints
from distbn.model.dataset import ContinuousColumn, Dataset

_BGE_PRIOR = 0.5
# A regression that leaves a smaller fraction of the scatter is an exact fit, and is excluded.
_MIN_RESIDUAL_FRACTION = 2.5e-29
# With more regressors, one inverse serves all children, and bounds the fit on all other columns.
_MAX_SUBSET_SIZE = 63
_UNIT_ROUNDOFF = math.ulp(1.0) / 2


class _Group:
    """The rows of one configuration of all categorical columns."""

    def __init__(self, values: Floats, weights: Floats, prior: float) -> None:
        self.weight = float(weights.sum())
        column_count, row_count = values.shape
        deviations = values - values[:, :1]
        for _ in range(2):
            deviations -= np.average(deviations, axis=1, weights=weights)[:, None]
        deviations *= np.sqrt(weights)
        norms = np.hypot(np.hypot.reduce(deviations, axis=1), math.sqrt(prior))
        deviations /= np.where(norms > 0, norms, 1.0)[:, None]
        # The shift covers the rounding of the products, and of a Cholesky factorisation.
        self._correlations = deviations @ deviations.T
        shift = _UNIT_ROUNDOFF * column_count * (row_count + column_count + 16)
        np.fill_diagonal(self._correlations, 1 - shift)
        with np.errstate(divide="ignore"):
            self._log_squares = 2 * np.log(norms)

    def bound_log_pivots(self, indices: Sequence[int]) -> Floats:
        """Bound each column's log residual given the preceding ones; -inf if it may be singular."""
        factor, status = lapack.dpotrf(self._correlations[np.ix_(indices, indices)], lower=True)
        if status:
            return np.full(len(indices), -np.inf)
        return 2 * np.log(factor.diagonal()) + self._log_squares[list(indices)]

    @cached_property
    def log_residuals(self) -> Floats:
        """Lower bounds on each column's log residual given all others."""
        factor, status = lapack.dpotrf(self._correlations, lower=True)
        if status:
            return np.full(len(factor), -np.inf)
        inverse = lapack.dtrtrs(factor, np.eye(len(factor)), lower=True)[0]
        return self._log_squares - np.log(np.square(inverse).sum(axis=0))


class RegressionBounds:
    """`groups` partition the rows on which some children are scored."""

    def __init__(self, dataset: Dataset, groups: list[Ints], is_bge: bool, max_sizes: Ints) -> None:
        columns = {
            v: column.values
            for v, column in enumerate(dataset.columns)
            if isinstance(column, ContinuousColumn) and not column.is_constant
        }
        self._indices = {variable: index for index, variable in enumerate(columns)}
        self._values = np.array(list(columns.values()))
        self._weights = np.ones(dataset.row_count) if dataset.weights is None else dataset.weights
        self._is_bge, self._max_sizes = is_bge, max_sizes
        min_size = 1 if is_bge else len(columns) + 1
        self._groups = [
            _Group(self._values[:, rows], self._weights[rows], _BGE_PRIOR * is_bge)
            for rows in groups
            if len(rows) >= min_size
        ]
        small_groups = (rows for rows in groups if len(rows) < min_size)
        self._small_weight = math.fsum(self._weights[rows].sum() for rows in small_groups)

    def bound_fit(self, child: int, parents: Sequence[int]) -> float:
        indices = [self._indices[v] for v in (*parents, child) if v in self._indices]
        log_residuals = [
            group.bound_log_pivots(indices)[-1:]
            if len(indices) <= _MAX_SUBSET_SIZE
            else group.log_residuals[indices[-1:]]
            for group in self._groups
        ]
        return self._sum_fits([child], log_residuals)

    def bound_joint_fit(self, children: Sequence[int]) -> float:
        order = [*(v for v in self._indices if v not in children), *children]
        indices = [self._indices[variable] for variable in order]
        pivots = [group.bound_log_pivots(indices)[-len(children) :] for group in self._groups]
        return self._sum_fits(children, pivots)

    def compute_bge_penalties(self, child: int) -> Floats:
        """Entry k bounds what BGe subtracts from the fit, for k or more parents."""
        (group,) = self._groups
        weight, index = group.weight, self._indices[child]
        log_residuals = np.maximum(group.log_residuals, math.log(_BGE_PRIOR))
        k = np.arange(min(self._max_sizes[child], len(log_residuals) - 1) + 1)
        log_determinants = np.append(0.0, np.sort(np.delete(log_residuals, index)).cumsum())[k]
        constants = gammaln((weight + k + 3) / 2) - gammaln((k + 3) / 2)
        constants -= (weight * math.log(math.pi) + math.log(weight + 1)) / 2
        constants += (2 * k + 3) / 2 * math.log(_BGE_PRIOR)
        penalties = (k * log_residuals[index] + log_determinants) / 2 - constants
        return np.minimum.accumulate(penalties[::-1])[::-1]

    def _sum_fits(self, children: Sequence[int], log_residuals: list[Floats]) -> float:
        """`log_residuals` has an array per group, with an entry per child."""
        if self._is_bge:
            logarithms = np.maximum(log_residuals[0], math.log(_BGE_PRIOR))
            return -(self._groups[0].weight + 3) / 2 * math.fsum(logarithms)
        max_density = math.fsum(self._max_log_densities[child] for child in children)
        fits = [self._small_weight * max_density]
        for group, logarithms in zip(self._groups, log_residuals, strict=True):
            terms = logarithms + 1 + math.log(2 * math.pi / group.weight)
            fits.append(group.weight * min(-math.fsum(terms) / 2, max_density))
        return math.fsum(fits)

    @cached_property
    def _max_log_densities(self) -> dict[int, float]:
        """Two distinct values have a scatter of at least half the lower weight times step ** 2."""
        log_factor = math.log(math.pi * _MIN_RESIDUAL_FRACTION)
        log_factor += math.log(self._weights.min()) - math.log(self._weights.sum())
        return {
            variable: -log_factor / 2 - math.log(np.diff(np.unique(values)).min())
            for variable, values in zip(self._indices, self._values, strict=True)
        }
