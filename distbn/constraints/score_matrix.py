"""The scores of the families with at most one parent, as a matrix.

Entry `[child, parent]` is that family's score, the diagonal holds the scores of the empty parent
sets, and -inf marks a missing family.
"""

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.model.families import Families


def find_matrix_families(families: Families) -> tuple[Ints, tuple[Ints, Ints]]:
    """Return the indices of the families with at most one parent, and their matrix indices."""
    sizes = np.diff(families.starts)
    family_indices = np.flatnonzero(sizes <= 1)
    child = families.child[family_indices].astype(np.int64)
    parent, single = child.copy(), sizes[family_indices] == 1
    parent[single] = families.parents[families.starts[family_indices[single]]]
    return family_indices, (child, parent)


def build_score_matrix(families: Families) -> Floats:
    family_indices, matrix_indices = find_matrix_families(families)
    matrix = np.full((families.variable_count,) * 2, -np.inf)
    matrix[matrix_indices] = families.scores[family_indices]
    return matrix


def compute_arc_gains(score_matrix: Floats) -> Floats:
    """Return the score that each arc adds to its child; not finite where a family is missing."""
    with np.errstate(invalid="ignore"):
        return score_matrix - score_matrix.diagonal()[:, None]


def compute_score_tolerance(scores: Floats, variable_count: int) -> float:
    """Return the difference up to which two scores are equal, within the solver's gap tolerance."""
    return 1e-7 / variable_count + 2e-14 * float(np.abs(scores[np.isfinite(scores)]).mean())


def find_asymmetric_pair(score_matrix: Floats) -> tuple[int, int] | None:
    """Find an edge whose two directions differ by more than the rounding of a score file."""
    gains, size = compute_arc_gains(score_matrix), np.abs(score_matrix.diagonal())
    with np.errstate(invalid="ignore"):
        excess = np.abs(gains - gains.T) - 1e-5 * (size[:, None] + size) - 1e-3
    asymmetric_pairs = np.argwhere(np.isfinite(excess) & (excess > 0))
    return (
        (int(asymmetric_pairs[0, 0]), int(asymmetric_pairs[0, 1]))
        if len(asymmetric_pairs)
        else None
    )
