"""Local scores computed directly from their definitions, one family at a time."""

import functools
import math
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln, logsumexp

from distbn.arrays import Floats, Ints
from distbn.checker.row_bitsets import RowBitsets
from distbn.checker.row_group import RowGroup
from distbn.model.dataset import CategoricalColumn, ContinuousColumn, Dataset

_MAX_CACHED_CELLS, _MAX_CACHED_SUMS = 10**8, 10**6

type _CountFunction = Callable[[Any, float], Floats]


class ScoreEstimate(NamedTuple):
    value: float


class FormulaScorer:
    """Call it with a child and its parents. A family whose score is undefined gets -inf."""

    def __init__(
        self, dataset: Dataset, score: str | Callable[[str, tuple[str, ...]], float], ess: float
    ) -> None:
        self._score, self._ess, self._names = score, ess, dataset.variables
        columns = list(enumerate(dataset.columns))
        self._arity = {v: len(c.labels) for v, c in columns if isinstance(c, CategoricalColumn)}
        self._codes = {v: c.codes for v, c in columns if isinstance(c, CategoricalColumn)}
        self._continuous_values = {
            v: c.values
            for v, c in columns
            if isinstance(c, ContinuousColumn) and np.ptp(c.values) > 0
        }
        self._continuous_indices = {
            variable: index for index, variable in enumerate(self._continuous_values)
        }
        cache_size = _MAX_CACHED_CELLS // (dataset.row_count * len(columns)) + 1
        self._get_groups = functools.lru_cache(cache_size)(self._create_groups)
        self._get_cell_sum = functools.lru_cache(_MAX_CACHED_SUMS)(self._sum_over_cells)
        self._row_bitsets = RowBitsets(dataset)
        rows = np.arange(dataset.row_count)
        if not self._continuous_values:
            # Duplicate rows are merged, and their weights summed.
            cells = self._encode_configurations(self._arity, len(rows))
            _, first_indices, rows = np.unique(cells, return_index=True, return_inverse=True)
            self._codes = {v: codes[first_indices] for v, codes in self._codes.items()}
        weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights
        # Row weights, keyed by child for intervened variables and by None for all others.
        self._weights: dict[int | None, Any] = {None: np.bincount(rows, weights)}
        for child, intervened_rows in dataset.intervened.items():
            is_observed = ~np.isin(np.arange(len(rows)), intervened_rows)
            self._weights[child] = np.bincount(rows, weights * is_observed)
        self._totals = {
            child: float(row_weights.sum()) for child, row_weights in self._weights.items()
        }

    @property
    def distinct_row_count(self) -> int | None:
        """The number of distinct rows, or None unless all scores are computed from counts."""
        return (
            None if self._continuous_values or callable(self._score) else len(self._weights[None])
        )

    def __call__(self, child: int, parents: tuple[int, ...]) -> ScoreEstimate:
        if callable(self._score):
            parent_names = tuple(self._names[parent] for parent in parents)
            return ScoreEstimate(float(self._score(self._names[child], parent_names)))
        weight_key = child if child in self._weights else None
        categorical_parents = tuple(parent for parent in parents if parent in self._arity)
        continuous_parents = [parent for parent in parents if parent in self._continuous_values]
        total = self._totals[weight_key]
        if total == 0 or (child not in self._continuous_values and self._arity.get(child, 1) == 1):
            return ScoreEstimate(0.0)
        if child in self._arity:
            if continuous_parents:
                return ScoreEstimate(-math.inf)
            return ScoreEstimate(self._score_categorical(weight_key, child, categorical_parents))
        groups = self._get_groups(weight_key, categorical_parents)
        members = [self._continuous_indices[variable] for variable in (*continuous_parents, child)]
        if self._score == "bge":
            return ScoreEstimate(_score_bge(groups[0], members))
        return ScoreEstimate(self._score_regression(groups, members, categorical_parents, total))

    def _encode_configurations(self, variables: Collection[int], row_count: int) -> Ints:
        """Return one code per row; rows have equal codes if they agree on `variables`."""
        cell_count = math.prod(self._arity[variable] for variable in variables)
        # 16-bit codes are several times faster.
        codes: Any = np.zeros(row_count, np.uint16 if cell_count < 2**16 else np.int64)
        count = 1
        for variable in variables:
            codes *= self._arity[variable]
            codes += self._codes[variable]
            count *= self._arity[variable]
            if count > 16 * row_count:
                distinct_codes, codes = np.unique(codes, return_inverse=True)
                count = len(distinct_codes)
        return codes

    def _compute_penalty(self, total: float) -> float:
        return {"bic": math.log(total) / 2, "aic": 1.0, "loglik": 0.0}[str(self._score)]

    def _sum_over_cells(
        self, child: int | None, variables: tuple[int, ...], term: _CountFunction, parameter: float
    ) -> float:
        """Sum `term` over the nonzero cell counts of the rows in which `child` is observed."""
        weights = self._weights[child]
        counts: Any
        if self._row_bitsets.estimate_word_count(variables) <= 2 * len(weights):
            counts = self._row_bitsets.count_cells(child, variables)
        else:
            counts = np.bincount(self._encode_configurations(variables, len(weights)), weights)
        return float(term(counts[counts > 0], parameter).sum())

    def _score_categorical(
        self, weight_key: int | None, child: int, parents: tuple[int, ...]
    ) -> float:
        r, q = self._arity[child], math.prod(float(self._arity[parent]) for parent in parents)
        family, total = tuple(sorted((*parents, child))), self._totals[weight_key]
        sum_cells = functools.partial(self._get_cell_sum, weight_key)
        if self._score in ("bdeu", "bds", "k2"):
            q = sum_cells(parents, _compute_indicator_terms, 0) if self._score == "bds" else q
            cell, margin = (1, r) if self._score == "k2" else (self._ess / (q * r), self._ess / q)
            family_sum = sum_cells(family, _compute_dirichlet_terms, cell)
            return family_sum - sum_cells(parents, _compute_dirichlet_terms, margin)
        family_sum = sum_cells(family, _compute_entropy_terms, 0)
        log_likelihood = family_sum - sum_cells(parents, _compute_entropy_terms, 0)
        if self._score == "fnml":
            return log_likelihood - sum_cells(parents, _compute_regret_terms, r)
        if self._score == "qnml":
            return log_likelihood - _compute_regret(total, q * r) + _compute_regret(total, q)
        return log_likelihood - self._compute_penalty(total) * q * (r - 1)

    def _create_groups(
        self, child: int | None, categorical_parents: tuple[int, ...]
    ) -> list[RowGroup]:
        """Group the rows in which `child` is observed by their categorical configuration."""
        weights = self._weights[child]
        rows, groups = np.flatnonzero(weights), []
        configurations = self._encode_configurations(categorical_parents, len(weights))[rows]
        order = np.argsort(configurations, kind="stable")
        for group_rows in np.split(rows[order], np.flatnonzero(np.diff(configurations[order])) + 1):
            columns = np.array([v[group_rows] for v in self._continuous_values.values()])
            groups.append(RowGroup(columns, weights[group_rows], self._totals[child]))
        return groups

    def _score_regression(
        self,
        groups: list[RowGroup],
        members: list[int],
        categorical_parents: tuple[int, ...],
        weight: float,
    ) -> float:
        """Regress the last of the `members` on the others."""
        terms = []
        for group in groups:
            if (log_residual := group.compute_log_residual(members[:-1], members[-1])) == -math.inf:
                return -math.inf
            terms.append(
                -group.weight / 2 * (math.log(2 * math.pi / group.weight) + log_residual + 1)
            )
        configuration_count = math.prod(float(self._arity[v]) for v in categorical_parents)
        parameter_count = configuration_count * (len(members) + 1)
        return math.fsum(terms) - self._compute_penalty(weight) * parameter_count


def _score_bge(group: RowGroup, members: list[int]) -> float:
    """The ratio of two marginal likelihoods of Kuipers, Moffa and Heckerman (2014), cancelled."""
    size, total = len(members), group.weight
    log_pivots = group.compute_log_pivots(members, 0.5)
    value = math.lgamma((total + size + 2) / 2) - math.lgamma((size + 2) / 2)
    value -= (total * math.log(math.pi) + math.log(total + 1) + (2 * size + 1) * math.log(2)) / 2
    return value - float((total + size + 2) * log_pivots[-1] + log_pivots[:-1].sum()) / 2


def _compute_indicator_terms(counts: Floats, _: float) -> Floats:
    return np.ones(len(counts))


def _compute_entropy_terms(counts: Floats, _: float) -> Floats:
    return counts * np.log(counts)


def _compute_dirichlet_terms(counts: Floats, prior: float) -> Floats:
    return gammaln(prior + counts) - math.lgamma(prior)


def _compute_regret_terms(counts: Floats, arity: float) -> Floats:
    return np.array([_compute_regret(count, arity) for count in counts.tolist()])


@functools.lru_cache(1 << 16)
def _compute_regret(sample_size: float, arity: float) -> float:
    """The logarithm of the multinomial normaliser (Mononen and Myllymäki, 2008)."""
    if arity == 1:
        return 0.0
    k = np.arange(math.ceil(sample_size))
    ratios = (sample_size - k) / sample_size * (arity - 1 + k) / (k + 1)
    return float(logsumexp(np.append(0.0, np.cumsum(np.log(ratios)))))
