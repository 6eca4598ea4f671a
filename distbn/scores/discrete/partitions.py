"""Partitions of the rows into the cells of a set of variables, and two refinement algorithms.

Refinement by bitsets processes 64 rows at a time, once per category. Refinement by rows visits each
row once, whatever the arity, and is the only one that supports fractional weights.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from distbn.arrays import Ints, Words
from distbn.compiled.bits import count_trailing_zeros, popcount
from distbn.compiled.kernel import subroutine
from distbn.compiled.lanes import LANES
from distbn.scores.discrete.encoding import EncodedRows


class RowPartitions(NamedTuple):
    """Row d of each array is the partition by the first d variables of a set.

    It has `segment_counts[d]` segments, sorted by cell: segment p is the rows `mask[d, p]` of word
    `word[d, p]`, in cell `cell[d, p]`. Cells are non-empty and numbered from 1, and cells 1 to c
    have the total weight `cumulative_weights[d, c]`. `origin[c]` is the cell from which the latest
    refinement by bitsets split cell c. The last four arrays are scratch space, with one entry per
    category.
    """

    word: NDArray[np.uint32]
    mask: Words
    cell: NDArray[np.uint32]
    cumulative_weights: Ints
    origin: NDArray[np.uint32]
    segment_counts: Ints
    cell_counts: Ints
    category_weights: Ints
    segment_indices: Ints
    last_segments: Ints
    seen_categories: Ints


def create_partitions(rows: EncodedRows, depth_count: int) -> RowPartitions:
    # The extra slots let `refine_by_bitsets` write a segment before testing whether it is empty.
    shape = (depth_count, len(rows.weight) + 2)
    return RowPartitions(
        np.zeros(shape, np.uint32),
        np.zeros(shape, np.uint64),
        np.zeros(shape, np.uint32),
        np.zeros(shape, np.int64),
        np.zeros(shape[1], np.uint32),
        *np.zeros((2, depth_count), np.int64),
        *np.zeros((4, rows.arity.max()), np.int64),
    )


def set_root_partition(partitions: RowPartitions, row_mask: Words, weight: int) -> None:
    """Make the rows in `row_mask`, of total `weight`, the only cell of partition 0."""
    word_count = len(row_mask)
    partitions.word[0, :word_count] = np.arange(word_count)
    partitions.mask[0, :word_count] = row_mask
    partitions.cell[0, :word_count], partitions.cumulative_weights[0, 1] = 1, weight
    partitions.segment_counts[0], partitions.cell_counts[0] = word_count, 1


@subroutine
def refine_by_bitsets(
    rows: EncodedRows, partitions: RowPartitions, depth: int, v: int, skip_mode: bool
) -> None:
    """Split the cells at `depth` by variable v. If `skip_mode`, omit the rows with v's mode."""
    word, mask, cell = partitions.word[depth], partitions.mask[depth], partitions.cell[depth]
    new_word, new_mask = partitions.word[depth + 1], partitions.mask[depth + 1]
    new_cell = partitions.cell[depth + 1]
    cumulative = partitions.cumulative_weights[depth + 1]
    shift = rows.shift
    segment_count, cell_count, weight = np.uint64(0), np.uint64(0), 0
    origin, source = partitions.origin, np.uint32(0)
    for category in range(int(skip_mode), rows.arity[v]):
        column = rows.first_column[v] + category - 1 if category else rows.mode_column[v]
        bits, lane = rows.bits[column // LANES], np.uint64(column % LANES)
        previous = np.uint32(0)
        for p in range(partitions.segment_counts[depth]):
            word_index, old_cell = word[p], cell[p]
            intersection = mask[p] & bits[word_index, lane]
            is_nonempty = intersection != np.uint64(0)
            cell_count += np.uint64(is_nonempty & (old_cell != previous))
            previous = old_cell if is_nonempty else previous
            source = old_cell if is_nonempty else source
            weight += popcount(intersection) << shift[word_index]
            new_word[segment_count] = word_index
            new_mask[segment_count] = intersection
            new_cell[segment_count] = cell_count
            cumulative[cell_count], origin[cell_count] = weight, source
            segment_count += np.uint64(is_nonempty)
    partitions.segment_counts[depth + 1] = segment_count
    partitions.cell_counts[depth + 1] = cell_count


@subroutine
def refine_by_rows(rows: EncodedRows, partitions: RowPartitions, depth: int, v: int) -> None:
    """Sort each cell's rows by v's category: one pass sizes the new cells, a second fills them."""
    word, mask, cell = partitions.word[depth], partitions.mask[depth], partitions.cell[depth]
    weights = partitions.category_weights
    indices = partitions.segment_indices
    last_segments = partitions.last_segments
    seen = partitions.seen_categories
    codes, cumulative = rows.codes[v], partitions.cumulative_weights[depth + 1]
    segment_count = cell_count = start = 0
    while start < partitions.segment_counts[depth]:
        end, category_count = start, 0
        while end < partitions.segment_counts[depth] and cell[end] == cell[start]:
            remaining_bits = mask[end]
            while remaining_bits:
                row = 64 * word[end] + count_trailing_zeros(remaining_bits)
                remaining_bits &= remaining_bits - np.uint64(1)
                category = codes[row]
                if weights[category] == 0:
                    seen[category_count] = category
                    indices[category] = 0
                    last_segments[category] = -1
                    category_count += 1
                weights[category] += rows.weight[row]
                indices[category] += last_segments[category] != end
                last_segments[category] = end
            end += 1
        for s in range(category_count):
            seen_category = seen[s]
            cell_count += 1
            cumulative[cell_count] = cumulative[cell_count - 1] + weights[seen_category]
            for p in range(segment_count, segment_count + indices[seen_category]):
                partitions.cell[depth + 1, p], partitions.mask[depth + 1, p] = cell_count, 0
            new_segment_count = indices[seen_category]
            indices[seen_category] = segment_count - 1
            segment_count += new_segment_count
            weights[seen_category], last_segments[seen_category] = 0, -1
        for p in range(start, end):
            remaining_bits = mask[p]
            while remaining_bits:
                bit = count_trailing_zeros(remaining_bits)
                remaining_bits &= remaining_bits - np.uint64(1)
                category = codes[64 * word[p] + bit]
                indices[category] += last_segments[category] != p
                last_segments[category] = p
                partitions.word[depth + 1, indices[category]] = word[p]
                partitions.mask[depth + 1, indices[category]] |= np.uint64(1) << np.uint64(bit)
        start = end
    partitions.segment_counts[depth + 1] = segment_count
    partitions.cell_counts[depth + 1] = cell_count


@subroutine
def count_by_rows(
    rows: EncodedRows, partitions: RowPartitions, depth: int, v: int, counts: Ints
) -> int:
    """Write to `counts` the cell weights of a refinement by v, and return their number.

    Rows with v's mode are not visited: their weight is the remainder of the cell's weight.
    """
    word, mask, cell = partitions.word[depth], partitions.mask[depth], partitions.cell[depth]
    weights = partitions.category_weights
    seen = partitions.seen_categories
    codes = rows.codes[v]
    cumulative = partitions.cumulative_weights[depth]
    mode_bits, lane = rows.bits[rows.mode_column[v] // LANES], rows.mode_column[v] % LANES
    written_count = p = 0
    for c in range(1, partitions.cell_counts[depth] + 1):
        category_count = 0
        while p < partitions.segment_counts[depth] and cell[p] == c:
            remaining_bits = mask[p] & ~mode_bits[word[p], lane]
            while remaining_bits:
                row = np.uint64(64 * word[p] + count_trailing_zeros(remaining_bits))
                remaining_bits &= remaining_bits - np.uint64(1)
                category = codes[row]
                seen[np.uint64(category_count)] = category
                category_count += weights[category] == 0
                weights[category] += rows.weight[row]
            p += 1
        mode_weight = cumulative[c] - cumulative[c - 1]
        for s in range(category_count):
            counts[written_count + s] = weights[seen[s]]
            mode_weight -= weights[seen[s]]
            weights[seen[s]] = 0
        counts[written_count + category_count] = mode_weight
        written_count += category_count + 1
    return written_count
