"""Bounds on local scores, split as `score <= fit - penalty`, computed from their definitions."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.checker.global_regression import RegressionBounds
from distbn.checker.rules import GraphRules
from distbn.model.dataset import CategoricalColumn, ContinuousColumn, Dataset

_MAX_CACHED_SAMPLES, _RELATIVE_ERROR = 2, 4 * math.ulp(1.0)


class FitFormulas:
    """A fit never decreases with more parents, and nor does a penalty.

    `score` is None for a custom score, which has no bound. `is_free[child, parent]` marks the
    optional parents that may raise a score. With them, a child has at most `max_sizes` parents.
    """

    def __init__(
        self, dataset: Dataset, score: str | None, rules: GraphRules, max_parents: int | None
    ) -> None:
        self._dataset, self._score = dataset, score
        columns = dataset.columns
        self.is_constant = np.array([score is not None and c.is_constant for c in columns])
        self.is_continuous = ~self.is_constant & [isinstance(c, ContinuousColumn) for c in columns]
        self.arity = np.array([len(getattr(column, "labels", "1")) for column in columns])
        self._codes = {
            v: c.codes for v, c in enumerate(columns) if isinstance(c, CategoricalColumn)
        }
        self._weights = np.ones(dataset.row_count) if dataset.weights is None else dataset.weights
        self.has_zero_score = self.is_constant.copy()
        self.is_joint_member = ~self.is_constant
        for child, rows in dataset.intervened.items():
            self.has_zero_score[child] |= score is not None and len(rows) == dataset.row_count
            self.is_joint_member[child] = False
        self.excludes_continuous_parents = ~self.is_continuous & (score is not None)
        self.is_free = rules.allowed & ~rules.required & ~self.is_constant
        self.is_free[np.ix_(self.excludes_continuous_parents, self.is_continuous)] = False
        self.is_free[self.has_zero_score] = False
        limits = rules.max_parents.clip(max=len(columns) if max_parents is None else max_parents)
        self.max_sizes = np.minimum(limits, (self.is_free | rules.required).sum(axis=1))
        self._get_regressions = functools.lru_cache(_MAX_CACHED_SAMPLES)(self._create_regressions)

    def bound_fit(self, child: int, parents: Sequence[int]) -> float:
        if self._score is None:
            return math.inf
        if self.is_continuous[child]:
            return self._get_regressions(self._get_sample_key(child)).bound_fit(child, parents)
        return self._compute_log_likelihood(self._list_rows(child), [child], parents)

    def bound_joint_fit(self) -> float:
        """Bound the sum of the fits over `is_joint_member` by a complete DAG with them last."""
        if self._score is None:
            return math.inf
        members = [v for v in self._codes if self.is_joint_member[v]]
        others = [v for v in self._codes if not self.is_joint_member[v]]
        fit = self._compute_log_likelihood(self._list_rows(None), members, others)
        if members := np.flatnonzero(self.is_joint_member & self.is_continuous).tolist():
            fit += self._get_regressions(None).bound_joint_fit(members)
        return fit

    def compute_penalties(self, child: int, configurations: Floats, slope_counts: Ints) -> Floats:
        """Take each family's numbers of categorical configurations and of continuous parents."""
        if self._score is None or self.has_zero_score[child]:
            return np.zeros(len(configurations))
        if self._score == "bge":
            regressions = self._get_regressions(self._get_sample_key(child))
            return regressions.compute_bge_penalties(child).take(slope_counts, mode="clip")
        total = self._weights[self._list_rows(child)].sum()
        cost = {"bic": math.log(total) / 2, "aic": 1.0}.get(self._score, 0.0)
        free_counts = slope_counts + 2 if self.is_continuous[child] else self.arity[child] - 1
        return cost * configurations * free_counts

    def _get_sample_key(self, child: int) -> int | None:
        return child if child in self._dataset.intervened else None

    def _list_rows(self, child: int | None) -> Ints:
        intervened = () if child is None else self._dataset.intervened.get(child, ())
        return np.delete(np.arange(len(self._weights)), np.array(intervened, np.int64))

    def _create_regressions(self, child: int | None) -> RegressionBounds:
        rows = self._list_rows(child)
        cells = self._refine_cells(rows, np.zeros(len(rows), np.int64), list(self._codes))
        order = np.argsort(cells, kind="stable")
        groups = np.split(rows[order], np.flatnonzero(np.diff(cells[order])) + 1)
        return RegressionBounds(self._dataset, groups, self._score == "bge", self.max_sizes)

    def _compute_log_likelihood(
        self, rows: Ints, children: Sequence[int], parents: Sequence[int]
    ) -> float:
        configurations = self._refine_cells(rows, np.zeros(len(rows), np.int64), parents)
        cells, weights = self._refine_cells(rows, configurations, children), self._weights[rows]
        ratios = np.bincount(cells, weights)[cells]
        ratios /= np.bincount(configurations, weights)[configurations]
        value = float((weights * np.log(ratios)).sum())
        return value + _RELATIVE_ERROR * (abs(value) + float(weights.sum()))

    def _refine_cells(self, rows: Ints, cells: Ints, variables: Sequence[int]) -> Ints:
        """Split `cells` by the categorical `variables`, and number the result from 0."""
        cell_count = int(cells.max()) + 1
        for variable in variables:
            if variable in self._codes:
                cells = cells * self.arity[variable] + self._codes[variable][rows].astype(np.int64)
                cell_count *= int(self.arity[variable])
            if cell_count > 2**32:
                distinct_cells, cells = np.unique(cells, return_inverse=True)
                if (cell_count := len(distinct_cells)) == len(rows):
                    return cells
        return np.unique(cells, return_inverse=True)[1]
