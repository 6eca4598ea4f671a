"""Expresses a score as an affine function of the characteristic imset."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import combinations

from distbn.errors import InputError
from distbn.graphs.imsets import CharacteristicImset, StandardImset
from distbn.graphs.variable_index import VariableIndex
from distbn.text import format_names

LocalScore = Callable[[str, tuple[str, ...]], float]

MAX_SET_SIZE = 16


class DataVector:
    """A DAG's score is `constant` plus `vector[names]` summed over the ones of its imset.

    `local_score(child, parents)` may be any decomposable, score-equivalent score. Entries are
    computed lazily, and each family is scored at most once.
    """

    def __init__(self, variables: Sequence[str], local_score: LocalScore) -> None:
        self.variables = tuple(variables)
        self._indices = VariableIndex(variables)
        self._local_score = cache(local_score)

    @property
    def constant(self) -> float:
        """The score of the graph with no edges."""
        return math.fsum(self._local_score(name, ()) for name in self.variables)

    def __getitem__(self, names: Collection[str]) -> float:
        members = [self.variables[index] for index in self._indices.resolve_set(names)]
        if not 2 <= len(members) <= MAX_SET_SIZE:
            raise InputError(
                f"The data vector has no entry for {{{format_names(members)}}}. "
                f"Use a set of 2 to {MAX_SET_SIZE} variables."
            )
        # A score is score-equivalent if and only if every child gives the same entry.
        sums = [self._compute_terms(child, members) for child in members]
        entries = [math.fsum(terms) for terms in sums]
        if max(entries) - min(entries) > 1e-6 + 1e-10 * max(sum(map(abs, t)) for t in sums):
            raise InputError(
                f"The score differs between equivalent DAGs on {format_names(members)}, so it "
                "is not a function of the imset. Use a score-equivalent one, such as bic or bdeu."
            )
        return entries[0]

    def score(self, imset: CharacteristicImset | StandardImset) -> float:
        if isinstance(imset, StandardImset):
            imset = imset.to_characteristic()
        # Largest set first, so that a set above `MAX_SET_SIZE` is rejected before any scoring.
        items = reversed(list(imset.items()))
        return math.fsum([*(value * self[names] for names, value in items), self.constant])

    def _compute_terms(self, child: str, members: list[str]) -> list[float]:
        """Return the local scores of `child` within `members`, signed for Möbius inversion."""
        others = [name for name in members if name != child]
        terms = [
            (-1) ** (len(others) - size) * self._local_score(child, parents)
            for size in range(len(others) + 1)
            for parents in combinations(others, size)
        ]
        if not all(map(math.isfinite, terms)):
            raise InputError(
                f"A local score of {child!r} with parents among {format_names(others)} is not "
                "finite, so the score is not affine. Use a score that allows every family."
            )
        return terms
