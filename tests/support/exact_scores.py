"""Gaussian scores in 400-digit arithmetic on the stored floats, and ill-conditioned tables."""

import functools
import math
from decimal import Decimal, localcontext

import numpy as np

from distbn.model.dataset import CategoricalColumn, ContinuousColumn, Dataset


def create_dataset(values, codes=None, **keywords):
    """One continuous column per row of `values`, then a categorical column if `codes` is given."""
    columns = [ContinuousColumn(f"v{v}", np.array(x, float)) for v, x in enumerate(values)]
    if codes is not None:
        labels = tuple(map(str, range(max(codes) + 1)))
        columns.append(CategoricalColumn("label", labels, np.array(codes, np.uint8)))
    return Dataset(tuple(columns), **keywords)


def create_ill_conditioned_values(kind, noise, seed=0, row_count=60):
    """Five columns, some of which have a linear relation up to the relative `noise`."""
    values = np.random.default_rng(seed).normal(size=(5, row_count))
    values[4] += values[0]
    if kind == "chain":
        for v in (1, 2, 3):
            values[v] = values[v - 1] + noise * values[v]
        return values
    values[2] = values[0] + values[1] + noise * values[2]
    if kind == "offsets":
        return values + np.array([[1], [-3], [0], [1e12], [1e3]])
    if kind == "units":
        return values * np.array([[1e150], [1e-150], [1e80], [1], [1e-40]])
    return values * 1e7 if kind == "millions" else values


def compute_tolerance(score, sample_size):
    """The error that docs/scores.md allows in one local score."""
    return 1e-8 + 2e-13 * (sample_size + abs(score))


def create_exact_scorer(dataset, name):
    """Return a function of a child and its parents. A family must have no dependent columns."""
    weights = np.ones(dataset.row_count) if dataset.weights is None else dataset.weights
    is_continuous = [isinstance(column, ContinuousColumn) for column in dataset.columns]

    @functools.cache
    def compute_entry(rows, first, second):
        w, x, y = (
            np.array([Decimal(value) for value in array[list(rows)].tolist()])
            for array in (weights, dataset.columns[first].values, dataset.columns[second].values)
        )
        prior = Decimal("0.5") if name == "bge" and first == second else 0
        return (w * x) @ y - (w @ x) * (w @ y) / w.sum() + prior

    @functools.cache
    def compute_log_determinant(rows, members):
        matrix = np.array([[compute_entry(rows, u, v) for v in members] for u in members])
        determinant = Decimal(1)
        for _ in members:
            determinant *= matrix[0, 0]
            matrix = matrix[1:, 1:] - np.outer(matrix[1:, 0], matrix[0, 1:]) / matrix[0, 0]
        with localcontext(prec=40):
            return (+determinant).ln()

    def compute_set_value(rows, members):
        n, size = float(weights[list(rows)].sum()), len(members)
        logarithm = compute_log_determinant(rows, tuple(sorted(members)))
        if name != "bge":
            return -Decimal(n / 2) * (logarithm + size * Decimal(1 + math.log(2 * math.pi / n)))
        terms = [math.lgamma((n + 3 + j) / 2) - math.lgamma((3 + j) / 2) for j in range(size)]
        terms.append(-size / 2 * (n * math.log(math.pi) + math.log((n + 1) * 2 ** (size + 2))))
        return sum(map(Decimal, terms)) - (Decimal(n) + 2 + size) / 2 * logarithm

    def compute_score(child, parents):
        rows = np.setdiff1d(np.arange(dataset.row_count), dataset.intervened.get(child, []))
        regressors, groups = [v for v in parents if is_continuous[v]], [rows]
        for column in (dataset.columns[v] for v in parents if not is_continuous[v]):
            codes = range(len(column.labels))
            groups = [group[column.codes[group] == code] for group in groups for code in codes]
        with localcontext(prec=400):
            fit = sum(
                compute_set_value(group, [*regressors, child])
                - compute_set_value(group, regressors)
                for group in (tuple(group.tolist()) for group in groups)
            )
        cost = {"bic": math.log(weights[rows].sum()) / 2, "aic": 1}.get(name, 0)
        return float(fit) - cost * len(groups) * (len(regressors) + 2)

    return compute_score
