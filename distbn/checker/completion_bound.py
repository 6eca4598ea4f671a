"""An upper bound on the score of the set R of variables that are not yet in the order.

Given a partition into groups, penalise the families for the cuts that span several groups. The
score of R is its penalised score plus its penalties. The former is at most the sum of each group's
best suffix score. The latter are at most the multipliers times the maximum activity of R in each
cut.

Every log-determinant cut counts as spanning. If A is its matrix and S are the variables before R,
the activity of R is at most that in a complete DAG: `log det A[S, S] - log det A`.
"""

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.checker.cuts import Cluster, LocalCut
from distbn.checker.family_operations import compute_max_per_variable, compute_parent_masks
from distbn.checker.lagrangian import EPSILON, WeightedCuts, compute_penalties
from distbn.checker.log_determinant import LogDeterminantCut
from distbn.checker.subset_dp import check_memory_limit, compute_suffix_scores
from distbn.compiled.bits import count_trailing_zeros, popcount
from distbn.compiled.kernel import kernel
from distbn.model.families import Families

# Tables on few variables are summed into shared tables of up to this many variables, which reduces
# look-ups.
_MAX_SHARED_TABLE_VARIABLES = 13

type _SubsetTable = tuple[list[int], Floats]
type _WeightedLocalCuts = list[tuple[LocalCut, float]]


class CompletionBound:
    """`error` is the maximum absolute rounding error of a bound."""

    def __init__(
        self, families: Families, weighted_cuts: WeightedCuts, groups: list[Ints], memory_limit: int
    ) -> None:
        count = families.variable_count
        group_indices = np.empty(count, np.int64)
        for index, members in enumerate(groups):
            group_indices[members] = index
        crossing_cuts = [
            (cut, multiplier)
            for cut, multiplier in weighted_cuts
            if isinstance(cut, Cluster | LocalCut) and np.ptp(group_indices[cut.members]) > 0
        ]
        self._determinant_cuts = [
            (cut, multiplier)
            for cut, multiplier in weighted_cuts
            if isinstance(cut, LogDeterminantCut)
        ]
        self._determinant_rhs = sum(
            multiplier * cut.rhs for cut, multiplier in self._determinant_cuts
        )
        clusters = [
            (cut, multiplier) for cut, multiplier in crossing_cuts if isinstance(cut, Cluster)
        ]
        local_cuts = [
            (cut, multiplier) for cut, multiplier in crossing_cuts if isinstance(cut, LocalCut)
        ]
        # Each remaining member of a cluster has activity at most 1, and its first k members have 0.
        cluster_multipliers = np.zeros(count)
        for cluster, multiplier in clusters:
            cluster_multipliers[cluster.members] += multiplier
        self._clusters = (
            np.array([(1 << cut.members).sum() for cut, _ in clusters], np.int64),
            np.array([cut.k for cut, _ in clusters], np.int64),
            np.array([multiplier for _, multiplier in clusters], np.float64),
        )
        penalties = compute_penalties(families, [*crossing_cuts, *self._determinant_cuts])
        adjusted = families.scores - penalties + cluster_multipliers[families.child]
        bins = _pack_cuts(local_cuts)
        sizes = [*map(len, groups), *(len(variables) for variables, _ in bins)]
        self.byte_count = 8 * sum(1 << size for size in sizes)
        # Concatenating the tables copies them, so twice their size is reserved.
        check_memory_limit(max(sizes), memory_limit, self.byte_count // 4)
        tables = [_build_group_table(families, adjusted, members) for members in groups]
        tables += [_build_shared_table(variables, bin_cuts) for variables, bin_cuts in bins]
        self._values = np.concatenate([values for _, values in tables])
        self._starts = np.cumsum([0] + [len(values) for _, values in tables[:-1]])
        self._bits = np.zeros((count, len(tables)), np.int64)
        for index, (variables, _) in enumerate(tables):
            self._bits[variables, index] = 1 << np.arange(len(variables))
        cut_magnitude = compute_max_per_variable(families, penalties).sum()
        cut_magnitude += 3 * cluster_multipliers.sum()
        cut_magnitude += sum(multiplier * cut.rhs for cut, multiplier in local_cuts)
        # A submatrix's log determinant is at most `rhs` in magnitude.
        cut_magnitude += 2 * self._determinant_rhs
        # Scores take part only in the sums over variables and tables, not in those over cuts.
        magnitude = (
            compute_max_per_variable(families, np.abs(families.scores)).sum() + cut_magnitude
        )
        addition_count = 2 * count + len(bins) + 8
        cut_addition_count = len(crossing_cuts) + 3 * len(self._determinant_cuts)
        self.error = float(
            EPSILON * (magnitude * addition_count + cut_magnitude * cut_addition_count)
        )

    def add_determinant_activities(
        self, remaining: Ints, moves: Ints, successor_scores: Floats
    ) -> Floats:
        """Return the input of `prune_moves`, which is the same for every partition."""
        if not self._determinant_cuts:
            return successor_scores
        activities = np.full(successor_scores.shape, self._determinant_rhs)
        for cut, multiplier in self._determinant_cuts:
            cut.add_log_determinants(remaining, moves, multiplier, activities)
        return successor_scores + activities

    def prune_moves(
        self, remaining: Ints, moves: Ints, successor_scores: Floats, threshold: float
    ) -> None:
        """Clear the bits of `moves` whose successor state cannot score above `threshold`."""
        tables = (self._values, self._starts, self._bits)
        _prune_moves(*tables, *self._clusters, remaining, moves, successor_scores, threshold)


def _build_group_table(families: Families, adjusted: Floats, members: Ints) -> _SubsetTable:
    is_in_group = np.isin(families.child, members)
    children = np.searchsorted(members, families.child[is_in_group])
    masks = compute_parent_masks(families, members)[is_in_group]
    scores = compute_suffix_scores(len(members), children, masks, adjusted[is_in_group])
    return members.tolist(), scores


def _pack_cuts(cuts: _WeightedLocalCuts) -> list[tuple[set[int], _WeightedLocalCuts]]:
    bins: list[tuple[set[int], _WeightedLocalCuts]] = []
    for cut, multiplier in sorted(cuts, key=lambda pair: -len(pair[0].members)):
        members = set(cut.members.tolist())
        fitting_bins = [
            b for b in bins if len(b[0] | members) <= max(_MAX_SHARED_TABLE_VARIABLES, len(b[0]))
        ]
        if not fitting_bins:
            bins.append((set(), []))
        variables, bin_cuts = min(fitting_bins or bins[-1:], key=lambda b: len(members - b[0]))
        variables |= members
        bin_cuts.append((cut, multiplier))
    return bins


def _build_shared_table(variables: set[int], bin_cuts: _WeightedLocalCuts) -> _SubsetTable:
    # The last axis is the lowest bit.
    axes, total = sorted(variables, reverse=True), np.zeros([2] * len(variables))
    for cut, multiplier in bin_cuts:
        members = set(cut.members.tolist())
        shape = [1 + (v in members) for v in axes]
        total += multiplier * cut.compute_max_activities().reshape(shape)
    return axes[::-1], total.ravel()


@kernel
def _prune_moves(
    values: Floats,
    starts: Ints,
    bits: Ints,
    clusters: Ints,
    cluster_orders: Ints,
    multipliers: Floats,
    remaining: Ints,
    moves: Ints,
    successor_scores: Floats,
    threshold: float,
) -> None:
    slots, corrections = np.zeros(len(starts), np.int64), np.zeros(len(bits))
    for state in range(len(remaining)):
        if moves[state] == 0:
            continue
        for index in range(len(slots)):
            slots[index] = starts[index]
        for variable in range(len(bits)):
            corrections[variable] = 0.0
            if remaining[state] >> variable & 1:
                for index in range(len(slots)):
                    slots[index] += bits[variable, index]
        deduction = 0.0
        for cluster in range(len(clusters)):
            open_prefix_count = cluster_orders[cluster] - popcount(
                clusters[cluster] & ~remaining[state]
            )
            if open_prefix_count > 0:
                deduction += open_prefix_count * multipliers[cluster]
                rest = clusters[cluster] & moves[state]
                while rest:
                    corrections[count_trailing_zeros(rest)] += multipliers[cluster]
                    rest &= rest - 1
        rest = moves[state]
        while rest:
            variable = count_trailing_zeros(rest)
            rest &= rest - 1
            bound = successor_scores[state, variable] - deduction + corrections[variable]
            for index in range(len(slots)):
                bound += values[np.uint64(slots[index] - bits[variable, index])]
            if bound <= threshold:
                moves[state] ^= 1 << variable
