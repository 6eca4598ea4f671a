"""The scope of an analysis."""

from collections.abc import Iterable

from distbn.model.scope import Scope


def determine_scope(covers_requested_problem: bool) -> Scope:
    return Scope.REQUESTED_PROBLEM if covers_requested_problem else Scope.SEARCH_SPACE


def combine_scopes(scopes: Iterable[Scope]) -> Scope:
    """Return the requested problem only if there are `scopes`, and all of them are that."""
    return determine_scope(set(scopes) == {Scope.REQUESTED_PROBLEM})
