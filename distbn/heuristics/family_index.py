"""An index of the families, laid out for the scans of the insert move."""

from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, SmallInts
from distbn.compiled.kernel import inlined
from distbn.heuristics.arc_index import ArcIndex, build_arc_index
from distbn.model.families import Families

_INLINE_PARENT_COUNT = 4


class FamilyIndex(NamedTuple):
    """Families with two precomputed arrays that remove most branches from scans.

    `inline_parents[f]` holds the first parents of family f, padded with the variable count.
    `best_family[k]` is the best family that contains arc k.
    """

    families: Families
    arcs: ArcIndex
    inline_parents: SmallInts
    best_family: SmallInts


def build_family_index(families: Families) -> FamilyIndex:
    arcs = build_arc_index(families)
    sizes = np.diff(families.starts)
    inline_parents = np.full(
        (families.family_count, _INLINE_PARENT_COUNT), families.variable_count, np.int32
    )
    for column in range(_INLINE_PARENT_COUNT):
        rows = np.flatnonzero(sizes > column)
        inline_parents[rows, column] = families.parents[families.starts[rows] + column]
    return FamilyIndex(families, arcs, inline_parents, arcs.family_indices[arcs.starts[:-1]])


@inlined
def compute_last_parent_position(
    index: FamilyIndex, positions: Floats, family: int, limit: float
) -> float:
    """Return the maximum position of a parent of `family`; a result >= `limit` may be inexact.

    `positions` ends with a 0 for the padding, which is therefore the result for an empty parent
    set.
    """
    # Unsigned indices avoid numba's check for negative indices.
    row, inline_parents = np.uint64(family), index.inline_parents
    last_position = max(
        max(
            positions[np.uint32(inline_parents[row, 0])],
            positions[np.uint32(inline_parents[row, 1])],
        ),
        max(
            positions[np.uint32(inline_parents[row, 2])],
            positions[np.uint32(inline_parents[row, 3])],
        ),
    )
    if last_position < limit:
        families = index.families
        for k in range(families.starts[family] + _INLINE_PARENT_COUNT, families.starts[family + 1]):
            last_position = max(last_position, positions[families.parents[k]])
    return last_position
