"""Resolves the column names in `TableOptions` to a role for each column."""

import csv
import difflib
import unicodedata
from dataclasses import dataclass

from distbn.errors import InputError
from distbn.formats.tables.cells import RawTable
from distbn.options.table_options import ColumnSelection, TableOptions, TypePolicy
from distbn.text import format_list


@dataclass(frozen=True, slots=True)
class ColumnRoles:
    """A role is an option name. `explicit_roles` is by column; `default_role` is set to "all"."""

    explicit_roles: dict[str, str]
    default_role: str | None

    def find_column(self, option: str) -> str | None:
        return next((name for name, role in self.explicit_roles.items() if role == option), None)

    def is_variable(self, name: str) -> bool:
        return self.explicit_roles.get(name, self.default_role) in (
            None,
            "categorical",
            "continuous",
        )


def assign_roles(table: RawTable, options: TableOptions) -> ColumnRoles:
    explicit_roles: dict[str, str] = {}
    default_role = None
    column_by_name = {_normalize_name(name): name for name in table.names} | {
        name: name for name in table.names
    }
    for role in ("categorical", "continuous", "ignore", "weights", "interventions"):
        columns = getattr(options, role)
        if role in ("weights", "interventions"):
            columns = () if columns is None else (columns,)
        if columns == "all":
            default_role = role
            continue
        for requested in [columns] if columns in table.names else _split_column_selection(columns):
            name = column_by_name.get(requested) or column_by_name.get(
                _normalize_name(requested.strip())
            )
            if name is None:
                raise InputError(
                    f"{table.source}: --{role} names {requested!r}, which is not a column. "
                    + suggest_column(requested, table.names)
                )
            if explicit_roles.setdefault(name, role) != role:
                raise table.create_error(
                    name,
                    None,
                    f"--{explicit_roles[name]} and --{role} both name it. Remove it from one.",
                )
    return ColumnRoles(explicit_roles, default_role)


def can_parse_as_numeric(options: TableOptions, type_policy: TypePolicy, name: str) -> bool:
    """Return whether column `name` is never used as labels, so its text can be discarded."""
    if name in (
        options.interventions,
        options.categorical,
        *_split_column_selection(options.categorical),
    ):
        return False
    if options.categorical == "all" or (type_policy == "categorical" and not options.discretize):
        return name in (
            options.weights,
            *_split_column_selection(options.continuous),
            *_split_column_selection(options.ignore),
        )
    return True


def suggest_column(name: str, names: list[str]) -> str:
    name_by_lowercase = {candidate.lower(): candidate for candidate in names}
    if matches := difflib.get_close_matches(name.lower(), name_by_lowercase, 1):
        return f"Did you mean {name_by_lowercase[matches[0]]!r}?"
    return f"The columns are {format_list(map(repr, names))}."


def _split_column_selection(columns: ColumnSelection) -> list[str]:
    """Split a comma-separated string as CSV, so a name that contains a comma can be quoted."""
    if not isinstance(columns, str):
        return list(columns)
    rows = csv.reader(columns.splitlines(), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def _normalize_name(name: str) -> str:
    return unicodedata.normalize("NFC", name)
