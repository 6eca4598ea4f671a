"""Cluster and k-cluster constraints."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from distbn.arrays import Ints, SmallInts
from distbn.compiled.kernel import kernel
from distbn.model.cuts import SparseRow
from distbn.model.families import Families
from distbn.relaxation.member_masks import count_families


class ClusterCut(NamedTuple):
    """In a DAG, at least k of the ascending `members` have fewer than k parents among them.

    k = 1 is the cluster constraint of Jaakkola et al. (2010); k > 1 is due to Cussens (2011).
    """

    members: tuple[int, ...]
    k: int = 1
    type_code: int = 0

    @property
    def rhs(self) -> int:
        return len(self.members) - self.k

    @property
    def has_integer_coefficients(self) -> bool:
        return True

    @property
    def multiplier_scale(self) -> float:
        return 1.0

    @property
    def cluster_k(self) -> int:
        return self.k

    @property
    def entries(self) -> None:
        return None

    def compute_coefficients(self, families: Families) -> SparseRow:
        family_indices = _list_families_inside(families, np.array(self.members), self.k)
        return family_indices, np.ones(len(family_indices), np.float32)

    def restrict_to_variables(self, new_indices: Mapping[int, int]) -> ClusterCut | None:
        # The constraint holds for any set of variables, so also for a subset of `members`.
        members = tuple(new_indices[member] for member in self.members if member in new_indices)
        is_useful = len(members) == len(self.members) or len(members) > self.k
        return ClusterCut(members, self.k) if is_useful else None

    def to_json(self) -> dict[str, Any]:
        return {"members": self.members, "k": self.k}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> ClusterCut:
        return cls(members=tuple(stored["members"]), k=stored["k"])

    def encode_for_certificate(self) -> bytes:
        return np.array([self.type_code, self.k, *self.members], "<i4").tobytes()


@kernel
def _list_families_inside(families: Families, members: Ints, k: int) -> SmallInts:
    """List the families of `members` that have at least `k` parents in `members`."""
    offsets, _, _, starts, parents = families
    is_member = np.zeros(len(offsets) - 1, np.int64)
    for variable in members:
        is_member[variable] = 1
    family_indices = np.empty(count_families(families, members), np.int32)
    entry_count = 0
    for child in members:
        for family in range(offsets[child], offsets[child + 1]):
            match_count = 0
            for slot in range(starts[family], starts[family + 1]):
                match_count += is_member[parents[slot]]
            family_indices[entry_count] = family
            entry_count += match_count >= k
    return family_indices[:entry_count]
