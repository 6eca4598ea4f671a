"""Local cuts: arbitrary valid inequalities on a few variables."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from distbn.arrays import Ints, SmallInts
from distbn.compiled.kernel import kernel
from distbn.model.cuts import SparseRow
from distbn.model.families import Families
from distbn.relaxation.member_masks import build_member_bits, compute_parent_mask, count_families


class LocalCut(NamedTuple):
    """An inequality that holds for every DAG on the ascending `members`.

    An entry is three int32 values: a member's position, a bit mask of positions and a weight.
    A family's coefficient is the maximum weight of its child's entries whose mask is a subset of
    its parents. Entries are sorted by position, then by descending weight.
    """

    members: tuple[int, ...]
    packed_entries: bytes
    rhs: int
    type_code: int = 1

    @property
    def has_integer_coefficients(self) -> bool:
        return True

    @property
    def multiplier_scale(self) -> float:
        # Multipliers decrease as the integer coefficients increase.
        return self.rhs**0.5

    @property
    def cluster_k(self) -> None:
        return None

    @property
    def entries(self) -> SmallInts:
        return np.frombuffer(self.packed_entries, "<i4").reshape(-1, 3).copy()

    def compute_coefficients(self, families: Families) -> SparseRow:
        return _compute_entry_coefficients(families, np.array(self.members), self.entries)

    def restrict_to_variables(self, new_indices: Mapping[int, int]) -> LocalCut | None:
        members = tuple(new_indices[member] for member in self.members if member in new_indices)
        is_contained = len(members) == len(self.members)
        return LocalCut(members, self.packed_entries, self.rhs) if is_contained else None

    def to_json(self) -> dict[str, Any]:
        entries = self.entries.ravel().tolist()
        return {"members": self.members, "entries": entries, "limit": self.rhs}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> LocalCut:
        return cls(
            members=tuple(stored["members"]),
            packed_entries=np.array(stored["entries"], "<i4").tobytes(),
            rhs=stored["limit"],
        )

    def encode_for_certificate(self) -> bytes:
        header = np.array([self.type_code, self.rhs, len(self.members), *self.members], "<i4")
        return header.tobytes() + self.packed_entries


@kernel
def _compute_entry_coefficients(families: Families, members: Ints, entries: SmallInts) -> SparseRow:
    offsets, _, _, starts, parents = families
    bits = build_member_bits(families, members)
    family_indices = np.empty(count_families(families, members), np.int32)
    weights = np.empty(len(family_indices), np.float32)
    entry_count = 0
    last = 0
    for position in range(len(members)):
        first = last
        while last < len(entries) and entries[last, 0] == position:
            last += 1
        for family in range(offsets[members[position]], offsets[members[position] + 1]):
            mask = compute_parent_mask(starts, parents, family, bits)
            for entry in range(first, last if mask else first):
                if entries[entry, 1] & ~mask == 0:
                    family_indices[entry_count] = family
                    weights[entry_count] = entries[entry, 2]
                    entry_count += 1
                    break
    return family_indices[:entry_count], weights[:entry_count]
