"""The cut types. Constructing any but a counting row checks that every DAG satisfies it.

A cut assigns each family a non-negative coefficient, and a DAG's coefficients sum to at
most `rhs`. `add_penalties` adds `multiplier` times each family's coefficient to `penalties`.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.checker.errors import require_condition
from distbn.checker.log_determinant import LogDeterminantCut
from distbn.checker.subset_dp import check_memory_limit, compute_suffix_scores
from distbn.compiled.kernel import kernel
from distbn.model.families import Families


def decode_variable_set(variables: list[int]) -> Ints:
    require_condition(
        all(type(b) is int and a < b for a, b in pairwise([-1, *variables])),
        "A set of variables is not in ascending order.",
    )
    return np.array(variables, np.int64)


class Cluster:
    """The first k members in a DAG's order have fewer than k parents among the members."""

    def __init__(self, words: Ints) -> None:
        self.k, *members = words.tolist()
        require_condition(
            1 <= self.k <= len(members), f"A cluster of {len(members)} variables has k = {self.k}."
        )
        self.members = decode_variable_set(members)
        self.rhs = len(members) - self.k
        self.max_variable = members[-1]

    def add_penalties(self, families: Families, multiplier: float, penalties: Floats) -> None:
        _add_count_penalties(
            families, self.members, self.members, self.k, len(self.members), multiplier, penalties
        )


class LocalCut:
    """A family's coefficient is the largest weight of its child's entries whose mask it covers."""

    def __init__(self, words: Ints, memory_limit: int) -> None:
        self.rhs, size = words[:2].tolist()
        self.members = decode_variable_set(words[2 : 2 + size].tolist())
        require_condition(len(self.members) == size, "A local cut is truncated.")
        self.max_variable = int(self.members[-1])
        entries = words[2 + size :].reshape(-1, 3)
        children, masks, weights = entries.T
        require_condition(
            ((children >= 0) & (children < size) & (masks >> size == 0) & (weights >= 0)).all()
            and not (masks >> children & 1).any(),
            "A local cut has an entry that is out of range.",
        )
        # Each member also has an entry with weight 0 and an empty mask.
        default_entries = np.arange(size)[:, None] * np.array([1, 0, 0])
        entries = np.concatenate((entries, default_entries))
        self._entries = entries[np.lexsort((-entries[:, 2], entries[:, 0]))]
        check_memory_limit(size, memory_limit)
        max_activity = self.compute_max_activities()[-1]
        require_condition(
            max_activity <= self.rhs,
            f"A local cut is not valid: its right-hand side is {self.rhs}, "
            f"but a DAG has the activity {max_activity:.0f}.",
        )

    def compute_max_activities(self) -> Floats:
        """Return the maximum activity of each subset of `members` as a suffix of the order."""
        children, masks, weights = self._entries.T.copy()
        return compute_suffix_scores(len(self.members), children, masks, weights.astype(np.float64))

    def add_penalties(self, families: Families, multiplier: float, penalties: Floats) -> None:
        _add_entry_penalties(families, self.members, self._entries, multiplier, penalties)


class Term(NamedTuple):
    """Adds `weight` if `child` has from `min_count` to `max_count` parents in `variables`."""

    child: int
    variables: tuple[int, ...]
    min_count: int
    max_count: int
    weight: int


class CountingRow:
    """A sum of terms. Its validity depends on the constraints, so `check_row` verifies it."""

    def __init__(self, words: Ints) -> None:
        self.rhs, *rest = words.tolist()
        self.terms: list[Term] = []
        start = 0
        while start < len(rest):
            child, min_count, max_count, weight, size = rest[start : start + 5]
            variables = rest[start + 5 : start + 5 + size]
            require_condition(
                min(child, weight) >= 0 and len(variables) == size,
                "A counting row has a malformed term.",
            )
            decode_variable_set(variables)
            self.terms.append(Term(child, tuple(variables), min_count, max_count, weight))
            start += 5 + size
        self.max_variable = max(max((term.child, *term.variables)) for term in self.terms)

    def add_penalties(self, families: Families, multiplier: float, penalties: Floats) -> None:
        for child, variables, min_count, max_count, weight in self.terms:
            children, counted = np.array([child]), np.array(variables, np.int64)
            _add_count_penalties(
                families, children, counted, min_count, max_count, multiplier * weight, penalties
            )


def _decode_log_determinant_cut(words: Ints) -> LogDeterminantCut:
    end = 1 + int(words[0])
    return LogDeterminantCut(decode_variable_set(words[1:end].tolist()), words[end:])


type Cut = Cluster | LocalCut | CountingRow | LogDeterminantCut

# By type tag, the first word of a cut. Each takes the other words and the memory limit in bytes.
_CUT_DECODERS: dict[int, Callable[[Ints, int], Cut]] = {
    0: lambda words, _: Cluster(words),
    1: LocalCut,
    2: lambda words, _: CountingRow(words),
    3: lambda words, _: _decode_log_determinant_cut(words),
}


def decode_cut(words: Ints, memory_limit: int) -> Cut:
    require_condition(
        -(2**31) <= words.min() <= words.max() < 2**31, "A cut has a value outside the int32 range."
    )
    type_tag = int(words[0])
    require_condition(
        type_tag in _CUT_DECODERS,
        f"A cut has the unknown type {type_tag}. "
        "If a newer version of distbn wrote the certificate, verify it with that version.",
    )
    cut = _CUT_DECODERS[type_tag](words[1:], memory_limit)
    require_condition(cut.rhs >= 0, f"A cut has the negative right-hand side {cut.rhs}.")
    return cut


@kernel
def _add_count_penalties(
    families: Families,
    children: Ints,
    variables: Ints,
    min_count: int,
    max_count: int,
    multiplier: float,
    penalties: Floats,
) -> None:
    offsets, _, _, starts, parents = families
    counted = np.zeros(len(offsets), np.int64)
    for variable in variables:
        counted[variable] = 1
    for child in children:
        for family in range(offsets[child], offsets[child + 1]):
            count = 0
            for slot in range(starts[family], starts[family + 1]):
                count += counted[parents[slot]]
            if min_count <= count <= max_count:
                penalties[family] += multiplier


@kernel
def _add_entry_penalties(
    families: Families, members: Ints, entries: Ints, multiplier: float, penalties: Floats
) -> None:
    """`entries` is sorted by member, then by descending weight; each member has an empty mask."""
    offsets, _, _, starts, parents = families
    bits = np.zeros(len(offsets), np.int64)
    for position in range(len(members)):
        bits[members[position]] = 1 << position
    first = 0
    for position in range(len(members)):
        while entries[first, 0] < position:
            first += 1
        for family in range(offsets[members[position]], offsets[members[position] + 1]):
            mask, entry = 0, first
            for slot in range(starts[family], starts[family + 1]):
                mask |= bits[parents[slot]]
            while entries[entry, 1] & ~mask:
                entry += 1
            penalties[family] += multiplier * entries[entry, 2]
