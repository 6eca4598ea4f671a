"""The Lagrangian bound: the only source of the bounds that the LP method reports."""

import math
from dataclasses import dataclass

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.model.cuts import Cut
from distbn.model.families import Families
from distbn.relaxation.rows import SparseRows, compute_adjusted_scores


@dataclass(frozen=True, slots=True)
class Dual:
    """Positive multipliers on cuts, and the bounds that they prove for one `Families`.

    No DAG scores above `bound`, and no DAG that uses family f scores above
    `bound - reduced_costs[f]`.
    """

    cuts: tuple[Cut, ...]
    multipliers: Floats
    bound: float
    reduced_costs: Floats


def compute_lagrangian_bound(
    families: Families, cuts: list[Cut], rows: SparseRows, multipliers: Floats
) -> Dual:
    """Evaluate non-negative `multipliers`. The bound is valid even if they are not optimal."""
    adjusted_scores = compute_adjusted_scores(families.scores, rows, multipliers)
    best_scores = np.maximum.reduceat(adjusted_scores, families.offsets[:-1])
    active_rows = np.flatnonzero(multipliers > 0)
    rhs_terms = multipliers[active_rows] * rows.rhs[active_rows]
    return Dual(
        tuple(cuts[row] for row in active_rows.tolist()),
        multipliers[active_rows],
        math.fsum(best_scores.tolist() + rhs_terms.tolist()),
        np.repeat(best_scores, np.diff(families.offsets)) - adjusted_scores,
    )


def compute_trivial_dual(families: Families) -> Dual:
    """Return the dual without cuts, whose bound is the sum of each variable's best score."""
    best_scores = families.scores[families.offsets[:-1]]
    reduced_costs = np.repeat(best_scores, np.diff(families.offsets)) - families.scores
    return Dual((), np.zeros(0), math.fsum(best_scores.tolist()), reduced_costs)


def select_by_reduced_cost(
    families: Families, reduced_costs: Floats, count_per_variable: int
) -> Ints:
    """Return the indices of the families of lowest reduced cost, about `count_per_variable` each.

    Each variable's last family, which is usually its empty parent set, is always included.
    """
    rank = min(families.family_count - 1, count_per_variable * families.variable_count)
    is_selected = reduced_costs <= np.partition(reduced_costs, rank)[rank]
    is_selected[families.offsets[1:] - 1] = True
    return np.flatnonzero(is_selected)
