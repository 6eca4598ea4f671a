"""Standard and characteristic imsets, and the Möbius maps between them.

The definitions are those of Hemmecke, Lindner and Studený (2010). Only nonzero entries are kept.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from distbn.errors import InputError
from distbn.graphs.dag import Dag
from distbn.graphs.extension import extend_to_dag
from distbn.graphs.mixed import MixedGraph
from distbn.graphs.pattern import generate_ones_of_size
from distbn.graphs.variable_index import VariableIndex
from distbn.text import format_names

MAX_ENTRIES = 2_000_000

Members = tuple[int, ...]
Entries = Mapping[Members, int]


@dataclass(frozen=True, slots=True)
class Imset:
    """An integer for each set of variables: look one up as `imset["A", "B"]`.

    Invariant: the keys of `entries` are ascending indices into `variables`, and no value is 0.
    """

    variables: tuple[str, ...]
    entries: Entries
    _indices: VariableIndex = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_indices", VariableIndex(self.variables))

    def __hash__(self) -> int:
        return hash((self.variables, frozenset(self.entries.items())))

    def __getitem__(self, names: Collection[str]) -> int:
        return self.entries.get(self._indices.resolve_set(names), 0)

    def items(self) -> Iterator[tuple[tuple[str, ...], int]]:
        """Yield each nonzero entry's names and value, smaller sets first."""
        for members in sorted(self.entries, key=lambda members: (len(members), members)):
            yield tuple(self.variables[member] for member in members), self.entries[members]

    @classmethod
    def from_items(
        cls, variables: Sequence[str], items: Iterable[tuple[Collection[str], int]]
    ) -> Self:
        """Build any vector from `(names, value)` pairs. `check_imset` tests if a DAG has it."""
        indices = VariableIndex(variables)
        entries: dict[Members, int] = {}
        for names, value in items:
            members = indices.resolve_set(names)
            if members in entries:
                raise InputError(f"The set of {format_names(names)} is listed twice. Remove one.")
            entries[members] = value
        return cls(tuple(variables), _drop_zeros(entries))


class CharacteristicImset(Imset):
    """For a DAG: 1 on each set of two or more in which one member has all others as parents."""

    __slots__ = ()

    @classmethod
    def from_ones(cls, variables: Sequence[str], ones: Iterable[Collection[str]]) -> Self:
        return cls.from_items(variables, ((names, 1) for names in ones))

    @property
    def ones(self) -> list[tuple[str, ...]]:
        return [names for names, value in self.items() if value == 1]

    def to_standard(self) -> StandardImset:
        """Möbius inversion. On sets of fewer than two, the characteristic imset counts as 1."""
        small = dict.fromkeys([(), *((index,) for index in range(len(self.variables)))], 1)
        families = _sum_over_supersets({**self.entries, **small}, len(self.variables), -1)
        return StandardImset(self.variables, _subtract_from_full_set(families, len(self.variables)))


class StandardImset(Imset):
    """For a DAG: +1 for the full set and each parent set; -1 for the empty set and each family."""

    __slots__ = ()

    def compute_family_terms(self) -> Entries:
        """Return the full set's basis vector minus this one; for a DAG, only small sets remain."""
        return _subtract_from_full_set(self.entries, len(self.variables))

    def to_characteristic(self) -> CharacteristicImset:
        """One minus the upper portrait, on the sets of two or more."""
        sums = _sum_over_supersets(self.compute_family_terms(), len(self.variables), 1)
        return CharacteristicImset(self.variables, {s: v for s, v in sums.items() if len(s) > 1})


def characteristic_imset(graph: Dag | MixedGraph) -> CharacteristicImset:
    """The imset of a DAG or of a class. That of a chordal graph is 1 exactly on its cliques."""
    dag = graph if isinstance(graph, Dag) else extend_to_dag(graph)
    _validate_entry_count(sum(2 ** len(parents) - 1 for parents in dag.parents))
    return CharacteristicImset(dag.variables, dict.fromkeys(generate_ones(dag), 1))


def generate_ones(dag: Dag) -> Iterator[Members]:
    """Yield the sets on which the characteristic imset of `dag` is 1, smaller sets first."""
    for size in range(2, max(map(len, dag.parents), default=0) + 2):
        for members in generate_ones_of_size(dag, size):
            yield tuple(sorted(members))


def standard_imset(graph: Dag | MixedGraph) -> StandardImset:
    """The imset of a DAG or of a class. It has at most two entries per variable."""
    dag = graph if isinstance(graph, Dag) else extend_to_dag(graph)
    families = Counter[Members]({(): 1})
    for child, parents in enumerate(dag.parents):
        families[tuple(sorted((*parents, child)))] += 1
        families[parents] -= 1
    return StandardImset(dag.variables, _subtract_from_full_set(families, len(dag.variables)))


def _subtract_from_full_set(entries: Entries, variable_count: int) -> Entries:
    difference = Counter({tuple(range(variable_count)): 1})
    difference.subtract(entries)
    return _drop_zeros(difference)


def _sum_over_supersets(entries: Entries, variable_count: int, sign: int) -> Entries:
    """Return each set's sum over its supersets, with one factor `sign` per extra member.

    The pass for a variable adds the value of each set that contains it to the set without it.
    """
    sums = dict(entries)
    sets_by_member: list[list[Members]] = [[] for _ in range(variable_count)]
    for members in sums:
        for member in members:
            sets_by_member[member].append(members)
    # A maximal set contributes a term to each of its subsets, so this check fails early.
    _validate_entry_count(2 ** max(map(len, sums), default=0) - variable_count - 1)
    for variable, sets in enumerate(sets_by_member):
        for members in sets:
            if not (value := sums[members]):
                continue
            index = members.index(variable)
            rest = members[:index] + members[index + 1 :]
            if rest not in sums:
                sums[rest] = 0
                for member in members[index + 1 :]:
                    sets_by_member[member].append(rest)
            sums[rest] += sign * value
        _validate_entry_count(len(sums) - variable_count - 1)
    return _drop_zeros(sums)


def _drop_zeros(entries: Entries) -> Entries:
    return {members: value for members, value in entries.items() if value}


def _validate_entry_count(entry_count: int) -> None:
    if entry_count > MAX_ENTRIES:
        raise InputError(
            f"This needs more than {MAX_ENTRIES:,} imset entries, which is the limit: k parents "
            "give 2^k - 1 ones. Use the standard imset, whose size is linear."
        )
