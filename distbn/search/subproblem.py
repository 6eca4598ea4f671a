"""An open node: small enough to send, and complete enough to rebuild on any worker."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from distbn.arrays import Bools, Ints
from distbn.model.families import Families
from distbn.search.bitset import FamilyBitset, unpack_indices
from distbn.search.serialized_cuts import NO_CUTS, SerializedCuts


class Decision(NamedTuple):
    """A branching decision on the arc from `parent` to `child`."""

    parent: int
    child: int
    is_present: bool

    def compute_exclusion_mask(self, families: Families) -> Bools:
        first, last = families.offsets[self.child : self.child + 2]
        arc_indices = np.flatnonzero(
            families.parents[families.starts[first] : families.starts[last]] == self.parent
        )
        with_parent = (
            np.searchsorted(families.starts, arc_indices + families.starts[first], "right") - 1
        )
        is_excluded = np.zeros(families.family_count, np.bool_)
        is_excluded[first:last] = self.is_present
        is_excluded[with_parent] = not self.is_present
        return is_excluded


def encode_path(path: Iterable[Decision]) -> list[list[int | bool]]:
    """Return a path as checkpoints and certificates store it."""
    return [[decision.parent, decision.child, decision.is_present] for decision in path]


def decode_path(stored: Iterable[Any]) -> tuple[Decision, ...]:
    return tuple(
        Decision(parent=parent, child=child, is_present=is_present)
        for parent, child, is_present in stored
    )


@dataclass(frozen=True, slots=True, eq=False)
class Subproblem:
    """Invariant: no DAG that satisfies `path` and beats the incumbent scores above `bound`.

    Such DAGs use only the families in `active_bitset`; None stands for all. The other fields only
    save time: `cuts` and `basic_families` are the basis of the LP, which has taken `effort` and
    was last separated with local cuts on `support_size` variables.
    """

    path: tuple[Decision, ...]
    bound: float
    active_bitset: FamilyBitset | None = None
    cuts: SerializedCuts = NO_CUTS
    basic_families: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    effort: int = 0
    support_size: int = 0

    def create_child(self, decision: Decision) -> Subproblem:
        return replace(self, path=(*self.path, decision), effort=0)

    def get_active_families(self, family_count: int) -> Ints:
        if self.active_bitset is None:
            return np.arange(family_count)
        return unpack_indices(self.active_bitset)

    @property
    def size_in_bytes(self) -> int:
        bitset_bytes = 0 if self.active_bitset is None else self.active_bitset.nbytes
        return (
            500
            + bitset_bytes
            + self.basic_families.nbytes
            + self.cuts.size_in_bytes
            + 8 * len(self.path)
        )
