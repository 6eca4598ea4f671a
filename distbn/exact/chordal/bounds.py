"""Tables over all subsets of the variables that bound the score of a partial chordal graph."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.compiled.kernel import kernel
from distbn.constraints.score_matrix import (
    build_score_matrix,
    compute_arc_gains,
    compute_score_tolerance,
)
from distbn.model.families import Families
from distbn.relaxation.subset_dp import remove_bit


class SubsetBounds(NamedTuple):
    """Score bounds indexed by bit masks of variables, and the families that are not pruned.

    `prefix_scores[U]` is the best score of a DAG on U. `suffix_scores[U]` is the best score of U
    with parents outside U allowed. If any clique can come first in an equivalent DAG,
    `clique_scores[C]` is the score of C as a clique; otherwise it is infinite wherever C may be a
    clique. The families of variable v are `offsets[v]:offsets[v + 1]` of `family_indices`, `masks`
    and `scores`, by descending score.
    """

    prefix_scores: Floats
    suffix_scores: Floats
    clique_scores: Floats
    offsets: Ints
    family_indices: Ints
    masks: Ints
    scores: Floats
    max_clique_size: int


def estimate_table_bytes(variable_count: int) -> int:
    return (4 * variable_count + 64) << variable_count


def build_subset_bounds(families: Families) -> Generator[None, None, SubsetBounds]:
    """Build the tables, yielding between steps so that the caller can suspend the work."""
    variable_count = families.variable_count
    masks = np.diff(
        np.append(0, np.cumsum(1 << families.parents.astype(np.int64)))[families.starts]
    )
    best_scores = np.full((variable_count, 1 << variable_count - 1), -np.inf)
    for v in range(variable_count):
        _fill_best_family_scores(v, masks, families.scores, families.offsets, best_scores)
        yield
    prefix_scores, suffix_scores = np.zeros((2, 1 << variable_count))
    _fill_best_dag_scores(best_scores, suffix_scores, True)
    yield
    clique_scores, is_symmetric = _compute_clique_scores(families, masks)
    kept_indices = np.arange(families.family_count)
    if is_symmetric:
        arc_gains = np.nan_to_num(compute_arc_gains(build_score_matrix(families)))
        root = int(arc_gains.clip(0).sum(axis=0).argmax())
        kept_indices = np.flatnonzero((families.child != root) | (masks == 0))
        best_scores[root] = clique_scores[1 << root]
    _fill_best_dag_scores(best_scores, prefix_scores, False)
    offsets = np.searchsorted(families.child[kept_indices], np.arange(variable_count + 1))
    max_clique_size = int(np.diff(families.starts).max()) + 1
    return SubsetBounds(
        prefix_scores,
        suffix_scores,
        clique_scores,
        offsets,
        kept_indices,
        masks[kept_indices],
        families.scores[kept_indices],
        max_clique_size,
    )


def prune_families(bounds: SubsetBounds, threshold: float) -> SubsetBounds:
    """Keep the families whose clique may be in a graph that scores above `threshold`."""
    variable_count = len(bounds.offsets) - 1
    cliques = bounds.masks | np.repeat(1 << np.arange(variable_count), np.diff(bounds.offsets))
    with np.errstate(invalid="ignore"):
        kept_indices = np.flatnonzero(
            bounds.clique_scores[cliques] + bounds.suffix_scores[::-1][cliques] > threshold
        )
    return bounds._replace(
        offsets=np.searchsorted(kept_indices, bounds.offsets),
        family_indices=bounds.family_indices[kept_indices],
        masks=bounds.masks[kept_indices],
        scores=bounds.scores[kept_indices],
    )


def _compute_clique_scores(families: Families, masks: Ints) -> tuple[Floats, bool]:
    """Return the clique scores, and whether all orders of each clique are scored, and equally."""
    sizes, cliques = np.diff(families.starts), masks | 1 << families.child.astype(np.int64)
    clique_scores = np.full(1 << families.variable_count, -np.inf)
    clique_scores[0] = 0.0
    for size in range(sizes.max() + 1):
        family_indices = np.flatnonzero(sizes == size)
        clique_scores[cliques[family_indices]] = (
            clique_scores[masks[family_indices]] + families.scores[family_indices]
        )
    is_complete = (np.bincount(cliques)[cliques] == sizes + 1).all()
    if (
        is_complete
        and np.isfinite(clique_scores[cliques]).all()
        and np.isfinite(clique_scores[masks]).all()
    ):
        differences = np.abs(clique_scores[masks] + families.scores - clique_scores[cliques])
        tolerance = compute_score_tolerance(families.scores[sizes == 0], families.variable_count)
        if (differences <= tolerance).all():
            return clique_scores, True
    clique_scores[cliques] = np.inf
    for bit in range(families.variable_count):
        halves = clique_scores.reshape(-1, 2, 1 << bit)
        np.maximum(halves[:, 0], halves[:, 1], out=halves[:, 0])
    return np.where(clique_scores == np.inf, np.inf, -np.inf), False


@kernel
def _fill_best_family_scores(
    variable: int, masks: Ints, scores: Floats, offsets: Ints, best_scores: Floats
) -> None:
    variable_scores = best_scores[variable]
    for family in range(offsets[variable], offsets[variable + 1]):
        variable_scores[remove_bit(masks[family], variable)] = scores[family]
    for bit in range(len(best_scores) - 1):
        for low in range(0, len(variable_scores), 2 << bit):
            for index in range(low, low + (1 << bit)):
                variable_scores[index + (1 << bit)] = max(
                    variable_scores[index + (1 << bit)], variable_scores[index]
                )


@kernel
def _fill_best_dag_scores(best_scores: Floats, totals: Floats, is_suffix: bool) -> None:
    for members in range(1, len(totals)):
        available = len(totals) - 1 - members if is_suffix else members
        total = -np.inf
        for v in range(len(best_scores)):
            if members >> v & 1:
                total = max(
                    total, totals[members ^ 1 << v] + best_scores[v, remove_bit(available, v)]
                )
        totals[members] = total
