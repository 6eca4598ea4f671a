"""Subroutines for kernels that work on a subset of the variables, the *members*."""

import numpy as np

from distbn.arrays import Ints, SmallInts
from distbn.compiled.kernel import inlined, subroutine
from distbn.model.families import Families


@subroutine
def build_member_bits(families: Families, members: Ints) -> Ints:
    """Map each variable to the bit of its position in `members` (at most 64), or to 0."""
    bits = np.zeros(len(families.offsets) - 1, np.int64)
    for position in range(len(members)):
        bits[members[position]] = 1 << position
    return bits


@inlined
def compute_parent_mask(starts: Ints, parents: SmallInts, family: int, bits: Ints) -> int:
    mask = 0
    for slot in range(starts[family], starts[family + 1]):
        mask |= bits[parents[slot]]
    return mask


@subroutine
def count_families(families: Families, children: Ints) -> int:
    family_count = 0
    for child in children:
        family_count += families.offsets[child + 1] - families.offsets[child]
    return family_count
