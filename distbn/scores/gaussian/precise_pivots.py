"""Residual sums of squares in triple-double arithmetic, for ill-conditioned sets of columns.

A scatter matrix squares the condition number, so resolving a residual of 1e-14 of a column to 13
digits takes 41 digits, more than double-double arithmetic has.
"""

from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.compiled.kernel import inlined, kernel_without_refcounts, subroutine
from distbn.model.scorer import prepend_members
from distbn.scores.gaussian.determinants import count_shared_members
from distbn.scores.gaussian.triple_double import (
    ZERO,
    Triple,
    add_triples,
    invert_triple,
    load_triple,
    multiply_floats,
    multiply_triples,
    normalise_triple,
    store_triple,
    subtract_product,
)

#: A member with this index is omitted from its set.
OMITTED = -1
# Rows are summed in this many independent accumulators, which the compiler vectorises.
_LANE_COUNT = 64
_BLOCK_ROWS = 64 * _LANE_COUNT


class ProductSums(NamedTuple):
    """The weighted sums over `rows` of products of columns `values[v] * scales[v] - origins[v]`.

    That expression must be exact. Index `len(values)` is a column of ones. A sum is computed on
    first use, and kept in a direct-mapped `cache` whose rows are a triple and its key.
    """

    values: Floats
    weights: Floats
    rows: Ints
    scales: Floats
    origins: Floats
    cache: Floats


def create_product_cache(variable_count: int, max_size: int) -> Floats:
    return np.zeros((min((variable_count + 1) * (variable_count + 2) // 2, max_size), 4))


def compute_pivots(sums: ProductSums, sets: SmallInts, diagonal: Floats) -> Floats:
    """Return each member's pivot in the centred scatter matrix plus `diagonal`.

    A pivot that is not positive is returned as 0, and its member is omitted from later pivots.
    """
    # Eliminating the column of ones first centres the others.
    members = prepend_members((len(sums.values),), sets)
    size, pivots = members.shape[1], np.empty(members.shape)
    factor, buffer = np.empty(((size + 1) * size, 3)), np.empty(6 * _LANE_COUNT)
    _factorise_submatrices(sums, members, np.append(diagonal, 0.0), factor, buffer, pivots)
    return pivots[:, 1:]


@kernel_without_refcounts
def _factorise_submatrices(
    sums: ProductSums,
    sets: SmallInts,
    diagonal: Floats,
    factor: Floats,
    buffer: Floats,
    pivots: Floats,
) -> None:
    """`factor` holds L of L D L' by rows, with 1 / D on its diagonal, and then one row of L D."""
    size = sets.shape[1]
    scratch = size * size
    for m in range(len(sets)):
        prefix_length = count_shared_members(sets, m)
        for row in range(prefix_length):
            pivots[m, row] = pivots[m - 1, row]
        for row in range(prefix_length, size):
            v, start, entry = sets[m, row], row * size, ZERO
            for column in range(row + 1):
                entry = _get_product_sum(sums, sets[m, column], v, buffer)
                if column == row and v != OMITTED:
                    entry = add_triples(entry, (diagonal[v], 0.0, 0.0))
                for k in range(column):
                    multiplier = load_triple(factor, column * size + k)
                    entry = subtract_product(entry, load_triple(factor, scratch + k), multiplier)
                entry = normalise_triple(entry)
                if column < row:
                    store_triple(factor, scratch + column, entry)
                    reciprocal = load_triple(factor, column * size + column)
                    store_triple(factor, start + column, multiply_triples(entry, reciprocal))
            pivots[m, row] = entry[0] if entry[0] > 0 else 0.0
            if row < size - 1:
                store_triple(factor, start + row, invert_triple(entry) if entry[0] > 0 else ZERO)


@inlined
def _get_product_sum(sums: ProductSums, first: int, second: int, buffer: Floats) -> Triple:
    low, high = min(first, second), max(first, second)
    if low == OMITTED:
        return ZERO
    key = high * (high + 1) // 2 + low
    slot = key if key < len(sums.cache) else key % len(sums.cache)
    if sums.cache[slot, 3] != key + 1:
        store_triple(sums.cache, slot, _sum_products(sums, low, high, buffer))
        sums.cache[slot, 3] = key + 1
    return load_triple(sums.cache, slot)


@subroutine
def _sum_products(sums: ProductSums, first: int, second: int, buffer: Floats) -> Triple:
    """`buffer` holds three components of the accumulators, then the weights and both columns."""
    total, row_count, n = ZERO, len(sums.rows), _LANE_COUNT
    for block_start in range(0, row_count, _BLOCK_ROWS):
        for index in range(3 * n):
            buffer[index] = 0.0
        for start in range(block_start, min(block_start + _BLOCK_ROWS, row_count), n):
            lane_count = min(n, row_count - start)
            for lane in range(lane_count):
                row = np.uint64(sums.rows[start + lane])
                buffer[3 * n + lane] = sums.weights[row]
                buffer[4 * n + lane] = _get_value(sums, first, row)
                buffer[5 * n + lane] = _get_value(sums, second, row)
            for lane in range(lane_count):
                high, low = multiply_floats(buffer[3 * n + lane], buffer[4 * n + lane])
                term = multiply_triples((high, low, 0.0), (buffer[5 * n + lane], 0.0, 0.0))
                term = add_triples((buffer[lane], buffer[n + lane], buffer[2 * n + lane]), term)
                buffer[lane], buffer[n + lane], buffer[2 * n + lane] = term
        for lane in range(min(n, row_count - block_start)):
            term = buffer[lane], buffer[n + lane], buffer[2 * n + lane]
            total = normalise_triple(add_triples(total, term))
    return total


@inlined
def _get_value(sums: ProductSums, variable: int, row: np.uint64) -> float:
    if variable == len(sums.values):
        return 1.0
    return sums.values[variable, row] * sums.scales[variable] - sums.origins[variable]
