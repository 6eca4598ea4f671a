"""Bounds for the scores of continuous children, whose fit is linear in the log residual."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from distbn.arrays import Bools, Floats, Ints
from distbn.model.dataset import CategoricalColumn, ContinuousColumn, Dataset
from distbn.model.fit_bound import MAX_MASK_VARIABLES, ROUNDING_MARGIN, FitBound
from distbn.options.parameters.scorers import GaussianParameters
from distbn.options.score_definition import Penalty
from distbn.scores.gaussian.residual_bounds import (
    ScatterBound,
    bound_log_residuals,
    bound_log_variance,
    bound_scatter,
)
from distbn.scores.gaussian.subset_residuals import regress_on_subsets

_MAX_PENALTY_COLUMNS = 65
# The accuracy of a computed Gaussian score, which may exceed the exact one.
_ABSOLUTE_ERROR, _RELATIVE_ERROR = 1e-8, 2e-13
# The overhead of one group of rows, in the units of `max_inversion_steps`.
_STEPS_PER_GROUP = 3e6


class _Table(NamedTuple):
    """The non-constant continuous columns, and each row's weight and group code."""

    columns: list[Floats]
    weights: Floats
    groups: Ints


class _Sample(NamedTuple):
    """The total weight and positive definite scatter of the rows on which a child is scored."""

    weight: float
    scatter: ScatterBound


class _ResidualFitBound(FitBound, ABC):
    """No fit exceeds that of one regression on all other continuous columns per group of rows.

    A group is a configuration of all categorical columns. If its scatter matrix may be singular,
    or would exceed the limit on operations, `_bound_singular_fits` applies instead.
    """

    _prior_diagonal = 0.0

    def __init__(self, dataset: Dataset, max_sizes: Ints, parameters: GaussianParameters) -> None:
        variable_count = len(dataset.columns)
        super().__init__(variable_count)
        self.penalties = np.zeros((variable_count, min(variable_count, _MAX_PENALTY_COLUMNS)))
        self._max_sizes, self._remaining_steps = max_sizes, parameters.max_inversion_steps
        self._samples: dict[int, _Sample] = {}
        columns = {
            v: column.values
            for v, column in enumerate(dataset.columns)
            if isinstance(column, ContinuousColumn) and not column.is_constant
        }
        self._variables = np.array(list(columns))
        weights = np.ones(dataset.row_count) if dataset.weights is None else dataset.weights
        table = _Table(list(columns.values()), weights, _encode_groups(dataset))
        all_rows = np.arange(dataset.row_count)
        is_member = ~np.isin(self._variables, list(dataset.intervened))
        self.joint = 0.0
        if is_member.any():
            self.joint = self._bound_children(is_member, table, all_rows)
        for child, intervened_rows in dataset.intervened.items():
            if child in columns and len(rows := np.delete(all_rows, intervened_rows)):
                self._bound_children(self._variables == child, table, rows)

    @abstractmethod
    def _compute_fit_line(self, weight: float) -> tuple[float, float]:
        """Return the intercept and slope of the fit, as a function of the log residual."""

    @abstractmethod
    def _bound_singular_fits(self, weight: float, table: _Table) -> Floats:
        """Bound the fit of each continuous column on any rows of total `weight`."""

    @abstractmethod
    def _bound_penalties(self, index: int, weight: float, log_residuals: Floats | None) -> Floats:
        """Return the row of `penalties` for column `index`, given each column's lowest residual."""

    def estimate_effort(self, child: int, parent_count: float) -> float:
        return 500 + 0.4 * (parent_count + 4) ** 3 if child in self._samples else math.inf

    def bound_fits(self, child: int, parent_masks: Ints) -> Floats:
        weight, scatter = self._samples[child]
        no_masks = np.zeros_like(parent_masks)
        residuals, _ = regress_on_subsets(scatter.matrix, child, parent_masks, no_masks)
        with np.errstate(divide="ignore"):
            return self._convert_to_fits(weight, np.log(residuals) + scatter.log_diagonal[child])

    def select_branch_parents(self, child: int, parent_masks: Ints, free_masks: Ints) -> Ints:
        matrix = self._samples[child].scatter.matrix
        return regress_on_subsets(matrix, child, parent_masks, free_masks)[1]

    def _convert_to_fits(self, weight: float, log_residuals: Floats) -> Floats:
        intercept, slope = self._compute_fit_line(weight)
        magnitudes = abs(intercept) + abs(slope) * (2 + np.abs(log_residuals))
        return intercept + slope * log_residuals + _ABSOLUTE_ERROR + _RELATIVE_ERROR * magnitudes

    def _bound_children(self, is_child: Bools, table: _Table, rows: Ints) -> float:
        """Fill in the bounds of children that are scored on `rows`; return their joint bound."""
        columns, weights, groups = table
        indices, total_weight = np.flatnonzero(is_child), float(weights[rows].sum())
        fits, joint = np.zeros(len(indices)), 0.0
        is_singular, log_residuals = np.ones(len(weights), np.bool_), None
        for group in self._list_groups(groups, rows):
            steps = _STEPS_PER_GROUP + len(columns) ** 2 * (3 * len(columns) + len(group) / 2)
            if steps > self._remaining_steps:
                continue
            self._remaining_steps -= steps
            scatter = bound_scatter(columns, weights, group, self._prior_diagonal)
            bounds = bound_log_residuals(scatter, is_child)
            if bounds is None or not np.isfinite(bounds[1]).all():
                continue
            is_singular[group], weight = False, float(weights[group].sum())
            fits += self._convert_to_fits(weight, bounds[0][indices])
            joint += math.fsum(self._convert_to_fits(weight, bounds[1]).tolist())
            if not groups.any():
                log_residuals = bounds[0]
                self._store_sample(indices, weight, scatter)
        if singular_weight := float(weights[rows[is_singular[rows]]].sum()):
            singular_fits = self._bound_singular_fits(singular_weight, table)[indices]
            fits, joint = fits + singular_fits, joint + float(singular_fits.sum())
        self.per_variable[self._variables[indices]] = fits
        for index in indices.tolist():
            penalties = self._bound_penalties(index, total_weight, log_residuals)
            self.penalties[self._variables[index]] = penalties
        return joint

    def _list_groups(self, groups: Ints, rows: Ints) -> list[Ints]:
        """Return the groups of `rows`, largest first, except those with too few rows."""
        sizes = np.bincount(groups[rows])
        ends, sorted_rows = np.cumsum(sizes), rows[np.argsort(groups[rows], kind="stable")]
        min_size = 1 if self._prior_diagonal else len(self._variables) + 1
        order = np.argsort(-sizes, kind="stable")[: int((sizes >= min_size).sum())]
        return [sorted_rows[ends[group] - sizes[group] : ends[group]] for group in order.tolist()]

    def _store_sample(self, indices: Ints, weight: float, scatter: ScatterBound) -> None:
        """Keep `scatter`, indexed by variable, for the bounds on subsets."""
        if (variable_count := len(self.per_variable)) <= MAX_MASK_VARIABLES:
            matrix, log_diagonal = np.eye(variable_count), np.zeros(variable_count)
            matrix[np.ix_(self._variables, self._variables)] = scatter.matrix
            log_diagonal[self._variables] = scatter.log_diagonal
            sample = _Sample(weight, ScatterBound(matrix, log_diagonal))
            self._samples |= dict.fromkeys(self._variables[indices].tolist(), sample)


class RegressionFitBound(_ResidualFitBound):
    """For a penalised likelihood, with or without categorical parents."""

    def __init__(
        self, dataset: Dataset, max_sizes: Ints, penalty: Penalty, parameters: GaussianParameters
    ) -> None:
        self._penalty = penalty
        self._log_variances: Floats | None = None
        super().__init__(dataset, max_sizes, parameters)

    def _compute_fit_line(self, weight: float) -> tuple[float, float]:
        return -weight / 2 * (1 + math.log(2 * math.pi / weight)), -weight / 2

    def _bound_singular_fits(self, weight: float, table: _Table) -> Floats:
        """No row has a higher density than the mode of the lowest possible variance."""
        if self._log_variances is None:
            log_variances = [bound_log_variance(column, table.weights) for column in table.columns]
            self._log_variances = np.array(log_variances)
        return -weight / 2 * (math.log(2 * math.pi) + self._log_variances)

    def _bound_penalties(self, index: int, weight: float, log_residuals: Floats | None) -> Floats:
        parameter_counts = np.arange(self.penalties.shape[1]) + 2.0
        return self._penalty.compute_parameter_cost(weight) * parameter_counts


class BgePrior(NamedTuple):
    """`compute_constant(k, weight)` is the term of a score with k parents that has no scatter."""

    diagonal: float
    extra_degrees_of_freedom: float
    compute_constant: Callable[[int, float], float]


class BgeFitBound(_ResidualFitBound):
    """With k parents, residual r and d degrees of freedom, BGe is the following sum.

    `-(weight + d + 1) / 2 * ln(r)` is the fit. `constant(k) - (k * ln(r) + ln(det(parents))) / 2`
    is minus the penalty, whose determinant is at least the product of the k lowest residuals.
    """

    def __init__(
        self, dataset: Dataset, max_sizes: Ints, prior: BgePrior, parameters: GaussianParameters
    ) -> None:
        self._prior, self._prior_diagonal = prior, prior.diagonal
        self._constants: dict[float, Floats] = {}
        super().__init__(dataset, max_sizes, parameters)

    def _compute_fit_line(self, weight: float) -> tuple[float, float]:
        return 0.0, -(weight + self._prior.extra_degrees_of_freedom + 1) / 2

    def _bound_singular_fits(self, weight: float, table: _Table) -> Floats:
        log_residuals = np.full(len(table.columns), math.log(self._prior.diagonal))
        return self._convert_to_fits(weight, log_residuals)

    def _bound_penalties(self, index: int, weight: float, log_residuals: Floats | None) -> Floats:
        column_count = len(self._variables)
        if log_residuals is None:
            log_residuals = np.full(column_count, math.log(self._prior.diagonal))
        if weight not in self._constants:
            constants = [self._prior.compute_constant(k, weight) for k in range(column_count)]
            self._constants[weight] = np.array(constants)
        sizes = np.arange(min(column_count, self._max_sizes[self._variables[index]] + 1))
        log_determinants = np.append(0, np.cumsum(np.sort(np.delete(log_residuals, index))))
        penalties = (sizes * log_residuals[index] + log_determinants[sizes]) / 2
        penalties -= self._constants[weight][sizes]
        penalties -= ROUNDING_MARGIN * (np.abs(penalties) + weight * (1 + abs(math.log(weight))))
        monotone_penalties = np.minimum.accumulate(penalties[::-1])[::-1]
        return monotone_penalties.take(range(self.penalties.shape[1]), mode="clip")


def _encode_groups(dataset: Dataset) -> Ints:
    """Return a code per row, from 0, for the configuration of all categorical columns."""
    groups = np.zeros(dataset.row_count, np.int64)
    for column in dataset.columns:
        if isinstance(column, CategoricalColumn):
            groups = groups * len(column.labels) + column.codes.astype(np.int64)
            if groups.max() >= len(groups):
                groups = np.unique(groups, return_inverse=True)[1]
    return groups
