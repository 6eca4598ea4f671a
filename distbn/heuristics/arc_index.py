"""An index from each variable to the families that have it as a parent."""

from typing import NamedTuple

import numpy as np

from distbn.arrays import Ints, SmallInts
from distbn.compiled.kernel import kernel
from distbn.model.families import Families


class ArcIndex(NamedTuple):
    """The arcs that occur in at least one family.

    The arcs `offsets[v]:offsets[v + 1]` leave variable v. Arc k enters `child[k]` and occurs in
    `family_indices[starts[k]:starts[k + 1]]`, which are sorted by descending score.
    """

    offsets: Ints
    child: Ints
    starts: Ints
    family_indices: SmallInts


def build_arc_index(families: Families) -> ArcIndex:
    use_counts = np.bincount(families.parents, minlength=families.variable_count)
    parent_starts = np.cumsum(use_counts) - use_counts
    family_indices = np.empty(len(families.parents), np.int32)
    is_arc_start = np.zeros(len(family_indices) + 1, np.bool_)
    _group_by_parent(families, parent_starts.copy(), family_indices)
    children = families.child[family_indices]
    is_arc_start[1:-1] = children[1:] != children[:-1]
    is_arc_start[parent_starts] = is_arc_start[-1] = True
    starts = np.flatnonzero(is_arc_start)
    offsets = np.searchsorted(starts, np.append(parent_starts, len(family_indices)))
    return ArcIndex(offsets, children[starts[:-1]].astype(np.int64), starts, family_indices)


@kernel
def _group_by_parent(families: Families, cursors: Ints, family_indices: SmallInts) -> None:
    for family in range(len(families.scores)):
        for k in range(families.starts[family], families.starts[family + 1]):
            family_indices[cursors[families.parents[k]]] = family
            cursors[families.parents[k]] += 1
