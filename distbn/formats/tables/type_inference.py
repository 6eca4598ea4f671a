"""Classifies each column as categorical, continuous, or excluded from the variables."""

import re
from enum import Enum, auto

from distbn.formats.tables.cells import TextCells
from distbn.formats.tables.profile import ColumnProfile
from distbn.formats.tables.roles import ColumnRoles
from distbn.options.table_options import TableOptions, TypePolicy

# An integer column with at most this many distinct values is categorical.
MAX_SMALL_CODE_COUNT = 10
# In a mostly categorical table, so is one that enumerates up to this many values from 0 or 1.
MAX_CODE_COUNT = 120
_MIN_IDENTIFIER_COUNT = 12
_ZERO_PADDED = re.compile("0[0-9]+")
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uid)$|^id[\W_]|^(index|unnamed: 0)$)|[a-z]I[dD]$")
_SERIAL_NAME = re.compile(r"(?i:(^|[\W_])(no|nr|number|key|code|serial|ticket|record)\.?$)|ID$|#")


class InferredType(Enum):
    CATEGORICAL = auto()
    CONTINUOUS = auto()
    # Provisional: categorical if the table is mostly categorical and has no continuous column.
    LARGE_CODES = auto()
    DATE = auto()
    IDENTIFIER = auto()
    EMPTY = auto()


def is_zero_padded(text: str) -> bool:
    return _ZERO_PADDED.fullmatch(text) is not None


def infer_column_types(
    profiles: list[ColumnProfile],
    roles: ColumnRoles,
    options: TableOptions,
    type_policy: TypePolicy,
) -> list[InferredType]:
    """Return each column's type. Identifier and empty columns stay only if an option names them."""
    column_types = [
        _resolve_column_type(profile, roles, options, type_policy) for profile in profiles
    ]
    large_code_count = column_types.count(InferredType.LARGE_CODES)
    is_coded_table = (
        InferredType.CONTINUOUS not in column_types
        and column_types.count(InferredType.CATEGORICAL) > 2 * large_code_count
    )
    large_code_type = InferredType.CATEGORICAL if is_coded_table else InferredType.CONTINUOUS
    return [
        large_code_type if column_type is InferredType.LARGE_CODES else column_type
        for column_type in column_types
    ]


def _resolve_column_type(
    profile: ColumnProfile, roles: ColumnRoles, options: TableOptions, type_policy: TypePolicy
) -> InferredType:
    explicit_role = roles.explicit_roles.get(profile.name)
    role = explicit_role or roles.default_role
    if role == "categorical" and type_policy == "continuous":
        cause = "it is in --categorical, but this score supports only continuous columns."
        raise profile.table.create_error(
            profile.name, None, f"{cause} Use --score bic, or --ignore it."
        )
    if role == "continuous" and type_policy == "categorical" and not options.discretize:
        cause = "it is in --continuous, but this score supports only categorical columns."
        raise profile.table.create_error(
            profile.name, None, f"{cause} Use --discretize or --score bic."
        )
    if explicit_role:
        return (
            InferredType.CATEGORICAL if explicit_role == "categorical" else InferredType.CONTINUOUS
        )
    column_type = _infer_from_values(profile, is_weighted=options.weights is not None)
    if column_type in (InferredType.EMPTY, InferredType.IDENTIFIER):
        return column_type
    if role == "categorical":
        return (
            InferredType.IDENTIFIER
            if _is_nearly_unique(profile, _MIN_IDENTIFIER_COUNT)
            else InferredType.CATEGORICAL
        )
    if column_type is InferredType.DATE:
        return column_type
    if role == "continuous" or type_policy == "continuous":
        return InferredType.DATE if profile.has_dates else InferredType.CONTINUOUS
    if type_policy == "categorical" and not options.discretize:
        if (
            column_type is InferredType.CONTINUOUS
            and profile.is_integer
            and _is_nearly_unique(profile, _MIN_IDENTIFIER_COUNT)
        ):
            return InferredType.IDENTIFIER
        if column_type is InferredType.CONTINUOUS and profile.distinct_count > max(
            20, profile.present_count / 2
        ):
            raise profile.table.create_error(
                profile.name,
                None,
                f"it has {profile.distinct_count:,} distinct numbers, but this score supports "
                "only categorical columns. Bin it with --discretize quantile:3, use --score bic, "
                "or name it in --ignore or --categorical.",
            )
        return InferredType.CATEGORICAL
    return column_type


def _infer_from_values(profile: ColumnProfile, is_weighted: bool) -> InferredType:
    if not profile.present_count:
        return InferredType.EMPTY
    # A small weighted frequency table can list each label exactly once.
    min_identifier_count = 4 * _MIN_IDENTIFIER_COUNT if is_weighted else _MIN_IDENTIFIER_COUNT
    is_declared_categorical = isinstance(profile.cells, TextCells) and profile.cells.is_categorical
    is_text = (
        is_declared_categorical
        or not profile.is_mostly_numeric
        or any(map(is_zero_padded, profile.texts))
    )
    if not is_text and not profile.is_integer:
        has_few_numbers = (
            profile.numeric_fraction < 1 and len(profile.distinct_numbers) <= MAX_SMALL_CODE_COUNT
        )
        return (
            InferredType.CATEGORICAL
            if has_few_numbers and profile.numeric_fraction < 0.9
            else InferredType.CONTINUOUS
        )
    if profile.distinct_count > MAX_SMALL_CODE_COUNT and profile.has_dates:
        return InferredType.DATE
    if is_text:
        return (
            InferredType.IDENTIFIER
            if _is_nearly_unique(profile, min_identifier_count)
            else InferredType.CATEGORICAL
        )
    values = profile.distinct_numbers
    if len(values) <= MAX_SMALL_CODE_COUNT:
        return InferredType.CATEGORICAL
    if _ID_NAME.search(profile.name) and (
        len(values) > MAX_CODE_COUNT or _has_few_repeats(profile)
    ):
        return InferredType.IDENTIFIER
    span = float(values[-1]) - float(values[0]) + 1
    # Random quantities from a range this narrow would almost surely contain duplicates.
    is_dense = span <= 1.5 * len(values) or len(values) ** 2 > 30 * span
    is_unique = min_identifier_count <= len(values) == profile.present_count
    if is_unique and (is_dense or _SERIAL_NAME.search(profile.name)):
        return InferredType.IDENTIFIER
    if _ID_NAME.search(profile.name):
        return InferredType.CATEGORICAL
    is_enumeration = values[0] in (0, 1) and span <= min(MAX_CODE_COUNT, len(values) / 0.75)
    return InferredType.LARGE_CODES if is_enumeration else InferredType.CONTINUOUS


def _is_nearly_unique(profile: ColumnProfile, min_distinct_count: int) -> bool:
    """Return whether at least 90% of the values are distinct, which tolerates duplicate rows."""
    return profile.distinct_count >= max(min_distinct_count, 0.9 * profile.present_count)


def _has_few_repeats(profile: ColumnProfile) -> bool:
    return profile.present_count <= 5 * profile.distinct_count
