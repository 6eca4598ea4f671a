"""Finding families by their child and parents."""

import numpy as np

from distbn.arrays import Ints
from distbn.model.families import Families, ParentSets


def find_family(families: Families, child: int, parents: tuple[int, ...]) -> int | None:
    indices = np.arange(families.offsets[child], families.offsets[child + 1])
    indices = indices[families.starts[indices + 1] - families.starts[indices] == len(parents)]
    members = families.parents[families.starts[indices][:, None] + np.arange(len(parents))]
    matches = indices[(members == parents).all(axis=1)]
    return int(matches[0]) if len(matches) else None


def find_selection(families: Families, parent_sets: ParentSets) -> Ints | None:
    """Return the index of each family of a DAG, or None if `families` lacks one of them."""
    selection = [find_family(families, child, parents) for child, parents in enumerate(parent_sets)]
    return None if None in selection else np.array(selection, np.int64)


def compute_family_hashes(families: Families) -> tuple[Ints, Ints]:
    """Return salts, and each family's hash, the XOR of `salts[0, child]`, `salts[1, parents]`."""
    salts = np.random.default_rng(0).integers(2**62, size=(2, families.variable_count))
    prefixes = np.append(0, np.bitwise_xor.accumulate(salts[1, families.parents]))[families.starts]
    return salts, prefixes[1:] ^ prefixes[:-1] ^ salts[0, families.child]
