"""Kernels that compute the next layer of states. A state is the set of unplaced variables."""

from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.compiled.bits import count_trailing_zeros, popcount
from distbn.compiled.kernel import inlined, kernel
from distbn.exact.order_graph.pattern_database import PatternDatabase
from distbn.model.families import Families
from distbn.relaxation.member_masks import build_member_bits, compute_parent_mask

_CHUNK_BITS = 6


class BestFamilyLookup(NamedTuple):
    """An index for finding a variable's best family with no parent in a set, 64 families at a time.

    The blocks of variable v are `block_starts[v]:block_starts[v + 1]`. Bit j of
    `conflict_masks[b, c, x]` is set if family j of block b has a parent in x, where x is chunk c of
    the set's bit mask. `better_parents[f]` is the union of the parents of the families that precede
    f and have the same child.
    """

    block_starts: Ints
    conflict_masks: Ints
    better_parents: Ints


class StateLayer(NamedTuple):
    """States, with the scores of their placed variables, their bounds and their back pointers.

    A successor inherits its predecessor's entry in `origins`. Its entry in `family_indices` is the
    family of the variable placed last.
    """

    unplaced: Ints
    scores: Floats
    bounds: Floats
    origins: SmallInts
    family_indices: SmallInts

    def slice_states(self, first: int, last: int) -> StateLayer:
        return StateLayer(*(column[first:last] for column in self))  # type: ignore[arg-type]


def create_layer(capacity: int) -> StateLayer:
    dtypes = (np.int64, np.float64, np.float64, np.int32, np.int32)
    return StateLayer(*(np.empty(capacity, dtype) for dtype in dtypes))  # type: ignore[arg-type]


def build_best_family_lookup(families: Families) -> BestFamilyLookup:
    block_starts = np.concatenate(([0], np.cumsum(np.diff(families.offsets) // 64 + 1)))
    chunk_count = -(-families.variable_count // _CHUNK_BITS)
    conflict_masks = np.zeros((block_starts[-1], chunk_count, 1 << _CHUNK_BITS), np.int64)
    lookup = BestFamilyLookup(
        block_starts, conflict_masks, np.zeros(families.family_count, np.int64)
    )
    _fill_lookup(families, np.arange(families.variable_count), lookup)
    return lookup


@kernel
def _fill_lookup(families: Families, all_variables: Ints, lookup: BestFamilyLookup) -> None:
    offsets, _, _, starts, parents = families
    block_starts, conflict_masks, better_parents = lookup
    bits = build_member_bits(families, all_variables)
    for child in all_variables:
        parent_union = 0
        for rank in range(offsets[child + 1] - offsets[child]):
            family = offsets[child] + rank
            better_parents[family] = parent_union
            parent_union |= compute_parent_mask(starts, parents, family, bits)
            for parent in parents[starts[family] : starts[family + 1]]:
                block = block_starts[child] + rank // 64
                conflict_masks[block, parent // _CHUNK_BITS, 1 << parent % _CHUNK_BITS] |= (
                    1 << rank % 64
                )
    for block in range(len(conflict_masks)):
        for chunk in range(conflict_masks.shape[1]):
            row = conflict_masks[block, chunk]
            for index in range(1, len(row)):
                row[index] = row[index & (index - 1)] | row[index & -index]


@kernel
def expand_states(
    families: Families,
    lookup: BestFamilyLookup,
    database: PatternDatabase,
    activity_bounds: Floats,
    layer: StateLayer,
    threshold: float,
    successors: StateLayer,
) -> int:
    """Write to `successors` those of `layer` with a bound above `threshold`; return their count.

    Unless it is empty, `activity_bounds[state, v]` is added to the bound after placing v.
    """
    offsets, _, scores, _, _ = families
    block_starts, conflict_masks, better_parents = lookup
    values, table_starts, table_partition, bits, cluster_masks, cluster_ks, weights = database
    partition_count, table_count = weights.shape[1], len(table_partition)
    slots = np.zeros(table_count, np.int64)
    totals, cluster_offsets = np.zeros(2), np.zeros((64, 2))
    best_families, dependencies = np.zeros(64, np.int64), np.zeros(64, np.int64)
    successor_count = 0
    for state in range(len(layer.unplaced)):
        unplaced, score = layer.unplaced[state], layer.scores[state]
        if layer.bounds[state] <= threshold:
            continue
        candidates, remaining = unplaced, unplaced
        while remaining:
            child = count_trailing_zeros(remaining)
            remaining &= remaining - 1
            family = offsets[child]
            for block in range(block_starts[child], block_starts[child + 1]):
                word = 0
                for chunk in range(conflict_masks.shape[1]):
                    word |= conflict_masks[
                        block, chunk, unplaced >> chunk * _CHUNK_BITS & (1 << _CHUNK_BITS) - 1
                    ]
                family += count_trailing_zeros(~word)
                if word != -1:
                    break
            best_families[child] = family if family < offsets[child + 1] else -1
            dependencies[child] = (
                better_parents[family] & unplaced if best_families[child] >= 0 else unplaced
            )
            cluster_offsets[child, 0], cluster_offsets[child, 1] = 0.0, 0.0
            if dependencies[child] == 0:
                candidates = 1 << child
                break
        if candidates == unplaced:
            candidates = _find_closed_subset(dependencies, unplaced)
        for index in range(table_count):
            slots[index] = table_starts[index]
        remaining = unplaced
        while remaining:
            child = count_trailing_zeros(remaining)
            remaining &= remaining - 1
            for index in range(table_count):
                slots[index] += bits[child, index]
        totals[0], totals[1] = 0.0, 0.0
        for cluster in range(len(cluster_masks)):
            missing_count = cluster_ks[cluster] - popcount(cluster_masks[cluster] & ~unplaced)
            if missing_count > 0:
                for partition in range(partition_count):
                    totals[partition] -= missing_count * weights[cluster, partition]
                    remaining = cluster_masks[cluster] & candidates
                    while remaining:
                        cluster_offsets[count_trailing_zeros(remaining), partition] += weights[
                            cluster, partition
                        ]
                        remaining &= remaining - 1
        while candidates:
            child = count_trailing_zeros(candidates)
            candidates &= candidates - 1
            if best_families[child] < 0:
                continue
            new_score = score + scores[best_families[child]]
            bound, index = layer.bounds[state], 0
            base = new_score + activity_bounds[state, child] if len(activity_bounds) else new_score
            for partition in range(partition_count):
                total = base + totals[partition] + cluster_offsets[child, partition]
                while index < table_count and table_partition[index] == partition:
                    total += values[slots[index] - bits[child, index]]
                    index += 1
                bound = min(bound, total)
                if bound <= threshold:
                    break
            if bound > threshold:
                successors.unplaced[successor_count] = unplaced ^ 1 << child
                successors.scores[successor_count] = new_score
                successors.bounds[successor_count] = bound
                successors.origins[successor_count] = layer.origins[state]
                successors.family_indices[successor_count] = best_families[child]
                successor_count += 1
    return successor_count


@inlined
def _find_closed_subset(dependencies: Ints, unplaced: int) -> int:
    """Return a set of unplaced variables that contains all of its own `dependencies`.

    No unplaced parent outside the set can improve its scores. Some optimal order therefore places
    its variables next, and only they need to be expanded.
    """
    start, remaining = count_trailing_zeros(unplaced), unplaced
    while remaining:
        if popcount(dependencies[count_trailing_zeros(remaining)]) < popcount(dependencies[start]):
            start = count_trailing_zeros(remaining)
        remaining &= remaining - 1
    closed, visited = 1 << start, 0
    while closed != visited and closed != unplaced:
        child = count_trailing_zeros(closed & ~visited)
        visited |= 1 << child
        closed |= dependencies[child]
    return closed


@kernel
def merge_states(
    new_states: StateLayer, layer: StateLayer, size: int, hash_table: SmallInts
) -> int:
    """Merge `new_states` into the first `size` states of `layer`; return the new size.

    Of equal states, the one with the best score is kept. `hash_table` holds indices into `layer`
    plus one, and its length is a power of two.
    """
    shift = np.uint64(64 - count_trailing_zeros(len(hash_table)))
    for state in range(len(new_states.unplaced)):
        unplaced = new_states.unplaced[state]
        slot = np.int64(np.uint64(unplaced) * np.uint64(0x9E3779B97F4A7C15) >> shift)
        while hash_table[slot] and layer.unplaced[hash_table[slot] - 1] != unplaced:
            slot = (slot + 1) & (len(hash_table) - 1)
        target = hash_table[slot] - 1
        if target < 0:
            target, size = size, size + 1
            hash_table[slot] = size
        elif layer.scores[target] >= new_states.scores[state]:
            continue
        layer.unplaced[target], layer.scores[target] = unplaced, new_states.scores[state]
        layer.bounds[target] = new_states.bounds[state]
        layer.origins[target] = new_states.origins[state]
        layer.family_indices[target] = new_states.family_indices[state]
    return size
