"""Scores and pruning, implemented directly from their definitions, and random data sets."""

import math
from collections import Counter, defaultdict
from functools import cache
from itertools import combinations

import numpy as np

from distbn.model.dataset import CategoricalColumn, ContinuousColumn, Dataset
from distbn.model.parent_rules import ParentRules
from tests.support.reference import solve_by_subset_dp

DISCRETE_SCORES = ("bic", "aic", "loglik", "bdeu", "k2", "bds", "qnml", "fnml")


def create_categorical(name, values):
    categories, codes = np.unique(values, return_inverse=True)
    return CategoricalColumn(name, tuple(map(str, categories)), codes.astype(np.uint16))


def create_discrete_dataset(seed, arities, row_count, noise=0.3, weights=None, intervened=None):
    """Each column is a noisy function of up to three preceding columns."""
    rng, columns = np.random.default_rng(seed), []
    for v, arity in enumerate(arities):
        probabilities = rng.dirichlet(np.full(arity, 2.0))
        values = rng.choice(arity, row_count, p=probabilities)
        if v:
            parents = rng.choice(v, min(v, rng.integers(1, 4)), replace=False)
            key = sum(columns[u].codes.astype(int) * 7**i for i, u in enumerate(parents))
            effect = rng.choice(arity, key.max() + 1, p=probabilities)[key]
            values = np.where(rng.random(row_count) < noise, values, effect)
        values[rng.choice(row_count, 2, replace=False)] = 0, 1
        columns.append(create_categorical(f"v{v}", values))
    return Dataset(tuple(columns), weights, intervened or {})


def create_continuous_dataset(
    seed, variable_count, row_count, categorical_count=0, weights=None, intervened=None
):
    rng = np.random.default_rng(seed)
    columns = list(create_discrete_dataset(seed, [2, 3, 2][:categorical_count], row_count).columns)
    values = [column.codes.astype(float) for column in columns]
    for v in range(categorical_count, variable_count):
        parents = [u for u in range(v) if rng.random() < 3 / variable_count]
        values.append(rng.normal(size=row_count) + sum(rng.normal() * values[u] for u in parents))
        columns.append(ContinuousColumn(f"v{v}", values[-1] * 10.0 ** rng.integers(-1, 3)))
    return Dataset(tuple(columns), weights, intervened or {})


@cache
def compute_log_normaliser(n, r):
    """Uses the recurrence of Kontkanen and Myllymäki; the package uses a different series."""
    binary_normaliser = sum(
        math.exp(math.log(math.comb(n, h)) + sum(k * math.log(k / n) for k in (h, n - h) if k))
        for h in range(n + 1)
    )
    logarithm, ratio = 0.0, binary_normaliser
    for j in range(1, r):
        logarithm += math.log(ratio)
        ratio = 1 + n / j / ratio
    return logarithm


def compute_local_score(dataset, spec, child, parents):
    rows = sorted({*range(dataset.row_count)} - {*dataset.intervened.get(child, ())})
    weights = np.ones(dataset.row_count) if dataset.weights is None else dataset.weights
    if spec.name == "bge":
        return _compute_bge_value(dataset, rows, weights, [child, *parents]) - _compute_bge_value(
            dataset, rows, weights, parents
        )
    discrete = [
        dataset.columns[v] for v in parents if isinstance(dataset.columns[v], CategoricalColumn)
    ]
    configurations = defaultdict(list)
    for row in rows:
        configurations[tuple(column.codes[row] for column in discrete)].append(row)
    q, total = math.prod(len(column.labels) for column in discrete), weights[rows].sum()
    cost = {"bic": math.log(total) / 2, "aic": 1}.get(spec.name, 0)
    if isinstance(dataset.columns[child], ContinuousColumn):
        regressors = [
            dataset.columns[v].values for v in parents if hasattr(dataset.columns[v], "values")
        ]
        target = dataset.columns[child].values
        fits = (
            _compute_regression_likelihood(target, regressors, weights, cell_rows)
            for cell_rows in configurations.values()
        )
        return sum(fits) - cost * q * (len(regressors) + 2)
    r, tables = len(dataset.columns[child].labels), []
    for cell_rows in configurations.values():
        counts = Counter()
        for row in cell_rows:
            counts[dataset.columns[child].codes[row]] += weights[row]
        tables.append(list(counts.values()))
    priors = {"bdeu": spec.ess / q / r, "bds": spec.ess / len(tables) / r, "k2": 1}
    if prior := priors.get(spec.name):
        return sum(
            math.lgamma(r * prior)
            - math.lgamma(r * prior + sum(table))
            + sum(math.lgamma(prior + n) - math.lgamma(prior) for n in table)
            for table in tables
        )
    fit = sum(n * math.log(n / sum(table)) for table in tables for n in table)
    if spec.name == "fnml":
        return fit - sum(compute_log_normaliser(round(sum(table)), r) for table in tables)
    if spec.name == "qnml":
        return (
            fit
            - compute_log_normaliser(round(total), q * r)
            + compute_log_normaliser(round(total), q)
        )
    return fit - cost * q * (r - 1)


def _compute_regression_likelihood(target, regressors, weights, rows):
    if len(rows) <= len(regressors) + 1:
        return -math.inf
    root, total = np.sqrt(weights[rows]), weights[rows].sum()
    design = np.column_stack([np.ones(len(rows)), *(x[rows] for x in regressors)]) * root[:, None]
    residual = target[rows] * root - design @ np.linalg.lstsq(design, target[rows] * root)[0]
    return -total / 2 * (math.log(2 * math.pi * (residual @ residual) / total) + 1)


def _compute_bge_value(dataset, rows, weights, members):
    size, n = len(members), weights[rows].sum()
    if not size:
        return 0.0
    x = np.array([dataset.columns[v].values[rows] for v in members])
    posterior = np.eye(size) / 2 + n * np.cov(x, aweights=weights[rows], ddof=0)
    a = 2 + size
    return (
        -size * n / 2 * math.log(math.pi)
        - size / 2 * math.log(n + 1)
        + sum(math.lgamma((n + a - j) / 2) - math.lgamma((a - j) / 2) for j in range(size))
        + a * size / 2 * math.log(0.5)
        - (n + a) / 2 * np.linalg.slogdet(posterior)[1]
    )


def iterate_legal_families(dataset, rules, max_parents):
    is_continuous = [isinstance(column, ContinuousColumn) for column in dataset.columns]
    for child, allowed in enumerate(rules.allowed):
        candidates = [
            v
            for v in np.flatnonzero(allowed).tolist()
            if is_continuous[child] or not is_continuous[v]
        ]
        required = {*np.flatnonzero(rules.required[child]).tolist()}
        for size in range(min(max_parents, rules.limits[child]) + 1):
            yield from ((child, p) for p in combinations(candidates, size) if required <= {*p})


def prune_families(scores, rules):
    """Keep the families that no legal subset with the same protected parents dominates."""
    return {
        (child, parents): score
        for (child, parents), score in scores.items()
        if score > -math.inf
        and not any(
            scores.get((child, subset), -math.inf) >= score + rules.slack - 1e-9
            and not rules.protected[child, list({*parents} - {*subset})].any()
            for size in range(len(parents))
            for subset in combinations(parents, size)
        )
    }


def create_random_rules(seed, dataset):
    rng, variable_count = np.random.default_rng(seed), len(dataset.columns)
    is_continuous = np.array([isinstance(column, ContinuousColumn) for column in dataset.columns])
    density = rng.choice([0.2, 0.7, 1.0], (variable_count, 1))
    shape = (variable_count, variable_count)
    allowed = (rng.random(shape) < density) & ~np.eye(variable_count, dtype=bool)
    required = allowed & (rng.random(shape) < rng.choice([0, 0.2]))
    required = np.tril(required) & (is_continuous[:, None] | ~is_continuous)
    protected = rng.random(shape) < rng.choice([0, 0.1, 0.6])
    limits = np.maximum(
        rng.choice([0, 2, variable_count - 1, variable_count - 1], variable_count),
        required.sum(axis=1),
    )
    return ParentRules(allowed, required, protected, limits, rng.choice([0, 0, 2.5, math.inf]))


def compute_optimum(scores, variable_count):
    return solve_by_subset_dp(
        [{p: s for (child, p), s in scores.items() if child == v} for v in range(variable_count)]
    )
