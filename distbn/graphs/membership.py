"""Decides whether a vector is the imset of a DAG, and recovers the graph from it.

The pairs and triples determine the only equivalence class that can have the vector, so it suffices
to build one DAG of that class and compare (Hemmecke, Lindner and Studený, 2010, section 3).
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from distbn.errors import InputError
from distbn.graphs.dag import Dag
from distbn.graphs.essential import EssentialGraph, essential_graph
from distbn.graphs.extension import extend_to_dag
from distbn.graphs.imsets import (
    MAX_ENTRIES,
    Entries,
    Imset,
    Members,
    StandardImset,
    generate_ones,
    standard_imset,
)
from distbn.graphs.mixed import MixedGraph
from distbn.graphs.pattern import build_pattern
from distbn.text import format_names


@dataclass(frozen=True, slots=True)
class Membership:
    """True, with a `witness` DAG that has the imset, or false, with the `reason`."""

    witness: Dag | None
    reason: str | None = None

    def __bool__(self) -> bool:
        return self.witness is not None


def check_imset(imset: Imset) -> Membership:
    """Test a characteristic or a standard imset."""
    reason = _find_value_error(imset)
    if reason:
        return Membership(None, reason)
    small_entries = _compute_pairs_and_triples(imset)
    if reason := _find_triple_error(imset, small_entries):
        return Membership(None, reason)
    try:
        dag = extend_to_dag(_build_pattern_graph(imset, small_entries))
    except InputError as error:
        cause, _, _remedy = str(error).rpartition(". ")
        return Membership(None, f"The pairs and triples give an impossible pattern. {cause}.")
    reason = _find_difference(imset, dag)
    return Membership(None if reason else dag, reason)


def imset_dag(imset: Imset) -> Dag:
    """Return a DAG that has this imset, or raise InputError if there is none."""
    membership = check_imset(imset)
    if membership.witness is None:
        raise InputError(f"No DAG has this imset. {membership.reason} Correct the entries.")
    return membership.witness


def imset_pattern(imset: Imset) -> MixedGraph:
    """Return the skeleton, with only the arcs of v-structures directed."""
    imset_dag(imset)
    return _build_pattern_graph(imset, _compute_pairs_and_triples(imset))


def imset_essential_graph(imset: Imset) -> EssentialGraph:
    return essential_graph(imset_dag(imset))


def is_chordal(imset: Imset) -> bool:
    """Whether the imset's class is that of an undirected, and so chordal, graph."""
    return not imset_pattern(imset).directed


def _find_value_error(imset: Imset) -> str | None:
    if isinstance(imset, StandardImset):
        sums = Counter[int]()
        for members, value in imset.entries.items():
            sums.update(dict.fromkeys(members, value))
        for member, total in sums.items():
            if total:
                return (
                    f"The entries that contain {imset.variables[member]!r} sum to {total}, not 0."
                )
        total = sum(imset.entries.values())
        return f"The entries sum to {total}, not 0." if total else None
    for members, value in imset.entries.items():
        if len(members) < 2:
            return f"The set {_format_set(imset, members)} has fewer than two members."
        if value != 1:
            return f"The entry for {_format_set(imset, members)} is {value}, not 0 or 1."
    return None


def _compute_pairs_and_triples(imset: Imset) -> Entries:
    """Return the nonzero entries of the characteristic imset on sets of size 2 and 3."""
    if not isinstance(imset, StandardImset):
        return {members: 1 for members in imset.entries if len(members) <= 3}
    terms, sums = imset.compute_family_terms(), Counter[Members]()
    if sum(math.comb(len(members), 3) for members in terms) > MAX_ENTRIES:
        raise InputError(
            f"This imset involves more than {MAX_ENTRIES:,} triples of variables, which is the "
            "limit. Give the graph in another format."
        )
    for members, value in terms.items():
        for subset in (*combinations(members, 2), *combinations(members, 3)):
            sums[subset] += value
    return {members: value for members, value in sums.items() if value}


def _find_triple_error(imset: Imset, small_entries: Entries) -> str | None:
    for members in small_entries:
        if (
            len(members) == 3
            and sum(pair in small_entries for pair in combinations(members, 2)) < 2
        ):
            triple = _format_set(imset, members)
            return f"The triple {triple} is 1, but fewer than two of its pairs are."
    return None


def _build_pattern_graph(imset: Imset, small_entries: Entries) -> MixedGraph:
    pairs = (members for members in small_entries if len(members) == 2)
    triples = (members for members in small_entries if len(members) == 3)
    pattern = build_pattern(imset.variables, pairs, triples)
    return MixedGraph(
        imset.variables, pattern.list_directed_edges(), pattern.list_undirected_edges()
    )


def _find_difference(imset: Imset, dag: Dag) -> str | None:
    """Describe the first entry on which `imset` and the imset of `dag` differ, or return None."""
    expected: Iterable[tuple[Members, int]] = (
        standard_imset(dag).entries.items()
        if isinstance(imset, StandardImset)
        # A generator, since a sparse vector can imply a DAG with exponentially many ones.
        else ((members, 1) for members in generate_ones(dag))
    )
    unmatched = dict(imset.entries)
    for members, value in expected:
        if unmatched.pop(members, 0) != value:
            return _format_mismatch(imset, members, value)
    return _format_mismatch(imset, min(unmatched, key=len), 0) if unmatched else None


def _format_mismatch(imset: Imset, members: Members, value: int) -> str:
    return (
        f"The entry for {_format_set(imset, members)} is {imset.entries.get(members, 0)}, but the "
        f"other pairs and triples make it {value}."
    )


def _format_set(imset: Imset, members: Members) -> str:
    return "{" + format_names([imset.variables[member] for member in members]) + "}"
