"""Checks of the parent limit that a result claims to cover, and of its counts of parent sets."""

import numpy as np

from distbn.checker.errors import require_condition
from distbn.checker.result_fields import JsonObject, check_field
from distbn.checker.rules import GraphRules
from distbn.model.families import Families


def check_covered_size(covered_size: object, rules: GraphRules, max_parents: int | None) -> None:
    """`covered_size` is the claimed size up to which a dataset's parent sets are covered.

    None means all sizes. `max_parents` is the user's limit, if that is a number.
    """
    max_size = rules.variable_count - 1 if max_parents is None else max_parents
    require_condition(
        covered_size is None or (type(covered_size) is int and 0 <= covered_size <= max_size),
        f"The result's search_space.max_parents is {covered_size!r}, "
        f"but the valid values are null and 0 to {max_size}.",
    )


def is_request_covered(
    covered_size: int | None, rules: GraphRules, max_parents: int | None
) -> bool:
    """Return whether the requested problem has no parent set larger than `covered_size`."""
    return (
        covered_size is None
        or covered_size == max_parents
        or bool(rules.max_parents.max() <= covered_size)
    )


def check_set_counts(search_space: JsonObject, families: Families) -> None:
    """`larger_sets` also counts sets that presolve removed, so `families` give only its minimum."""
    check_field(search_space["parent_sets"], families.family_count, "search_space.parent_sets")
    covered_size, larger_count = search_space["max_parents"], search_space["larger_sets"]
    if covered_size is None:
        check_field(larger_count, 0, "search_space.larger_sets")
        return
    min_count = np.count_nonzero(np.diff(families.starts) > covered_size)
    require_condition(
        type(larger_count) is int and larger_count >= min_count,
        f"The result's search_space.larger_sets is {larger_count!r}, "
        f"but the certificate has {min_count} sets with more than {covered_size} parents.",
    )
