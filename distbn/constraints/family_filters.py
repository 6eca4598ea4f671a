"""Removes the families that the constraints exclude or make redundant."""

import numpy as np

from distbn.arrays import Bools, Ints
from distbn.constraints.constraint_set import ConstraintSet, InfeasibleError
from distbn.model.families import Families
from distbn.model.family_lookup import compute_family_hashes
from distbn.model.parent_rules import ParentRules


def count_marked_parents(families: Families, arc_mask: Bools) -> Ints:
    """Count each family's parents for which `arc_mask[child, parent]` is true."""
    child = np.repeat(families.child, np.diff(families.starts))
    return np.diff(
        np.concatenate(([0], np.cumsum(arc_mask[child, families.parents])))[families.starts]
    )


def find_legal_families(families: Families, constraints: ConstraintSet | ParentRules) -> Ints:
    sizes, required = np.diff(families.starts), constraints.required.sum(axis=1)
    return np.flatnonzero(
        (count_marked_parents(families, constraints.allowed) == sizes)
        & (count_marked_parents(families, constraints.required) == required[families.child])
        & (sizes <= constraints.limits[families.child])
    )


def prune_non_clique_families(families: Families, constraints: ConstraintSet) -> Families:
    """Keep the families whose parents may be pairwise adjacent, as a chordal graph requires."""
    is_non_adjacent = ~(
        constraints.allowed
        | constraints.allowed.T
        | np.eye(constraints.variable_count, dtype=np.bool_)
    )
    if not is_non_adjacent.any():
        return families
    sizes = np.diff(families.starts)
    is_kept = np.ones(families.family_count, np.bool_)
    for second_index in range(1, sizes.max()):
        candidates = np.flatnonzero(sizes > second_index)
        starts = families.starts[candidates]
        for first_index in range(second_index):
            is_kept[candidates] &= ~is_non_adjacent[
                families.parents[starts + first_index], families.parents[starts + second_index]
            ]
    if np.bincount(families.child[is_kept], minlength=constraints.variable_count).min() == 0:
        raise InfeasibleError
    return families.select_families(np.flatnonzero(is_kept))


def prune_redundant_families(families: Families, constraints: ConstraintSet) -> Families:
    """Remove the families that have more redundant parents than there are required paths.

    A parent is redundant if removing it loses no score. Each path in `constraints.ancestors` uses
    at most one parent per variable, so one of those parents is on no path.
    """
    if not constraints.ancestors:
        return families
    salts, keys = compute_family_hashes(families)
    family_indices = np.repeat(np.arange(len(keys)), np.diff(families.starts))
    order = np.argsort(keys)
    subset_keys = keys[family_indices] ^ salts[1, families.parents]
    subset_indices = order.take(np.searchsorted(keys[order], subset_keys), mode="clip")
    is_required_edge = np.zeros_like(constraints.allowed)
    for source, target in constraints.adjacent:
        is_required_edge[source, target] = is_required_edge[target, source] = True
    is_redundant = (keys[subset_indices] == subset_keys) & (
        families.scores[subset_indices] >= families.scores[family_indices]
    )
    is_redundant &= ~is_required_edge[families.child[family_indices], families.parents]
    counts = np.bincount(family_indices[is_redundant], minlength=len(keys))
    return families.select_families(np.flatnonzero(counts <= len(constraints.ancestors)))
