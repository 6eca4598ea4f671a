"""Sets of family indices as packed bits, which is how they are stored and sent."""

import numpy as np
from numpy.typing import NDArray

from distbn.arrays import Ints

type FamilyBitset = NDArray[np.uint8]


def pack_indices(indices: Ints) -> FamilyBitset:
    mask = np.zeros(indices.max(initial=0) + 1, np.bool_)
    mask[indices] = True
    return np.packbits(mask)


def unpack_indices(bitset: FamilyBitset) -> Ints:
    """Return the indices in ascending order."""
    return np.flatnonzero(np.unpackbits(bitset).view(np.bool_))
