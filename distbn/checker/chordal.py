"""An upper bound on the DAGs without v-structures, which represent the chordal graphs."""

import math

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.checker.chordal_blocks import BlockBounds, BlockTable, build_blocks
from distbn.checker.errors import require_condition
from distbn.checker.family_operations import compute_max_per_variable, compute_parent_masks
from distbn.checker.lagrangian import sum_rounding_up
from distbn.checker.subset_dp import (
    check_memory_limit,
    compute_prefix_scores,
    compute_suffix_scores,
)
from distbn.model.families import Families

_BYTES_PER_BLOCK = 12
# Absolute and relative error up to which score-equivalent values replace the scores.
_ABSOLUTE_TOLERANCE = 4e-7
_RELATIVE_TOLERANCE = 2e-12


def compute_chordal_bound(families: Families, threshold: float, memory_limit: int) -> float:
    """Return a valid bound: approximately the maximum of `threshold` and the chordal optimum."""
    variable_count = families.variable_count
    magnitude = np.abs(compute_max_per_variable(families, families.scores)).sum() + abs(threshold)
    require_condition(math.isfinite(magnitude), "A bound overflows.")
    require_condition(
        variable_count <= 24, f"A 'chordal' step has {variable_count} variables; the maximum is 24."
    )
    # The clique scores and the suffix scores stay allocated during the dynamic program.
    check_memory_limit(variable_count, memory_limit, 2 << variable_count)
    # Scores are rounded up to multiples of `unit`, so sums are exact in any DAG above `threshold`.
    unit = 2.0 ** (math.ceil(math.log2(magnitude + 1)) - 49)
    scores = np.ceil(families.scores.clip(-(2.0**200) * unit) / unit)
    threshold = math.ceil(threshold / unit)
    child = families.child.astype(np.int64)
    masks = compute_parent_masks(families, np.arange(variable_count))
    cliques = masks | 1 << child
    clique_scores, equivalent_scores = _compute_clique_scores(
        variable_count, cliques, masks, scores
    )
    substitution_error = _compute_substitution_error(families, scores, equivalent_scores, threshold)
    tolerance = _ABSOLUTE_TOLERANCE + _RELATIVE_TOLERANCE * abs(threshold * unit)
    is_equivalent = substitution_error * unit <= tolerance
    if equivalent_scores is not None and is_equivalent:
        scores = equivalent_scores
    else:
        clique_scores, substitution_error = np.where(clique_scores > -np.inf, np.inf, -np.inf), 0.0
    suffix = compute_suffix_scores(variable_count, child, masks, scores)
    # An equivalent DAG can begin with any clique, and with any one variable.
    with np.errstate(invalid="ignore"):
        is_relevant = clique_scores[cliques] + suffix[::-1][cliques] > threshold
    if is_equivalent:
        is_relevant &= (child != _select_root(families, scores)) | (masks == 0)
    order = np.lexsort((-scores[is_relevant], child[is_relevant]))
    kept_indices = np.flatnonzero(is_relevant)[order]
    child, masks, scores = child[kept_indices], masks[kept_indices], scores[kept_indices]
    prefix = compute_prefix_scores(variable_count, child, masks, scores)
    capacity = min(memory_limit // 2 // _BYTES_PER_BLOCK, 2**31 - 1)
    starts, best_scores = np.zeros(len(prefix) + 1, np.int32), np.full(len(prefix), -np.inf)
    blocks = BlockTable(starts, best_scores, np.zeros(capacity, np.int32), np.zeros(capacity))
    offsets = np.searchsorted(child, np.arange(variable_count + 1))
    bounds = BlockBounds(prefix, suffix, clique_scores, float(threshold))
    if not build_blocks(offsets, masks, scores, bounds, blocks):
        raise MemoryError
    return sum_rounding_up([max(best_scores[-1], threshold) * unit, substitution_error * unit])


def _compute_clique_scores(
    variable_count: int, cliques: Ints, masks: Ints, scores: Floats
) -> tuple[Floats, Floats | None]:
    """Score each clique in one variable order; a set that cannot be a clique scores -inf.

    If the families include every order of every clique, also return the score-equivalent family
    scores: the clique score of the family minus that of its parents.
    """
    clique_scores, sizes = np.full(1 << variable_count, -np.inf), np.bitwise_count(cliques)
    clique_scores[0] = 0.0
    for size in range(1, sizes.max() + 1):
        has_size = sizes == size
        clique_scores[cliques[has_size]] = clique_scores[masks[has_size]] + scores[has_size]
    family_keys = np.unique(cliques << 32 | masks)
    has_all_orders = (np.bincount(family_keys >> 32)[cliques] == sizes).all()
    if has_all_orders and np.isfinite(clique_scores[masks]).all():
        return clique_scores, clique_scores[cliques] - clique_scores[masks]
    clique_scores[cliques] = 0.0
    for bit in range(variable_count):
        without, within = clique_scores.reshape(-1, 2, 1 << bit).swapaxes(0, 1)
        np.maximum(without, within, out=without)
    return clique_scores, None


def _compute_substitution_error(
    families: Families, scores: Floats, equivalent_scores: Floats | None, threshold: float
) -> float:
    """Bound the score that a DAG above `threshold` loses if `equivalent_scores` are used."""
    if (
        equivalent_scores is None
        or np.abs(compute_max_per_variable(families, equivalent_scores)).sum() > 2**50
    ):
        return math.inf
    best = compute_max_per_variable(families, scores)
    is_relevant = best.sum() - best[families.child] + scores > threshold
    return float(
        compute_max_per_variable(families, np.abs(scores - equivalent_scores) * is_relevant).sum()
    )


def _select_root(families: Families, scores: Floats) -> int:
    """Return the variable with the largest total score gain as a single parent."""
    sizes = np.diff(families.starts)
    empty_scores, single = np.zeros(families.variable_count), np.flatnonzero(sizes == 1)
    empty_scores[families.child[sizes == 0]] = scores[sizes == 0]
    gains = (scores[single] - empty_scores[families.child[single]]).clip(0)
    return int(np.bincount(families.parents[families.starts[single]], gains, minlength=1).argmax())
