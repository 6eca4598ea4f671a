"""The candidate parent sets that a solver selects from, as flat arrays."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts

ParentSets = tuple[tuple[int, ...], ...]


class Families(NamedTuple):
    """Scored families, a family being a child and its parents. Kernels take it directly.

    Variable v has the families `offsets[v]:offsets[v + 1]`, best score first and, among equal
    scores, fewest parents first. Family f has the ascending `parents[starts[f]:starts[f + 1]]`.
    A DAG is a *selection*: an int64 array of one family per variable.
    """

    offsets: Ints
    child: SmallInts
    scores: Floats
    starts: Ints
    parents: SmallInts

    @property
    def variable_count(self) -> int:
        return len(self.offsets) - 1

    @property
    def family_count(self) -> int:
        return len(self.scores)

    def get_parents(self, family: int) -> tuple[int, ...]:
        return tuple(self.parents[self.starts[family] : self.starts[family + 1]].tolist())

    def get_parent_sets(self, selection: Iterable[int]) -> ParentSets:
        return tuple(self.get_parents(family) for family in selection)

    def select_families(self, indices: Ints) -> Families:
        """Return the families at `indices`, which must list them in sorted order."""
        starts, parents = _gather_parents(self.starts, self.parents, indices)
        child = self.child[indices]
        offsets = np.searchsorted(child, np.arange(len(self.offsets)))
        return Families(offsets, child, self.scores[indices], starts, parents)


def build_families(
    variable_count: int, child: SmallInts, scores: Floats, sizes: Ints, parents: SmallInts
) -> Families:
    """Sort families given in any order; `parents` concatenates their ascending parent lists."""
    unsorted = Families(
        np.zeros(variable_count + 1, np.int64),
        np.asarray(child, np.int32),
        np.asarray(scores, np.float64),
        _compute_starts(sizes),
        np.asarray(parents, np.int32),
    )
    return unsorted.select_families(np.lexsort((sizes, -unsorted.scores, child)))


def build_families_from_mappings(
    local_scores: Sequence[Mapping[tuple[int, ...], float]],
) -> Families:
    """Build `Families` from one mapping of parent sets to scores per variable."""
    parent_sets = [sorted(parents) for scores in local_scores for parents in scores]
    return build_families(
        len(local_scores),
        np.repeat(np.arange(len(local_scores), dtype=np.int32), [len(s) for s in local_scores]),
        np.array([score for scores in local_scores for score in scores.values()], np.float64),
        np.array([len(parents) for parents in parent_sets], np.int64),
        np.array([parent for parents in parent_sets for parent in parents], np.int32),
    )


def _compute_starts(sizes: Ints) -> Ints:
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def _gather_parents(starts: Ints, parents: SmallInts, indices: Ints) -> tuple[Ints, SmallInts]:
    sizes = starts[indices + 1] - starts[indices]
    new_starts = _compute_starts(sizes)
    shifts = np.repeat(starts[indices] - new_starts[:-1], sizes)
    return new_starts, parents[shifts + np.arange(new_starts[-1])]
