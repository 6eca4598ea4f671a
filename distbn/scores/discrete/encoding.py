"""Categorical columns laid out for counting: rows in words of 64, and a bitset per category."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from distbn.arrays import Bools, Ints, Words
from distbn.compiled.lanes import LANES
from distbn.model.dataset import CategoricalColumn, Dataset
from distbn.options.parameters.scorers import CountingParameters

_MAX_INTEGER_WEIGHT = 2**40


class EncodedRows(NamedTuple):
    """Row `64 * word + bit` represents `weight[row]` units of data; padding rows have weight 0.

    Category 0 is a variable's mode, and its bitset is column `mode_column[v]`. If `first_column[v]
    >= 0`, category `1 + j` also has a bitset, in column `first_column[v] + j`. Column c is `bits[c
    // LANES, :, c % LANES]`. With integer weights, all rows of a word have weight `1 <<
    shift[word]`. The last variable is a constant, which represents the empty set.
    """

    arity: Ints
    codes: NDArray[np.uint16]
    weight: Ints
    shift: Ints
    bits: Words
    first_column: Ints
    mode_column: Ints


class DatasetEncoding(NamedTuple):
    """Encoded row i is a copy of data set row `source_rows[i]`; one unit has `unit_weight`.

    `entropies` are multiplied by the sample size, and `order` sorts the variables by descending
    entropy.
    """

    rows: EncodedRows
    source_rows: Ints
    unit_weight: float
    order: Ints
    entropies: NDArray[np.float64]

    @property
    def has_integer_weights(self) -> bool:
        return self.unit_weight == 1


def encode_dataset(dataset: Dataset, parameters: CountingParameters) -> DatasetEncoding:
    """Encode the categorical columns. Continuous columns are encoded as constants."""
    variable_count = len(dataset.columns)
    units, unit_weight = _quantize_weights(dataset)
    arity, entropies = np.ones(variable_count + 1, np.int64), np.zeros(variable_count)
    categorical = {v: c for v, c in enumerate(dataset.columns) if isinstance(c, CategoricalColumn)}
    ranks = {}
    for v, column in categorical.items():
        arity[v] = len(column.labels)
        totals = np.bincount(column.codes.astype(np.intp), dataset.weights)
        ranks[v] = np.argsort(np.argsort(-totals, kind="stable")).astype(np.uint16)
        entropies[v] = totals @ np.log(totals.sum() / np.where(totals > 0, totals, 1))
    order = np.argsort(-entropies, kind="stable")
    keys = [categorical[v].codes for v in order.tolist() if v in categorical]
    source_rows, weight = np.arange(len(units)), units
    if parameters.merges_rows:
        source_rows, weight = _merge_rows([*_compute_intervention_keys(dataset), *keys], units)
    source_rows, weight = (
        _split_weights(source_rows, weight)
        if unit_weight == 1
        else _pad_to_words([(source_rows, weight)])
    )
    codes = np.zeros((variable_count + 1, len(source_rows)), np.uint16)
    for v, column in categorical.items():
        codes[v] = ranks[v].take(column.codes.take(source_rows))
    has_bitsets = (arity <= parameters.max_bitset_arity) & (unit_weight == 1)
    bits, first_column, mode_column = _build_bitsets(
        codes, arity, has_bitsets, np.append(order, variable_count)
    )
    shift = np.frexp(weight[::64])[1].astype(np.int64) - 1
    rows = EncodedRows(arity, codes, weight, shift, bits, first_column, mode_column)
    return DatasetEncoding(rows, source_rows, unit_weight, order, entropies)


def pack_bits(flags: Bools) -> Words:
    return np.packbits(flags, axis=-1, bitorder="little").view("<u8")


def _quantize_weights(dataset: Dataset) -> tuple[Ints, float]:
    """Return integer weights and their unit, so that sums do not depend on the order of terms."""
    weights = dataset.weights
    if weights is None:
        return np.ones(dataset.row_count, np.int64), 1.0
    if weights.sum() <= _MAX_INTEGER_WEIGHT and (weights == np.round(weights)).all():
        return weights.astype(np.int64), 1.0
    # Not a power of two, so never 1: a unit weight of 1 identifies integer weights.
    unit_weight = math.ldexp(0.75, math.frexp(weights.sum())[1] - 61)
    return np.maximum(np.round(weights / unit_weight), 1).astype(np.int64), unit_weight


def _compute_intervention_keys(dataset: Dataset) -> list[Ints]:
    """Return a key that is equal for two rows only if they have the same intervention targets."""
    if not dataset.intervened:
        return []
    key, key_count = np.zeros(dataset.row_count, np.int64), 1
    for rows in dataset.intervened.values():
        old_keys, key_indices = np.unique(key[rows], return_inverse=True)
        key[rows] = key_count + key_indices
        key_count += len(old_keys)
    return [key]


def _merge_rows(keys: list[NDArray[np.integer]], units: Ints) -> tuple[Ints, Ints]:
    """Sort the rows, so that the rows of a cell occupy few words, and merge equal rows."""
    # The keys are the digits of `combined_key`, which is replaced by its rank before it overflows.
    combined_key, key_count = np.zeros(len(units), np.int64), 1
    for key in keys:
        base = int(key.max()) + 1
        if key_count * base >= 2**63:
            distinct, combined_key = np.unique(combined_key, return_inverse=True)
            if (key_count := len(distinct)) == len(units):
                break
        combined_key *= base
        np.add(combined_key, key, out=combined_key, dtype=np.int64)
        key_count *= base
    source_rows = np.argsort(combined_key)
    starts = np.flatnonzero(np.diff(combined_key[source_rows], prepend=-1))
    return source_rows[starts], np.add.reduceat(units[source_rows], starts)


def _split_weights(source_rows: Ints, weight: Ints) -> tuple[Ints, Ints]:
    """Split each weight into powers of two, and store each power in separate words."""
    layouts = []
    for max_power in range(int(weight.max()).bit_length()):
        # Above `max_power`, a row is repeated instead, which can save a word of padding per power.
        copies = [(weight >> power) & 1 for power in range(max_power)] + [weight >> max_power]
        layouts.append((sum(-(-int(c.sum()) // 64) for c in copies), max_power))
    max_power = min(layouts)[1]
    blocks = [source_rows[(weight >> power) & 1 == 1] for power in range(max_power)]
    blocks.append(np.repeat(source_rows, weight >> max_power))
    return _pad_to_words(
        [(block, np.full(len(block), 1 << power)) for power, block in enumerate(blocks)]
    )


def _pad_to_words(blocks: list[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
    source_rows, weight = (
        np.concatenate([np.pad(array, (0, -len(array) % 64)) for array in arrays])
        for arrays in zip(*blocks, strict=True)
    )
    return source_rows, weight


def _build_bitsets(
    codes: NDArray[np.uint16], arity: Ints, has_bitsets: Bools, order: Ints
) -> tuple[Words, Ints, Ints]:
    first_column = np.full(len(arity), -1, np.int64)
    widths = np.where(has_bitsets, arity - 1, 0)[order]
    # The last variables are counted most often, so the padding goes in the first block.
    ends = np.cumsum(widths) + -widths.sum() % LANES
    first_column[order] = np.where(has_bitsets[order], ends - widths, -1)
    mode_column = ends[-1] + np.arange(len(arity))
    bits = np.zeros((mode_column[-1] // LANES + 1, codes.shape[1] // 64, LANES), np.uint64)
    for v, start in enumerate(first_column.tolist()):
        columns = [mode_column[v], *(range(start, start + arity[v] - 1) if start >= 0 else ())]
        for category, column in enumerate(columns):
            bits[column // LANES, :, column % LANES] = pack_bits(codes[v] == category)
    return bits, first_column, mode_column
