"""The kernel that counts the cells of many sets of variables and sums a term over them.

A set is a *base*, a *pivot* and a *leaf*, the last two being single variables. Only the rows in
which neither has its mode, its most frequent category, are counted. The other cells follow by
subtraction.
"""

from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.compiled.kernel import inlined, kernel_without_refcounts
from distbn.compiled.lanes import LANES, add_popcounts, create_zero_counts, store_counts
from distbn.options.parameters.scorers import CountingParameters
from distbn.scores.discrete.encoding import EncodedRows
from distbn.scores.discrete.partitions import (
    RowPartitions,
    count_by_rows,
    refine_by_bitsets,
    refine_by_rows,
)
from distbn.scores.discrete.terms import TermTable, get_parameter_slot, sum_terms


class CountBuffers(NamedTuple):
    """Scratch space for `sum_set_terms`.

    `cumulative_weights[s, c, lane]` is the weight of cells 1 to c within one category of the bitset
    block `block[s]`. Slot 0 holds the cells of base and pivot, whose weights are `cell_weights`;
    the other slots hold the cells of the base. Bitsets are used while the segment count times the
    arity is below `max_bitset_work`.
    """

    cells: Ints
    cell_weights: Ints
    cumulative_weights: Ints
    block: Ints
    max_bitset_work: int


def create_count_buffers(rows: EncodedRows, parameters: CountingParameters) -> CountBuffers:
    row_count, slot_count = len(rows.weight), 1 + parameters.cached_block_count
    cell_count = min(row_count, parameters.max_bitset_cells)
    return CountBuffers(
        cells=np.zeros(2 * max(row_count, cell_count * parameters.max_bitset_arity), np.int64),
        cell_weights=np.zeros(2 * cell_count, np.int64),
        cumulative_weights=np.zeros((slot_count, cell_count + 2, LANES), np.int64),
        block=np.zeros(slot_count, np.int64),
        max_bitset_work=parameters.bitset_work_per_row * row_count,
    )


@inlined
def _should_use_bitsets(rows: EncodedRows, segment_count: int, v: int, max_work: int) -> bool:
    return rows.first_column[v] >= 0 and segment_count * rows.arity[v] < max_work


@inlined
def _count_block(
    rows: EncodedRows,
    partitions: RowPartitions,
    depth: int,
    block: int,
    buffers: CountBuffers,
    slot: int,
) -> None:
    if buffers.block[slot] != block:
        buffers.block[slot] = block
        word, mask, cell = partitions.word[depth], partitions.mask[depth], partitions.cell[depth]
        bits = rows.bits[block]
        shifts = rows.shift
        cumulative = buffers.cumulative_weights[slot]
        total = create_zero_counts()
        for p in range(partitions.segment_counts[depth]):
            total = add_popcounts(total, bits, word[p], mask[p], shifts[word[p]])
            store_counts(cumulative, cell[p], total)


@inlined
def _compute_cell_weights(
    partitions: RowPartitions, depth: int, implied_count: int, cell_weights: Ints
) -> None:
    """Write the weights of the `implied_count` cells of the pivot's mode, then those at `depth`."""
    for c in range(implied_count):
        cell_weights[c] = (
            partitions.cumulative_weights[depth - 1, c + 1]
            - partitions.cumulative_weights[depth - 1, c]
        )
    cumulative, counted_weights = partitions.cumulative_weights[depth], cell_weights[implied_count:]
    for c in range(partitions.cell_counts[depth]):
        counted_weights[c] = cumulative[c + 1] - cumulative[c]
        if implied_count:
            cell_weights[partitions.origin[c + 1] - np.uint32(1)] -= counted_weights[c]


@inlined
def _count_by_bitsets(
    rows: EncodedRows,
    partitions: RowPartitions,
    depth: int,
    implied_count: int,
    v: int,
    buffers: CountBuffers,
) -> int:
    """Like `count_by_rows`, but counts a block of categories, which adjacent variables reuse."""
    cell_count = implied_count + partitions.cell_counts[depth]
    out = buffers.cells
    origin = partitions.origin
    remaining = buffers.cell_weights
    for j in range(rows.arity[v] - 1):
        block = (rows.first_column[v] + j) // LANES
        lane = np.uint64((rows.first_column[v] + j) % LANES)
        category_weights = out[(j + 1) * cell_count :]
        if implied_count:
            slot = 1 + (block & (len(buffers.block) - 2))  # A mask avoids a division.
            _count_block(rows, partitions, depth - 1, block, buffers, slot)
            cumulative = buffers.cumulative_weights[slot]
            for c in range(implied_count):
                category_weights[c] = cumulative[c + 1, lane] - cumulative[c, lane]
        _count_block(rows, partitions, depth, block, buffers, 0)
        cumulative = buffers.cumulative_weights[0]
        counted_weights = category_weights[implied_count:]
        for c in range(partitions.cell_counts[depth]):
            weight = cumulative[c + 1, lane] - cumulative[c, lane]
            counted_weights[c] = weight
            if implied_count:
                category_weights[origin[c + 1] - np.uint32(1)] -= weight
        for c in range(cell_count):
            out[c] = remaining[c] - category_weights[c]
        remaining = out
    if rows.arity[v] == 1:
        for c in range(cell_count):
            out[c] = remaining[c]
    return cell_count * rows.arity[v]


@kernel_without_refcounts
def sum_set_terms(
    rows: EncodedRows,
    partitions: RowPartitions,
    buffers: CountBuffers,
    terms: TermTable,
    sets: SmallInts,
    parameters: Floats,
    power: int,
    values: Floats,
    cell_counts: Ints,
) -> None:
    """Write each set's sum of terms and number of non-empty cells, over the rows of partition 0.

    A set's term parameter is its entry of `parameters` times its number of configurations raised to
    `power`, which is -1, 0 or 1. The partitions by a common prefix are reused from the previous
    set.
    """
    last, max_cells = sets.shape[1] - 1, buffers.cumulative_weights.shape[1] - 2
    segment_counts, max_work = partitions.segment_counts, buffers.max_bitset_work
    prefix_configurations, parameter, slot, implied_count = 1.0, -1.0, 0, 0
    for m in range(len(sets)):
        v, prefix_length = sets[m, last], 0
        while m and prefix_length < last and sets[m, prefix_length] == sets[m - 1, prefix_length]:
            prefix_length += 1
        if implied_count and not _should_use_bitsets(rows, segment_counts[last], v, max_work):
            prefix_length = min(prefix_length, last - 1)
        if prefix_length < last or m == 0:
            prefix_configurations, implied_count = 1.0, 0
            for depth in range(last):
                u = sets[m, depth]
                prefix_configurations *= rows.arity[u]
                if depth < prefix_length:
                    continue
                if not _should_use_bitsets(rows, segment_counts[depth], u, max_work):
                    refine_by_rows(rows, partitions, depth, u)
                    continue
                segment_count = min(len(rows.weight), segment_counts[depth] * rows.arity[u])
                cell_count = min(segment_count, partitions.cell_counts[depth] * rows.arity[u])
                skip_mode = (
                    depth == last - 1
                    and _should_use_bitsets(rows, segment_count, v, max_work)
                    and cell_count <= max_cells
                )
                refine_by_bitsets(rows, partitions, depth, u, skip_mode)
                implied_count = partitions.cell_counts[depth] if skip_mode else 0
            for s in range(len(buffers.block) if prefix_length < last - 1 or m == 0 else 1):
                buffers.block[s] = -1
            if partitions.cell_counts[last] <= max_cells:
                _compute_cell_weights(partitions, last, implied_count, buffers.cell_weights)
        if implied_count or (
            partitions.cell_counts[last] <= max_cells
            and _should_use_bitsets(rows, segment_counts[last], v, max_work)
        ):
            length = _count_by_bitsets(rows, partitions, last, implied_count, v, buffers)
        else:
            length = count_by_rows(rows, partitions, last, v, buffers.cells)
        set_parameter = parameters[m]
        if power:
            configuration_count = prefix_configurations * rows.arity[v]
            if power > 0:
                set_parameter *= configuration_count
            else:
                set_parameter /= configuration_count
        if set_parameter != parameter:
            parameter, slot = set_parameter, get_parameter_slot(terms, set_parameter)
        values[m], cell_counts[m] = sum_terms(terms, slot, buffers.cells, length)
