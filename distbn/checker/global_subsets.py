"""The best score over all parent sets of a continuous table, by a dynamic program over subsets.

Determinants come from Givens rotations of the table's QR factor. The last variables are high ones,
and the sets that have the same high members form one array, indexed by their low members.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from distbn.arrays import Floats
from distbn.checker.errors import require_condition
from distbn.checker.rules import GraphRules
from distbn.compiled.bits import count_trailing_zeros, popcount
from distbn.compiled.kernel import kernel
from distbn.model.dataset import ContinuousColumn, Dataset

_SCORES, _BGE_PRIOR = ("bic", "aic", "loglik", "bge"), 0.5
_MAX_VARIABLES = 32
# Columns of unit norm whose singular values all exceed this have no exact fit.
_MIN_SINGULAR_VALUE = 2e-4
# The error of a log determinant, times the smallest singular value.
_DETERMINANT_ERROR = 2e-15


class _Sample(NamedTuple):
    """A family of k parents scores `constants[k]` minus `slopes[k]` times the child's log residual,
    minus `parent_slope` times the parents' log determinant. `error` bounds its rounding error.

    `triangle` is the R factor of columns with unit norm, and `log_squares` undoes that scaling.
    """

    triangle: Floats
    log_squares: Floats
    constants: Floats
    slopes: Floats
    parent_slope: float
    error: float


def compute_subset_bound(
    dataset: Dataset,
    score: object,
    rules: GraphRules,
    max_parents: int | None,
    memory_limit: int,
    min_low_count: int = 16,
) -> float:
    """Bound every DAG whose families satisfy `rules` and `max_parents`.

    Constant columns are omitted, which changes no score. Raise MemoryError beyond `memory_limit`.
    """
    variables = [v for v, column in enumerate(dataset.columns) if not column.is_constant]
    require_condition(
        score in _SCORES
        and 0 < len(variables) <= _MAX_VARIABLES
        and all(isinstance(dataset.columns[v], ContinuousColumn) for v in variables),
        f"'global_subset_dp' needs a Gaussian score, and 1 to {_MAX_VARIABLES} non-constant "
        "columns that are all continuous.",
    )
    low_count = min(len(variables), max(min_low_count, len(variables) - 4))
    while low_count > min_low_count and _count_bytes(len(variables), low_count) > memory_limit:
        low_count -= 1
    if (free_bytes := memory_limit - _count_bytes(len(variables), low_count)) < 0:
        raise MemoryError
    program = _Program(dataset, str(score), variables, low_count, free_bytes)
    required = rules.required[np.ix_(variables, variables)]
    forbidden = ~rules.allowed[np.ix_(variables, variables)] & ~required
    bits = 1 << np.arange(len(variables))
    max_size = len(variables) if max_parents is None else min(max_parents, len(variables))
    limits = rules.max_parents[variables].clip(max=max_size).tolist()
    optimum = program.compute_optimum(
        list(zip((required @ bits).tolist(), (forbidden @ bits).tolist(), limits, strict=True))
    )
    require_condition(math.isfinite(optimum), "The subset DP admits no DAG, or is undefined.")
    return optimum + program.error


def _count_bytes(variable_count: int, low_count: int) -> int:
    """Count two layers of prefix scores, the tables of best scores, and four temporary arrays."""
    high_count = variable_count - low_count
    layer_count = math.comb(high_count + 1, high_count // 2 + 1)
    return (layer_count + low_count // 2 + high_count + 5) * 8 << low_count


class _Program:
    """Log determinants are cached in up to `cache_bytes`."""

    def __init__(
        self, dataset: Dataset, score: str, variables: list[int], low_count: int, cache_bytes: int
    ) -> None:
        self._low_count, self._high_count = low_count, len(variables) - low_count
        self._keys = [v if v in dataset.intervened else None for v in variables]
        self._samples = {
            key: _create_sample(dataset, score, variables, key) for key in set(self._keys)
        }
        self.error = math.fsum(self._samples[key].error for key in self._keys)
        self._get_log_determinants = functools.lru_cache(2 + (cache_bytes >> low_count + 3))(
            self._compute_log_determinants
        )

    def compute_optimum(self, rules: list[tuple[int, int, int]]) -> float:
        """`rules` has each child's masks of required and forbidden parents, and its limit."""
        layer: dict[int, Floats] = {}
        for size in range(self._high_count + 1):
            layer = {
                high: self._compute_prefix_scores(high, layer, rules)
                for high in range(1 << self._high_count)
                if high.bit_count() == size
            }
        return float(layer.popitem()[1][-1])

    def _compute_prefix_scores(
        self, high: int, previous_layer: dict[int, Floats], rules: list[tuple[int, int, int]]
    ) -> Floats:
        low_count = self._low_count
        low_tables = np.full((low_count, 1 << low_count - 1), -np.inf)
        high_tables = {
            bit: np.full(1 << low_count, -np.inf)
            for bit in range(self._high_count)
            if high >> bit & 1
        }
        tables = dict(enumerate(low_tables)) | {low_count + b: t for b, t in high_tables.items()}
        for members in range(high + 1):
            if members & high == members:
                for child, table in tables.items():
                    self._add_families(table, child, members, rules[child])
        for table in tables.values():
            _propagate_maxima(table)
        totals = np.full(1 << low_count, -np.inf)
        totals[0] = -np.inf if high else 0.0
        for bit, table in high_tables.items():
            np.maximum(totals, table + previous_layer[high - (1 << bit)], out=totals)
        _extend_prefixes(low_tables, totals)
        return totals

    def _add_families(
        self, table: Floats, child: int, members: int, rules: tuple[int, int, int]
    ) -> None:
        """Add the families of `child` whose high variables, the child included, are `members`."""
        child_flag = 1 << child >> self._low_count
        if members & child_flag != child_flag:
            return
        key, high_parents = self._keys[child], members - child_flag
        _, _, constants, slopes, parent_slope, _ = self._samples[key]
        _raise_best_scores(
            table,
            self._get_log_determinants(key, members),
            self._get_log_determinants(key, high_parents),
            0 if child_flag else 1 << child,
            high_parents << self._low_count,
            rules,
            constants,
            slopes,
            parent_slope,
        )

    def _compute_log_determinants(self, key: int | None, high: int) -> Floats:
        sample, low_count = self._samples[key], self._low_count
        members = [low_count + bit for bit in range(self._high_count) if high >> bit & 1]
        order, count = [*members, *reversed(range(low_count))], len(members)
        triangle = np.asarray(np.linalg.qr(sample.triangle[:, order], mode="r"))
        log_squares = sample.log_squares[order]
        initial = (2 * np.log(np.abs(triangle.diagonal())) + log_squares)[:count].sum()
        return _list_log_determinants(triangle[count:, count:].copy(), log_squares[count:], initial)


def _create_sample(dataset: Dataset, score: str, variables: list[int], key: int | None) -> _Sample:
    """Use the rows in which the variable `key` is not intervened on; all rows for None."""
    intervened = np.zeros(0, np.int64) if key is None else dataset.intervened[key]
    rows, count = np.delete(np.arange(dataset.row_count), intervened), len(variables)
    k = np.arange(count)
    if not len(rows):
        zeros = np.zeros(count)
        return _Sample(np.eye(count), zeros, zeros, zeros, 0.0, 0.0)
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows]
    total = float(weights.sum())
    columns = (dataset.columns[v] for v in variables)
    values = np.array([c.values[rows] for c in columns if isinstance(c, ContinuousColumn)])
    values -= values[:, [weights.argmax()]]
    for _ in range(2):  # The second pass removes the rounding error of the first mean.
        values -= (values @ weights)[:, None] / total
    prior_rows = math.sqrt(_BGE_PRIOR * (score == "bge")) * np.eye(count)
    matrix = np.concatenate(((values * np.sqrt(weights)).T, prior_rows))
    norms = np.hypot.reduce(matrix, axis=0)
    triangle = np.asarray(np.linalg.qr(matrix / np.where(norms > 0, norms, 1.0), mode="r"))
    singular_value = float(np.linalg.svd(triangle, compute_uv=False)[-1])
    require_condition(
        singular_value >= _MIN_SINGULAR_VALUE,
        f"'global_subset_dp' needs singular values of at least {_MIN_SINGULAR_VALUE}, but the "
        f"standardised columns have {singular_value:.3g}.",
    )
    if score == "bge":
        constants = gammaln((total + k + 3) / 2) - gammaln((k + 3) / 2)
        constants -= (total * math.log(math.pi) + math.log(total + 1)) / 2
        constants += (2 * k + 3) / 2 * math.log(_BGE_PRIOR)
        slopes, parent_slope = (total + k + 3) / 2, 0.5
    else:
        cost = {"bic": math.log(total) / 2, "aic": 1.0, "loglik": 0.0}[score]
        constants = -total / 2 * (math.log(2 * math.pi / total) + 1) - cost * (k + 2)
        slopes, parent_slope = np.full(count, total / 2), 0.0
    error = 2 * float(slopes[-1]) * _DETERMINANT_ERROR / singular_value
    return _Sample(triangle, 2 * np.log(norms), constants, slopes, parent_slope, error)


@kernel
def _list_log_determinants(triangle: Floats, log_squares: Floats, initial: float) -> Floats:
    """Return `initial` plus each subset's log determinant. Column 0 is the highest bit of a mask.

    `factors[d]` is an R factor of the columns from d, given the mask's members among the others.
    Including column d drops its row and column. Excluding it drops the column, and rotates.
    """
    count = len(triangle)
    result, factors = np.empty(1 << count), np.zeros((count, count, count))
    factors[0], sources = triangle, np.zeros(count, np.int64)
    result[0], depth = initial, 0
    for mask in range(1, 1 << count):
        column = count - 1 - count_trailing_zeros(mask)
        for d in range(depth, count - 1):
            source, target = factors[sources[d]], factors[d + 1]
            sources[d + 1] = d + 1
            for j in range(d + 1, count):
                target[count - 1, j] = source[d, j]
            for i in range(d + 1, count):
                upper, lower = target[count - 1, i], source[i, i]
                inverse_norm = 1 / math.sqrt(upper * upper + lower * lower)
                cosine, sine = upper * inverse_norm, lower * inverse_norm
                for j in range(i, count):
                    upper, lower = target[count - 1, j], source[i, j]
                    target[count - 1, j] = cosine * lower - sine * upper
                    target[i, j] = cosine * upper + sine * lower
        pivot = factors[sources[column], column, column]
        result[mask] = result[mask & mask - 1] + math.log(pivot * pivot) + log_squares[column]
        depth = column + 1
        if depth < count:
            sources[depth] = sources[column]
    return result


@kernel
def _raise_best_scores(
    table: Floats,
    family_logarithms: Floats,
    parent_logarithms: Floats,
    child_flag: int,
    high_parents: int,
    rules: tuple[int, int, int],
    constants: Floats,
    slopes: Floats,
    parent_slope: float,
) -> None:
    """`table` is indexed by the low parents, without the bit `child_flag` unless that is 0."""
    required, forbidden, limit = rules
    for index in range(len(table)):
        low = index + (index & -child_flag)
        parents = low | high_parents
        size = popcount(parents)
        if parents & (required | forbidden) == required and size <= limit:
            logarithm = parent_logarithms[np.uint64(low)]
            log_residual = family_logarithms[np.uint64(low | child_flag)] - logarithm
            score = constants[size] - slopes[size] * log_residual - parent_slope * logarithm
            table[index] = max(table[index], score)


@kernel
def _propagate_maxima(table: Floats) -> None:
    """Give each mask the maximum over its subsets. Each finished range is merged into the next."""
    for boundary in range(1, len(table)):
        step = np.uint64(boundary & -boundary)
        for index in range(np.uint64(boundary), np.uint64(boundary) + step):
            table[index] = max(table[index], table[index - step])


@kernel
def _extend_prefixes(low_tables: Floats, totals: Floats) -> None:
    for members in range(1, len(totals)):
        best, rest = totals[members], members
        while rest:
            child, flag = count_trailing_zeros(rest), rest & -rest
            rest -= flag
            index = (members & flag - 1) + (rest >> 1)
            best = max(best, totals[members - flag] + low_tables[child, index])
        totals[members] = best
