"""Lower bounds on entropies, which bound the log-likelihood for any number of parents."""

from collections.abc import Container

import numpy as np

from distbn.arrays import Floats, Ints, Words
from distbn.scores.discrete.encoding import DatasetEncoding

# Subtracted per unit of weight, so that rounding errors cannot invalidate a bound.
_ROUNDING_MARGIN = 1e-9


def compute_conditional_entropy(encoding: DatasetEncoding, given: Container[int]) -> float:
    """Return the entropy of all columns given the columns `given`, times the sample size."""
    rows = encoding.rows
    keys, starts = _create_hash_keys(encoding)
    hashes = np.zeros((2, len(rows.weight)), np.uint64)
    for v, start in enumerate(starts.tolist()):
        hashes[int(v not in given)] += keys[start:].take(rows.codes[v])
    given_hashes, other_hashes = hashes[:, rows.weight > 0]
    weights = rows.weight[rows.weight > 0]
    given_sum = _sum_n_log_n(given_hashes, weights, encoding.unit_weight)
    return given_sum - _sum_n_log_n(given_hashes + other_hashes, weights, encoding.unit_weight)


def bound_conditional_entropies(encoding: DatasetEncoding, max_cells: int) -> Floats:
    """Return a lower bound on each column's entropy given all others, times the sample size.

    Omitting rows can only lower these values, so only the rows of highest weight that fit in
    `max_cells` table cells are used.
    """
    rows, variable_count = encoding.rows, len(encoding.order)
    _, first_indices, source_indices = np.unique(
        encoding.source_rows, return_index=True, return_inverse=True
    )
    weights: Floats = (
        np.bincount(source_indices, rows.weight).astype(np.float64) * encoding.unit_weight
    )
    selected_rows = np.argsort(-weights, kind="stable")[: max_cells // variable_count]
    selected_rows = selected_rows[weights[selected_rows] > 0]
    weights = weights[selected_rows]
    codes = rows.codes[:variable_count].take(first_indices[selected_rows], axis=1)
    category_keys, starts = _create_hash_keys(encoding)
    keys = category_keys.take(codes + starts[:, None])
    hashes = keys.sum(axis=0, dtype=np.uint64)
    joint_sum = _sum_n_log_n(hashes, weights)
    entropies = np.array(
        [
            _sum_n_log_n(np.subtract(hashes, column_keys, dtype=np.uint64), weights) - joint_sum
            for column_keys in keys
        ]
    )
    return np.maximum(entropies - _ROUNDING_MARGIN * weights.sum(), 0)


def _create_hash_keys(encoding: DatasetEncoding) -> tuple[Words, Ints]:
    """Return a random key per category, and the index of each column's first key.

    Rows are compared by 64-bit hashes, which are sums of keys so that a column can be subtracted.
    """
    arity = encoding.rows.arity
    return np.random.PCG64(0).random_raw(arity.sum()), (np.cumsum(arity) - arity)[:-1]


def _sum_n_log_n(hashes: Words, weights: Floats | Ints, unit_weight: float = 1.0) -> float:
    order = np.argsort(hashes)
    hashes = hashes[order]
    cell_starts = np.flatnonzero(np.r_[True, hashes[1:] != hashes[:-1]])
    cell_weights = np.add.reduceat(weights[order], cell_starts) * unit_weight
    return float((cell_weights * np.log(cell_weights)).sum())
