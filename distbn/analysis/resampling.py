"""Draws bootstrap resamples of a dataset."""

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.model.dataset import CategoricalColumn, Column, ContinuousColumn, Dataset


def draw_resample(dataset: Dataset, random: np.random.Generator) -> Dataset:
    """Draw as many cases as `dataset` has, with replacement, within each experiment.

    Integer weights are case counts. With other weights, rows are drawn uniformly and keep their
    weights.
    """
    weights, draw_counts = dataset.weights, np.zeros(dataset.row_count)
    case_counts = np.ones(dataset.row_count)
    if weights is not None and (weights % 1 == 0).all() and weights.sum() < 2**53:
        case_counts = weights
    for rows in _group_rows_by_experiment(dataset):
        total = case_counts[rows].sum()
        draw_counts[rows] = random.multinomial(int(total), case_counts[rows] / total)
    if weights is None:
        rows = np.repeat(np.arange(dataset.row_count), draw_counts.astype(np.int64))
        return _select_rows(dataset, rows, None)
    rows = np.flatnonzero(draw_counts)
    return _select_rows(dataset, rows, (draw_counts * weights / case_counts)[rows])


def _group_rows_by_experiment(dataset: Dataset) -> list[Ints]:
    """An experiment is a set of rows with the same intervention targets."""
    group_ids = np.zeros(dataset.row_count, np.int64)
    for rows in dataset.intervened.values():
        group_ids[rows] += dataset.row_count
        group_ids = np.unique(group_ids, return_inverse=True)[1]
    order = np.argsort(group_ids, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(group_ids[order])) + 1)


def _select_rows(dataset: Dataset, rows: Ints, weights: Floats | None) -> Dataset:
    columns = tuple(_select_values(column, rows) for column in dataset.columns)
    intervened = {
        variable: np.flatnonzero(np.isin(rows, intervened_rows))
        for variable, intervened_rows in dataset.intervened.items()
    }
    return Dataset(columns, weights, intervened)


def _select_values(column: Column, rows: Ints) -> Column:
    """A categorical column loses the categories that do not occur in `rows`."""
    if isinstance(column, ContinuousColumn):
        return ContinuousColumn(column.name, column.values[rows])
    codes = column.codes[rows]
    is_present = np.bincount(codes.astype(np.int64), minlength=len(column.labels)) > 0
    labels = tuple(column.labels[code] for code in np.flatnonzero(is_present).tolist())
    new_codes = (np.cumsum(is_present) - 1).astype(codes.dtype)
    return CategoricalColumn(column.name, labels, new_codes[codes])
