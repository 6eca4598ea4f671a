"""Scored families as tasks return them: flat arrays, in any order."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from distbn.arrays import Bools, Floats, Ints, SmallInts, Words


class FamilyBatch(NamedTuple):
    """Family f has `sizes[f]` parents, stored in ascending order after those of family f - 1."""

    child: SmallInts
    scores: Floats
    sizes: Ints
    parents: SmallInts

    @property
    def family_count(self) -> int:
        return len(self.child)

    @property
    def peak_bytes(self) -> int:
        """The peak memory needed to sort these families into a `Families`."""
        return 5 * sum(array.nbytes for array in self)

    def select_families(self, is_selected: Bools) -> FamilyBatch:
        parents = self.parents[np.repeat(is_selected, self.sizes)]
        return FamilyBatch(
            self.child[is_selected], self.scores[is_selected], self.sizes[is_selected], parents
        )

    def exclude_families(self, excluded: FamilyBatch) -> FamilyBatch:
        """Return the families that are not in `excluded`, compared by 64-bit hashes."""
        return self.select_families(~np.isin(self._compute_hashes(), excluded._compute_hashes()))

    def _compute_hashes(self) -> Words:
        variable_count = max(self.child.max(initial=0), self.parents.max(initial=0)) + 1
        keys = np.random.PCG64(0).random_raw((variable_count, 2))
        hashes = keys[self.child, 0]
        np.add.at(hashes, np.repeat(np.arange(len(hashes)), self.sizes), keys[self.parents, 1])
        return hashes

    def list_parent_sets(self) -> list[tuple[int, ...]]:
        parents, ends = self.parents.tolist(), np.cumsum(self.sizes).tolist()
        return [tuple(parents[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


def build_batch_from_rows(child: SmallInts, scores: Floats, parents: SmallInts) -> FamilyBatch:
    sizes = np.full(len(child), parents.shape[1], np.int64)
    return FamilyBatch(child, scores, sizes, np.sort(parents, axis=1).ravel())


def build_batch(
    families: Sequence[tuple[int, Sequence[int]]], scores: Iterable[float]
) -> FamilyBatch:
    return FamilyBatch(
        np.array([child for child, _ in families], np.int32),
        np.fromiter(scores, np.float64),
        np.array([len(parents) for _, parents in families], np.int64),
        np.array([v for _, parents in families for v in sorted(parents)], np.int32),
    )


def concatenate_batches(batches: Iterable[FamilyBatch]) -> FamilyBatch:
    return FamilyBatch(*map(np.concatenate, zip(build_batch([], []), *batches, strict=True)))
