"""The forms of counting row that a graph class or knowledge implies, each with its proof."""

from collections.abc import Callable
from itertools import groupby

from distbn.checker.cuts import CountingRow, Term
from distbn.checker.errors import require_condition
from distbn.checker.rules import GraphRules


def check_row(row: CountingRow, rules: GraphRules) -> None:
    require_condition(
        all(term.weight == 1 for term in row.terms)
        and any(predicate(row, rules) for predicate in _ROW_PREDICATES),
        "A counting row is not valid: neither the graph class nor the knowledge implies it.",
    )


def _is_absence_term(term: Term) -> bool:
    return term.max_count == 0


def _is_adjacency_row(row: CountingRow, rules: GraphRules) -> bool:
    """Of two adjacent variables, at most one does not have the other as a parent."""
    if len(row.terms) != 2 or row.rhs < 1 or not all(map(_is_absence_term, row.terms)):
        return False
    first, second = row.terms
    is_mutual = first.child in second.variables and second.child in first.variables
    return is_mutual and (first.child, second.child) in rules.pairs["adjacent"]


def _is_root_row(row: CountingRow, rules: GraphRules) -> bool:
    """A spanning tree has one root."""
    return (
        row.rhs >= rules.max_roots
        and len({term.child for term in row.terms}) == len(row.terms)
        and all(
            _is_absence_term(t) and t.variables == tuple(range(rules.variable_count))
            for t in row.terms
        )
    )


def _is_degree_row(row: CountingRow, rules: GraphRules) -> bool:
    """There is one term per child of a variable, and one per threshold on its parent count."""

    def is_degree_sum(variable: int) -> bool:
        parents = [term.min_count for term in row.terms if term.child == variable]
        children = [term for term in row.terms if term.child != variable]
        return (
            len({*parents}) == len(parents)
            and len({term.child for term in children}) == len(children)
            and all(term.variables == (variable,) for term in children)
        )

    first = row.terms[0]
    return (
        row.rhs >= rules.max_degree
        and all(term.min_count >= 1 for term in row.terms)
        and any(map(is_degree_sum, (first.child, *first.variables[:1])))
    )


def _is_clique_row(row: CountingRow, rules: GraphRules) -> bool:
    """At most one member of a set has all the others as parents, and then the set is a clique.

    In that case, a subset too has a member with all the others, which the row does not count.
    """
    groups = [[*terms] for _, terms in groupby(row.terms, key=lambda term: term.min_count > 0)]
    if rules.graph_class == "dag" or len(groups) != 2:
        return False
    larger, smaller = ({term.child for term in terms} for terms in groups)
    return (
        smaller <= larger
        and len(larger) + len(smaller) == len(row.terms)
        and row.rhs >= len(smaller)
        and all(
            {*t.variables} == larger - {t.child} and t.min_count == len(t.variables)
            for t in groups[0]
        )
        and all(
            {*t.variables} == smaller - {t.child} and t.max_count < len(t.variables)
            for t in groups[1]
        )
    )


def _is_crossing_row(row: CountingRow, rules: GraphRules) -> bool:
    """A required path from outside a set into it implies that some member has a parent outside."""
    inside = {term.child for term in row.terms}
    outside = tuple(v for v in range(rules.variable_count) if v not in inside)
    return (
        row.rhs >= len(row.terms) - 1
        and all(_is_absence_term(term) and term.variables == outside for term in row.terms)
        and any(start not in inside and end in inside for start, end in rules.pairs["ancestors"])
    )


def _is_order_row(row: CountingRow, rules: GraphRules) -> bool:
    """The first member of a set in the order has no parent and no required ancestor in the set."""
    members, counted = row.terms[0].variables, {term.child for term in row.terms}
    descendants = {end for start, end in rules.pairs["ancestors"] if start in members}
    return (
        row.rhs >= len(row.terms) - 1
        and len(counted) == len(row.terms)
        and all(term.min_count >= 1 and term.variables == members for term in row.terms)
        and counted <= {*members} <= counted | descendants
    )


def _is_blossom_row(row: CountingRow, rules: GraphRules) -> bool:
    """The degrees in a set count each inner edge twice. Add 1 for each tooth, and halve."""
    handle = row.terms[0].variables
    inner, outer = row.terms[: len(handle)], row.terms[len(handle) :]
    teeth = {frozenset((term.child, *term.variables)) for term in outer}
    return (
        row.rhs >= (rules.max_degree * len(handle) + len(teeth)) // 2
        and all(term.min_count >= 1 for term in row.terms)
        and [(term.child, term.variables) for term in inner] == [(v, handle) for v in handle]
        and len({(term.child, term.variables) for term in outer}) == len(outer)
        and all(len(term.variables) == 1 for term in outer)
        and all(len(tooth) == 2 and len(tooth & {*handle}) == 1 for tooth in teeth)
    )


def _is_path_row(row: CountingRow, rules: GraphRules) -> bool:
    """If each child has a parent among its predecessors, the first is an ancestor of the last."""
    reached = {*row.terms[0].variables[:1]}
    for term in row.terms:
        if term.min_count < 1 or not reached.issuperset(term.variables) or not term.variables:
            return False
        reached.add(term.child)
    ends = row.terms[0].variables[0], row.terms[-1].child
    return row.rhs >= len(row.terms) - 1 and ends in rules.pairs["non_ancestors"]


_ROW_PREDICATES: tuple[Callable[[CountingRow, GraphRules], bool], ...] = (
    _is_adjacency_row,
    _is_root_row,
    _is_degree_row,
    _is_clique_row,
    _is_crossing_row,
    _is_order_row,
    _is_blossom_row,
    _is_path_row,
)
