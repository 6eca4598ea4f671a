"""The cache of subset values and best scores that the workers of one process share.

Each set has an entry in one array of floats. The extensions of a set by one later variable are
contiguous and sorted by that variable, so the subsets of consecutive sets are consecutive too. Only
the extensions of visited sets are allocated.

Threads share the array without a lock. A field is 0 until it is assigned its only value, so two
threads that score the same set write equal values.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.compiled.atomic import fetch_and_add, set_if_zero
from distbn.compiled.kernel import kernel_without_refcounts, subroutine

# The fields of an entry. The entries of each group's empty set come first.
LINK = 0  # The offset of the set's first extension.
READY = 1  # 1 once `PENALTY_LIMIT` and `BEST` are filled in.
VALUE = 2  # The set's value plus `NONZERO_OFFSET`, if it was scored.
PENALTY_LIMIT = 3  # As parents, the set and its supersets are dominated from this penalty up.
BEST = 4  # For each member as the child, the best score over the subsets of the other members.

NONZERO_OFFSET = 1e-300
FULL = -1


def compute_entry_bytes(size: int) -> int:
    return 8 * (BEST + size)


class StoreBuffer(NamedTuple):
    """The first `used[0]` of the `fields` are allocated; untouched pages take no memory.

    `stored_jobs` holds the jobs whose sets have entries here.
    """

    fields: Floats
    used: Ints
    stored_jobs: set[Hashable]


class SubsetStore:
    """The entries of `group_count` groups, discarded when full. A pickle holds no entries."""

    def __init__(self, group_count: int, size_bytes: int) -> None:
        self._group_count, self._size_bytes = group_count, size_bytes
        self._buffer: StoreBuffer | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return SubsetStore, (self._group_count, self._size_bytes)

    @property
    def buffer(self) -> StoreBuffer:
        buffer = self._buffer
        if buffer is None:
            roots = BEST * self._group_count
            buffer = StoreBuffer(
                np.zeros(roots + self._size_bytes // 8), np.array([roots], np.int64), set()
            )
            buffer.fields[READY:roots:BEST], buffer.fields[PENALTY_LIMIT:roots:BEST] = 1, np.inf
            self._buffer = buffer
        return buffer

    def clear(self) -> None:
        self._buffer = None

    def replace_buffer(self, full_buffer: StoreBuffer, enlarge: bool) -> None:
        """Discard `full_buffer`, unless another thread has. `enlarge` doubles the capacity."""
        if self._buffer is full_buffer:
            self._size_bytes *= 1 + enlarge
            self.clear()


@subroutine
def _locate_extensions(
    store: Floats,
    used: Ints,
    root: int,
    variable_count: int,
    members: SmallInts,
    skipped_index: int,
) -> int:
    """Follow the links of `members`, except `skipped_index`, and allocate missing extensions.

    Return b such that the entry with v in place of the last member followed is at `b + v * width`,
    or `len(store)` if the store is full.
    """
    entry, previous, width, base = root, -1, BEST, 0
    for index in range(len(members)):
        if index != skipped_index:
            width += 1
            if store[entry + LINK] == 0:
                length = (variable_count - previous - 1) * width
                start = fetch_and_add(used, 0, length)
                if start + length > len(store):
                    return len(store)
                set_if_zero(store, entry + LINK, start)
            base = int(store[entry + LINK]) - (previous + 1) * width
            previous = members[index]
            entry = base + previous * width
    return base


@kernel_without_refcounts
def locate_entries(
    store: Floats,
    used: Ints,
    root: int,
    variable_count: int,
    sets: SmallInts,
    first_index: int,
    store_entries: bool,
    entries: Ints,
    missing: Ints,
) -> int:
    """Set `entries[m, j]` to the offset of set m without its j-th member.

    If `store_entries`, `entries[m, size]` is the offset of set m itself. Members before
    `first_index` are never omitted. Subsets that are not `READY` are written to `missing`, as `m *
    size + j`. Return their number, or `FULL`. The last row of `entries` is scratch space.
    """
    size, missing_count = sets.shape[1], 0
    last, bases = size - 1, entries[len(sets)]
    for m in range(len(sets)):
        prefix_length = 0
        while m and prefix_length < last and sets[m, prefix_length] == sets[m - 1, prefix_length]:
            prefix_length += 1
        if prefix_length < last or m == 0:
            for j in range(first_index, size + store_entries):
                members = sets[m, :last] if j == last else sets[m, :size]
                bases[j] = _locate_extensions(store, used, root, variable_count, members, j)
                if bases[j] == len(store):
                    return FULL
            if last:
                bases[last] += sets[m, last - 1] * (BEST + last)
        for j in range(first_index, size):
            entry = bases[j] if j == last else bases[j] + sets[m, last] * (BEST + last)
            entries[m, j] = entry
            if store[entry + READY] == 0:
                missing[missing_count] = m * size + j
                missing_count += 1
        if store_entries:
            entries[m, size] = bases[size] + sets[m, last] * (BEST + size)
    return missing_count
