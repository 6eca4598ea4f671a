"""Cuts that pass through the driver without being deserialized.

Unpickling a node's cuts, and pickling them for the next worker, would be most of the driver's work.
"""

import pickle
from collections.abc import Iterator

from distbn.model.cuts import Cut

# Cuts that were never serialized are mostly shared with other subproblems.
_BYTES_PER_SHARED_CUT = 40


class SerializedCuts:
    """Holds the cut objects until it is sent to another process, and their bytes afterwards."""

    __slots__ = ("_content", "_count")

    def __init__(self, cuts: tuple[Cut, ...]) -> None:
        self._content: tuple[Cut, ...] | bytes = cuts
        self._count = len(cuts)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Cut]:
        content = self._content
        return iter(pickle.loads(content) if isinstance(content, bytes) else content)

    def __getstate__(self) -> tuple[bytes, int]:
        content = self._content
        return content if isinstance(content, bytes) else pickle.dumps(content), self._count

    def __setstate__(self, state: tuple[bytes, int]) -> None:
        self._content, self._count = state

    @property
    def size_in_bytes(self) -> int:
        if isinstance(self._content, bytes):
            return len(self._content)
        # A cut with real coefficients holds half of a float64 matrix.
        sizes = (len(cut.members) for cut in self._content if not cut.has_integer_coefficients)
        return _BYTES_PER_SHARED_CUT * self._count + sum(4 * size * size for size in sizes)


NO_CUTS = SerializedCuts(())
