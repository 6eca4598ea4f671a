"""Coordinate updates of the multipliers of cluster cuts (Jaakkola et al., 2010)."""

from collections.abc import Iterator

import numpy as np

from distbn.arrays import Floats
from distbn.compiled.kernel import kernel
from distbn.model.cuts import Cut
from distbn.model.families import Families
from distbn.options.parameters.separation import SeparationParameters
from distbn.relaxation.dual import Dual, compute_lagrangian_bound, compute_trivial_dual
from distbn.relaxation.point import build_lp_point
from distbn.relaxation.rows import SparseRows, build_rows, compute_adjusted_scores
from distbn.separators.clusters import separate_clusters


def run_dual_ascent(families: Families, parameters: SeparationParameters) -> Iterator[Dual]:
    """Decrease the bound without an LP, yielding the dual after each pass.

    A cluster decreases the bound by the minimum reduced cost of its outside families. That gain
    therefore exceeds a threshold exactly if every family of a member with a reduced cost below the
    threshold is inside the cluster, and a decreasing threshold finds the clusters in order of gain.
    """
    cuts: list[Cut] = []
    rows, multipliers = build_rows(families, cuts), np.zeros(0)
    dual = compute_trivial_dual(families)
    candidate_count = parameters.ascent_families_per_variable * families.variable_count
    rank = min(families.family_count - 1, candidate_count)
    for _ in range(parameters.ascent_pass_count):
        threshold = np.partition(dual.reduced_costs, rank)[rank]
        point = build_lp_point(families, (dual.reduced_costs <= threshold).astype(np.float64))
        known_cuts = set(cuts)
        clusters = separate_clusters(point, parameters.ascent_steps_per_seed, parameters)
        new_cuts = [cluster for cluster in clusters if cluster not in known_cuts]
        if 2 * len(new_cuts) < families.variable_count:
            rank = families.variable_count + (rank - families.variable_count) // 2
        cuts += new_cuts
        rows = rows.concatenate_rows(build_rows(families, new_cuts))
        multipliers = np.concatenate((multipliers, np.zeros(len(new_cuts))))
        _update_multipliers(
            families, rows, multipliers, compute_adjusted_scores(families.scores, rows, multipliers)
        )
        dual = compute_lagrangian_bound(families, cuts, rows, multipliers)
        yield dual


@kernel
def _update_multipliers(
    families: Families, rows: SparseRows, multipliers: Floats, adjusted_scores: Floats
) -> None:
    """Set each cluster's multiplier in turn to the midpoint of its optimal interval."""
    offsets, child, _, _, _ = families
    starts, columns, _, rhs = rows
    for row in range(len(multipliers) - 1, -1, -1):
        min_cost, second_cost, member_count = np.inf, np.inf, 0
        slot, end = starts[row], starts[row + 1]
        while slot < end:
            member = child[columns[slot]]
            best_inside, best_outside = -np.inf, -np.inf
            for family in range(offsets[member], offsets[member + 1]):
                if slot < end and columns[slot] == family:
                    best_inside = max(best_inside, adjusted_scores[family])
                    slot += 1
                else:
                    best_outside = max(best_outside, adjusted_scores[family])
            reduced_cost = best_inside + multipliers[row] - best_outside
            min_cost, second_cost = (
                min(min_cost, reduced_cost),
                min(second_cost, max(min_cost, reduced_cost)),
            )
            member_count += 1
        new_multiplier = 0.0
        if member_count > rhs[row] and 0 < min_cost < np.inf:
            new_multiplier = (min_cost + second_cost) / 2 if second_cost < np.inf else 2 * min_cost
        for slot in range(starts[row], end if new_multiplier != multipliers[row] else 0):
            adjusted_scores[columns[slot]] -= new_multiplier - multipliers[row]
        multipliers[row] = new_multiplier
