"""Lagrangian bounds from cut multipliers, with every rounding error added to the bound."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats
from distbn.checker.cuts import CountingRow, Cut
from distbn.checker.errors import require_condition
from distbn.checker.family_operations import compute_max_per_variable
from distbn.model.families import Families

# Twice the relative error of one float64 operation. The error of a sum of n terms is below
# n * EPSILON times the sum of their magnitudes (Higham, 2002, section 4.2).
EPSILON = 2.0**-52

type WeightedCuts = Sequence[tuple[Cut, float]]


class LagrangianBound(NamedTuple):
    """`bound` holds for all DAGs, and `dropped_bound` for those not within `kept_families`."""

    bound: float
    kept_families: Families
    dropped_bound: float


def sum_rounding_up(values: Sequence[float]) -> float:
    """Return a float that is at least the exact sum of `values`."""
    total = math.fsum(values)
    return math.nextafter(total, math.inf) if math.isfinite(total) else total


def compute_penalties(families: Families, weighted_cuts: WeightedCuts) -> Floats:
    """Return, for each family, the sum of its cut coefficients times the multipliers."""
    penalties = np.zeros(families.family_count)
    for cut, multiplier in weighted_cuts:
        require_condition(
            cut.max_variable < families.variable_count,
            f"A cut has the unknown variable {cut.max_variable}.",
        )
        cut.add_penalties(families, multiplier, penalties)
    return penalties


def compute_lagrangian_bound(
    families: Families, weighted_cuts: WeightedCuts, fixing_threshold: float
) -> LagrangianBound:
    """Bound the DAGs that satisfy the cuts, and apply reduced-cost fixing.

    Such a DAG scores at most its penalised scores plus the multipliers times the right-hand sides.
    A family is dropped if its bound is below `fixing_threshold` under any possible rounding.
    """
    penalties = compute_penalties(families, weighted_cuts)
    weighted_rhs = math.fsum(multiplier * cut.rhs for cut, multiplier in weighted_cuts)
    term_count = sum(
        len(cut.terms) if isinstance(cut, CountingRow) else 1 for cut, _ in weighted_cuts
    )
    error = EPSILON * ((term_count + 4) * penalties + 4 * np.abs(families.scores))
    upper_estimates = _compute_family_bounds(
        families, families.scores - penalties + error, weighted_rhs, +1
    )
    lower_estimates = _compute_family_bounds(
        families, families.scores - penalties - error, weighted_rhs, -1
    )
    require_condition(np.isfinite(upper_estimates).all(), "A bound overflows.")
    is_dropped = lower_estimates < fixing_threshold
    kept_families = (
        families.select_families(np.flatnonzero(~is_dropped)) if is_dropped.any() else families
    )
    bound = float(compute_max_per_variable(families, upper_estimates).min())
    return LagrangianBound(
        bound, kept_families, float(upper_estimates[is_dropped].max(initial=-np.inf))
    )


def _compute_family_bounds(
    families: Families, adjusted: Floats, weighted_rhs: float, direction: int
) -> Floats:
    """Bound the DAGs that use each family, rounding up if `direction` is +1 and down if -1."""
    best = compute_max_per_variable(families, adjusted)
    error = 4 * EPSILON * (np.abs(best).sum() + weighted_rhs + np.abs(adjusted))
    return (
        math.fsum([*best.tolist(), weighted_rhs])
        - best[families.child]
        + adjusted
        + direction * error
    )
