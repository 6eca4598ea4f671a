"""Compilation of a run's constraints, which an unconstrained run does not import."""

from typing import TYPE_CHECKING

from distbn.model.column_types import ColumnTypes
from distbn.options.learn_options import LearnOptions

if TYPE_CHECKING:
    from distbn.learning.compiled_constraints import CompiledConstraints


def compile_constraints(
    options: LearnOptions, variables: tuple[str, ...], column_types: ColumnTypes
) -> CompiledConstraints | None:
    """Return None if `options` have the class `dag` and no knowledge."""
    if not options.has_constraints:
        return None
    from distbn.learning.compiled_constraints import CompiledConstraints

    return CompiledConstraints(options, variables, column_types)
