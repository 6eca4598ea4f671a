"""An additive pattern database: an upper bound on the score of the unplaced variables.

Within a group of variables, acyclicity is enforced exactly by dynamic programming. Cuts that cross
groups are dualized: their weighted coefficients are subtracted from the scores, and the maximum
weighted activity of their unplaced members is added. The result is a sum of table entries, and
never exceeds the Lagrangian bound of the same cuts.
"""

from itertools import compress
from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.compiled.kernel import kernel
from distbn.exact.order_graph.partitioning import compute_partitions, mark_crossing_cuts
from distbn.model.cuts import Cut
from distbn.model.families import Families
from distbn.options.parameters.order_graph import OrderGraphParameters
from distbn.relaxation.dual import Dual
from distbn.relaxation.member_masks import build_member_bits, compute_parent_mask
from distbn.relaxation.rows import build_rows, compute_adjusted_scores
from distbn.relaxation.subset_dp import (
    build_exclusion_tables,
    fill_best_order_scores,
    propagate_max_to_subsets,
    remove_bit,
)

type Partitions = tuple[tuple[tuple[int, ...], ...], ...]


class PatternDatabase(NamedTuple):
    """The bound is the minimum of up to two sums of table entries, one per partition.

    Table t starts at `values[table_starts[t]]` and belongs to partition `table_partition[t]`.
    Variable v sets the bit `bits[v, t]` of the table's index, or none if that is 0. If only j < k
    members of cluster c are placed, `(k - j) * cluster_weights[c, partition]` is subtracted.
    """

    values: Floats
    table_starts: Ints
    table_partition: Ints
    bits: Ints
    cluster_masks: Ints
    cluster_ks: Ints
    cluster_weights: Floats


def build_pattern_database(
    families: Families, dual: Dual, group_size: int, parameters: OrderGraphParameters
) -> tuple[PatternDatabase, Partitions]:
    variable_count = families.variable_count
    # Omitting a cut sets its multiplier to 0, which keeps the bound valid.
    is_supported = [cut.cluster_k is not None or cut.entries is not None for cut in dual.cuts]
    cuts = list(compress(dual.cuts, is_supported))
    multipliers = dual.multipliers[is_supported]
    masks = np.array([_build_mask(cut.members) for cut in cuts], np.uint64).view(np.int64)
    is_cluster = np.array([cut.cluster_k is not None for cut in cuts], np.bool_)
    ks = np.array([cut.cluster_k for cut in compress(cuts, is_cluster)], np.int64)
    rows = build_rows(families, cuts)
    cut_weights = multipliers * np.array([cut.multiplier_scale or 0.0 for cut in cuts])
    tables: list[tuple[int, tuple[int, ...], Floats]] = []
    cluster_weights, partitions = [], []
    # One numpy allocation, which uses huge pages: page faults would otherwise dominate the time.
    buffer = np.empty(group_size << (group_size - 1))
    for partition, groups in enumerate(
        compute_partitions(masks, cut_weights, variable_count, group_size, parameters)
    ):
        crossing_multipliers = np.where(mark_crossing_cuts(masks, groups), multipliers, 0.0)
        cluster_weights.append(crossing_multipliers[is_cluster])
        cluster_offsets = crossing_multipliers[is_cluster] @ (
            masks[is_cluster, None] >> np.arange(variable_count) & 1
        )
        scores = (
            compute_adjusted_scores(families.scores, rows, crossing_multipliers)
            + cluster_offsets[families.child]
        )
        partitions.append(
            tuple(tuple(v for v in range(variable_count) if mask >> v & 1) for mask in groups)
        )
        for members in partitions[-1]:
            values = np.empty(1 << len(members))
            by_excluded = buffer[: len(members) * len(values) // 2].reshape(len(members), -1)
            _fill_group_table(families, scores, np.array(members), by_excluded, values)
            tables.append((partition, members, values))
        local_cuts = [
            (cut, multiplier)
            for cut, multiplier in zip(cuts, crossing_multipliers, strict=True)
            if multiplier and cut.cluster_k is None
        ]
        cut_tables = _build_cut_tables(local_cuts, parameters.max_cut_table_variables)
        tables += [(partition, *table) for table in cut_tables]
    bits = np.zeros((variable_count, len(tables)), np.int64)
    for index, (_, members, _) in enumerate(tables):
        bits[members, index] = 1 << np.arange(len(members))
    weights = np.array(cluster_weights).T
    is_used = weights.any(axis=1)
    database = PatternDatabase(
        np.concatenate([values for _, _, values in tables]),
        np.cumsum([0] + [len(values) for _, _, values in tables]),
        np.array([partition for partition, _, _ in tables]),
        bits,
        masks[is_cluster][is_used],
        ks[is_used],
        np.ascontiguousarray(weights[is_used]),
    )
    return database, tuple(partitions)


def _build_mask(members: tuple[int, ...]) -> int:
    return sum(1 << member for member in members)


def _build_cut_tables(
    cuts: list[tuple[Cut, float]], max_variables: int
) -> list[tuple[tuple[int, ...], Floats]]:
    """Sum the weighted activities of `cuts` into few tables, as each costs a lookup per state."""
    batches: list[tuple[set[int], list[tuple[Cut, float]]]] = []
    for cut, multiplier in sorted(cuts, key=lambda pair: -len(pair[0].members)):
        compatible_batches = [
            (variables, batch_cuts)
            for variables, batch_cuts in batches
            if len(variables.union(cut.members)) <= max(max_variables, len(variables))
        ]
        if not compatible_batches:
            batches.append((set(), []))
        variables, batch_cuts = max(
            compatible_batches or batches[-1:],
            key=lambda batch: len(batch[0].intersection(cut.members)),
        )
        variables.update(cut.members)
        batch_cuts.append((cut, multiplier))
    tables = []
    for variables, batch_cuts in batches:
        members = tuple(sorted(variables))
        values = np.zeros(1 << len(members))
        for cut, multiplier in batch_cuts:
            member_mask = _build_mask(tuple(members.index(member) for member in cut.members))
            entries = cut.entries
            assert entries is not None
            _add_cut_activity(values, member_mask, len(cut.members), entries, multiplier)
        tables.append((members, values))
    return tables


@kernel
def _add_cut_activity(
    values: Floats, member_mask: int, member_count: int, entries: SmallInts, multiplier: float
) -> None:
    """Add `multiplier` times the cut's maximum activity on each subset of `member_mask`."""
    suffix_scores = np.zeros(1 << member_count)
    fill_best_order_scores(build_exclusion_tables(member_count, entries), suffix_scores)
    nonmember_mask = (len(values) - 1) & ~member_mask
    inner = 0
    for index in range(len(suffix_scores)):
        contribution, outer = multiplier * suffix_scores[index], nonmember_mask
        values[inner] += contribution
        while outer:
            values[inner | outer] += contribution
            outer = (outer - 1) & nonmember_mask
        inner = (inner - member_mask) & member_mask


@kernel
def _fill_group_table(
    families: Families, scores: Floats, members: Ints, by_excluded: Floats, suffix_scores: Floats
) -> None:
    """Tabulate the best acyclic score of each subset, allowing all other variables as parents."""
    offsets, _, _, starts, parents = families
    bits = build_member_bits(families, members)
    last_index = (1 << (len(members) - 1)) - 1
    for position in range(len(members)):
        row = by_excluded[position]
        for index in range(last_index + 1):
            row[index] = -np.inf
        for family in range(offsets[members[position]], offsets[members[position] + 1]):
            index = last_index ^ remove_bit(
                compute_parent_mask(starts, parents, family, bits), position
            )
            row[index] = max(row[index], scores[family])
        propagate_max_to_subsets(row)
    fill_best_order_scores(by_excluded, suffix_scores)
