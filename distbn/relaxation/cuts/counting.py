"""Counting cuts: the inequalities derived from a graph class or from knowledge."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from distbn.arrays import Ints
from distbn.compiled.kernel import kernel
from distbn.model.cuts import SparseRow
from distbn.model.families import Families


class CountingTerm(NamedTuple):
    """Equals `weight` if `child` has `min_count` to `max_count` parents in `variables`, else 0."""

    child: int
    variables: tuple[int, ...]
    min_count: int
    max_count: int
    weight: int = 1


class CountingCut(NamedTuple):
    """`terms` sum to at most `rhs`. Valid only under the constraint that generated the cut."""

    terms: tuple[CountingTerm, ...]
    rhs: int
    type_code: int = 2

    @property
    def members(self) -> tuple[int, ...]:
        return tuple({term.child for term in self.terms})

    @property
    def has_integer_coefficients(self) -> bool:
        return True

    @property
    def multiplier_scale(self) -> None:
        return None

    @property
    def cluster_k(self) -> None:
        return None

    @property
    def entries(self) -> None:
        return None

    def compute_coefficients(self, families: Families) -> SparseRow:
        terms = sorted(self.terms)
        rows = [
            (child, len(variables), min_count, max_count, weight)
            for child, variables, min_count, max_count, weight in terms
        ]
        term_variables = [variable for term in terms for variable in term.variables]
        return _compute_term_coefficients(
            families, np.array(rows, np.int64).reshape(-1, 5), np.array(term_variables, np.int64)
        )

    def restrict_to_variables(self, new_indices: Mapping[int, int]) -> None:
        """Return None: a constraint on the complete DAG implies nothing about a component."""

    def to_json(self) -> dict[str, Any]:
        terms = [
            [term.child, term.variables, term.min_count, term.max_count, term.weight]
            for term in self.terms
        ]
        return {"terms": terms, "limit": self.rhs}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> CountingCut:
        terms = (
            CountingTerm(
                child=child,
                variables=tuple(variables),
                min_count=min_count,
                max_count=max_count,
                weight=weight,
            )
            for child, variables, min_count, max_count, weight in stored["terms"]
        )
        return cls(terms=tuple(terms), rhs=stored["limit"])

    def encode_for_certificate(self) -> bytes:
        values = [self.type_code, self.rhs]
        for term in self.terms:
            values += [term.child, term.min_count, term.max_count, term.weight]
            values += [len(term.variables), *sorted(term.variables)]
        return np.array(values, "<i4").tobytes()


@kernel
def _compute_term_coefficients(families: Families, terms: Ints, term_variables: Ints) -> SparseRow:
    """Sum the terms, which are sorted by child, for each family.

    A row of `terms` is a `CountingTerm` whose `variables` are replaced by their count.
    `term_variables` concatenates the variables of all terms.
    """
    offsets, _, _, starts, parents = families
    term_stamps = np.zeros(len(offsets) - 1, np.int64)
    family_indices, weights = np.empty(len(starts), np.int32), np.empty(len(starts), np.float32)
    entry_count = first = last = 0
    for term in range(len(terms)):
        child = terms[term, 0]
        size = terms[term, 1]
        min_count = terms[term, 2]
        max_count = terms[term, 3]
        for slot in range(last, last + size):
            term_stamps[term_variables[slot]] = term + 1
        last += size
        if term == 0 or child != terms[term - 1, 0]:
            first = entry_count
            for family in range(offsets[child], offsets[child + 1]):
                family_indices[entry_count], weights[entry_count] = family, 0
                entry_count += 1
        for index in range(first, entry_count):
            match_count = 0
            for slot in range(starts[family_indices[index]], starts[family_indices[index] + 1]):
                match_count += term_stamps[parents[slot]] == term + 1
            weights[index] += terms[term, 4] * (min_count <= match_count <= max_count)
    nonzero_count = 0
    for index in range(entry_count):
        family_indices[nonzero_count] = family_indices[index]
        weights[nonzero_count] = weights[index]
        nonzero_count += weights[index] > 0
    return family_indices[:nonzero_count].copy(), weights[:nonzero_count].copy()
