"""Removes the families that the search for one optimal DAG does not need."""

import numpy as np

from distbn.arrays import Floats
from distbn.constraints.constraint_set import ConstraintSet
from distbn.constraints.family_filters import (
    prune_non_clique_families,
    prune_redundant_families,
)
from distbn.constraints.score_matrix import (
    build_score_matrix,
    compute_arc_gains,
    compute_score_tolerance,
)
from distbn.exact.forest import find_optimal_forest
from distbn.model.families import Families
from distbn.model.family_lookup import find_selection


def presolve_families(families: Families, constraints: ConstraintSet) -> Families:
    """`families` must be legal. If no search is needed, each variable is left with one."""
    if families.family_count == families.variable_count:
        return families
    if constraints.is_moral:
        return prune_non_clique_families(families, constraints)
    if not constraints.has_single_parents:
        return prune_redundant_families(families, constraints)
    score_matrix = build_score_matrix(families)
    if (forest := find_optimal_forest(score_matrix, constraints)) is not None:
        selection = find_selection(families, forest)
        assert selection is not None
        return families.select_families(selection)
    if (root := _find_symmetric_root(score_matrix, constraints)) is None:
        return families
    return families.select_families(
        np.flatnonzero((families.child != root) | (np.diff(families.starts) == 0))
    )


def _find_symmetric_root(score_matrix: Floats, constraints: ConstraintSet) -> int | None:
    """If arc gains are symmetric, any variable can be a root, so one of them is fixed as such."""
    if (
        constraints.ancestors
        or constraints.non_ancestors
        or not np.isfinite(score_matrix.diagonal()).all()
    ):
        return None
    gains = compute_arc_gains(score_matrix)
    if not constraints.is_connected:
        # An arc without gain may have been pruned in only one direction.
        is_removable = gains <= 0
        for first, second in constraints.adjacent:
            is_removable[first, second] = is_removable[second, first] = False
        gains[is_removable] = 0.0
    if not np.allclose(
        gains,
        gains.T,
        rtol=0,
        atol=compute_score_tolerance(score_matrix.diagonal(), len(score_matrix)),
    ):
        return None
    return int(gains.clip(0).sum(axis=0).argmax())
