"""Stable ids for families, whose indices in a sorted `Families` shift with every insertion."""

from typing import NamedTuple

import numpy as np

from distbn.arrays import Bools, Ints
from distbn.model.families import Families
from distbn.model.family_lookup import compute_family_hashes


class FamilyView(NamedTuple):
    """The families of a store at one `version`, sorted. The family at index i has id `ids[i]`."""

    families: Families
    ids: Ints
    version: int

    def find_indices(self, ids: Ints) -> Ints:
        """Convert ids, which must exist at this version, to indices of `families`."""
        indices = np.empty_like(self.ids)
        indices[self.ids] = np.arange(len(self.ids))
        return indices[ids]


class FamilyStore:
    """Append-only. An id never changes, and the initial families have their indices as ids."""

    def __init__(self, families: Families) -> None:
        self.view = FamilyView(families, np.arange(families.family_count), 0)

    def add_families(self, batch: Families) -> Ints:
        """Return the id of each family of `batch`. A known family keeps its id and its score.

        If any family is new, `view` is replaced by one with the next version.
        """
        known_count = self.view.families.family_count
        union = _concatenate_families(self.view.families, batch)
        originals = _find_originals(union)
        is_original = originals == np.arange(union.family_count)
        new_ids = known_count - 1 + np.cumsum(is_original[known_count:])
        ids = np.concatenate((self.view.ids, new_ids))[originals]
        if is_original[known_count:].any():
            kept = np.flatnonzero(is_original)
            sizes = np.diff(union.starts)[kept]
            kept = kept[np.lexsort((sizes, -union.scores[kept], union.child[kept]))]
            self.view = FamilyView(union.select_families(kept), ids[kept], self.view.version + 1)
        return ids[known_count:]


def _concatenate_families(first: Families, second: Families) -> Families:
    """The result is unsorted, so its `offsets` give only the variable count."""
    return Families(
        first.offsets,
        np.concatenate((first.child, second.child)),
        np.concatenate((first.scores, second.scores)),
        np.concatenate((first.starts, first.starts[-1] + second.starts[1:])),
        np.concatenate((first.parents, second.parents)),
    )


def _find_originals(families: Families) -> Ints:
    """Map each family to the first one with the same child and parents."""
    hashes = compute_family_hashes(families)[1]
    _, first_indices, groups = np.unique(hashes, return_index=True, return_inverse=True)
    originals = first_indices[groups]
    repeats = np.flatnonzero(originals != np.arange(len(hashes)))
    # A hash collision must not lose a family.
    collisions = repeats[~_compare_families(families, repeats, originals[repeats])]
    originals[collisions] = collisions
    return originals


def _compare_families(families: Families, left: Ints, right: Ints) -> Bools:
    sizes = np.diff(families.starts)
    is_equal = (families.child[left] == families.child[right]) & (sizes[left] == sizes[right])
    for position in range(sizes[left].max(initial=0)):
        pairs = np.flatnonzero(is_equal & (sizes[left] > position))
        left_parents = families.parents[families.starts[left[pairs]] + position]
        is_equal[pairs] = left_parents == families.parents[families.starts[right[pairs]] + position]
    return is_equal
