"""Notes for the user on inferred column types and suspicious columns."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from distbn.formats.tables.cells import format_number, quote_cell
from distbn.formats.tables.profile import ColumnProfile
from distbn.formats.tables.roles import ColumnRoles
from distbn.formats.tables.type_inference import InferredType
from distbn.model.dataset import CategoricalColumn, Column
from distbn.text import format_list

MAX_LISTED_NAMES = 100
_EXCLUSION_NOTES = {
    InferredType.IDENTIFIER: "Excluded as identifiers or free text, since almost all values "
    "are distinct: {}. To keep one, name it in --categorical or --continuous.",
    InferredType.DATE: "Excluded as dates or times: {}. "
    "To use dates as days, name them in --continuous.",
    InferredType.EMPTY: "Excluded as empty: {}.",
}
_ALL_NINES = re.compile(r"-?9{2,}(\.9+)?")
_IGNORED_IN_COMPARISON = re.compile(r"\x1b\[[0-9;]*m|[\u200b-\u200f\ufeff]|\.$|\.0+$")


def generate_type_notes(
    profiles: Sequence[ColumnProfile],
    column_types: Sequence[InferredType],
    roles: ColumnRoles,
    is_inferred: bool,
) -> Iterator[str]:
    """Yield a note for each type decision that was inferred rather than set by an option."""
    profiles_by_type: dict[InferredType, list[ColumnProfile]] = defaultdict(list)
    for profile, column_type in zip(profiles, column_types, strict=True):
        profiles_by_type[column_type].append(profile)
    for column_type, note in _EXCLUSION_NOTES.items():
        if profiles_by_type[column_type]:
            yield note.format(_format_column_names(profiles_by_type[column_type], MAX_LISTED_NAMES))
    if is_inferred and not roles.default_role:
        categorical, continuous = (
            [
                profile
                for profile in profiles_by_type[column_type]
                if profile.name not in roles.explicit_roles
            ]
            for column_type in (InferredType.CATEGORICAL, InferredType.CONTINUOUS)
        )
        yield from _generate_inference_notes(categorical, continuous, len(profiles))
    if commas := [
        p
        for p in profiles_by_type[InferredType.CONTINUOUS]
        if p.decimal_mark == "," and not p.is_integer
    ]:
        yield f"Read with a decimal comma: {_format_column_names(commas)}."
    if dates := [
        profile for profile in profiles_by_type[InferredType.CONTINUOUS] if profile.has_dates
    ]:
        yield f"Read as days since 1970: {_format_column_names(dates)}."


def _generate_inference_notes(
    categorical: list[ColumnProfile], continuous: list[ColumnProfile], column_count: int
) -> Iterator[str]:
    codes = [profile for profile in categorical if profile.is_mostly_numeric]
    texts = [profile for profile in categorical if not profile.is_mostly_numeric]
    integers = [profile for profile in continuous if profile.is_integer]
    fractional = [profile for profile in continuous if not profile.is_integer]
    for group, description, option in (
        (texts, "categorical", ""),
        (codes, "categorical, treating the numbers as codes", "--continuous"),
        (fractional, "continuous", ""),
        (integers, "continuous, treating the integers as quantities", "--categorical"),
    ):
        if group:
            names = (
                f"all {column_count:,} columns"
                if len(group) == column_count > 12
                else _format_column_names(group, 40)
            )
            yield f"Read as {description}: {names}." + (
                f" {option} overrides this." if option else ""
            )


def generate_column_notes(columns: Sequence[Column], row_count: int) -> Iterator[str]:
    """Yield warnings about retained columns that are likely to give unexpected results."""
    constant = [column for column in columns if column.is_constant]
    if constant:
        yield (
            "Constant columns, which get no edges: "
            f"{_format_column_names(constant, MAX_LISTED_NAMES)}."
        )
    nonconstant = [c for c in columns if isinstance(c, CategoricalColumn) and len(c.labels) > 1]
    if high_arity := [c for c in nonconstant if len(c.labels) > max(20, row_count / 5)]:
        yield (
            "Too many labels for the row count, so edges may be missed or meaningless: "
            f"{format_list(f'{c.name} ({len(c.labels):,})' for c in high_arity)}. "
            "Consider --ignore, or --discretize for numeric columns."
        )
    if similar := [f"{c.name} ({pair})" for c in nonconstant if (pair := _find_similar_labels(c))]:
        yield f"Similar labels are treated as distinct in {format_list(similar)}."
    if coded := [f"{c.name} ({code})" for c in columns if (code := _find_missing_value_code(c))]:
        yield (
            f"Treated as data, but possibly missing-value codes: {format_list(coded)}. If they "
            "are, clear those cells."
        )
    if duplicates := _find_duplicate_columns(nonconstant):
        groups = format_list(" = ".join(group) for group in duplicates)
        yield f"Identical up to relabelling, so their edges are interchangeable: {groups}."


def _format_column_names(columns: Sequence[ColumnProfile | Column], max_count: int = 12) -> str:
    return format_list((column.name for column in columns), max_count)


def _find_similar_labels(column: CategoricalColumn) -> str | None:
    seen: dict[str, str] = {}
    for label in column.labels:
        key = _IGNORED_IN_COMPARISON.sub("", unicodedata.normalize("NFKC", label)).casefold()
        if seen.setdefault(key, label) != label:
            return f"{quote_cell(seen[key])} and {quote_cell(label)}"
    return None


def _find_missing_value_code(column: Column) -> str | None:
    """Return an extreme such as -999 whose distance from the other values exceeds their range."""
    if isinstance(column, CategoricalColumn):
        return None
    values = column.values
    for extreme in (float(values.min()), float(values.max())):
        if _ALL_NINES.fullmatch(format_number(extreme)):
            other_values = values[values != extreme]
            if len(other_values) and np.abs(other_values - extreme).min() > np.ptp(other_values):
                return format_number(extreme)
    return None


def _find_duplicate_columns(columns: Sequence[CategoricalColumn]) -> list[list[str]]:
    """Group columns that induce the same row partition. The first 2,000 rows act as a filter."""
    candidate_groups = _group_by_partition(columns, 2000)
    groups = [
        group
        for candidates in candidate_groups
        for group in _group_by_partition(candidates, len(candidates[0].codes))
    ]
    return [[column.name for column in group] for group in groups]


def _group_by_partition(
    columns: Sequence[CategoricalColumn], row_count: int
) -> list[list[CategoricalColumn]]:
    """Group `columns` by a partition hash: the sorted per-label sums of irrational row keys."""
    groups = defaultdict(list)
    keys = np.sqrt(np.arange(row_count) + np.pi)
    for column in columns:
        codes = column.codes[:row_count]
        sums = np.bincount(codes, keys[: len(codes)], len(column.labels))
        groups[np.sort(sums).tobytes()].append(column)
    return [group for group in groups.values() if len(group) > 1]
