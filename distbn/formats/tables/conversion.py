"""Converts raw cells to the values of a continuous or categorical variable."""

from itertools import compress

import numpy as np

from distbn.arrays import Floats
from distbn.formats.tables.cells import (
    NUMERIC_MISSING_MARKERS,
    NumericCells,
    TextCells,
    quote_cell,
    remap_codes,
    select_code_dtype,
)
from distbn.formats.tables.dates import parse_epoch_days
from distbn.formats.tables.limits import MAX_LABELS, MAX_MAGNITUDE
from distbn.formats.tables.numbers import parse_numbers
from distbn.formats.tables.profile import ColumnProfile
from distbn.model.dataset import CategoricalColumn

_NON_NUMERIC_CELL_MESSAGE = (
    "{} is not a number, though the column is numeric. Correct or clear the cell, or name the "
    "column in --categorical or --ignore."
)
_NON_NUMERIC_COLUMN_MESSAGE = (
    "{} is not a number, but the column must be continuous. Name it in --ignore, or in "
    "--categorical with a score that supports categorical columns."
)


def convert_to_numeric(profile: ColumnProfile) -> NumericCells:
    """Convert a column whose non-missing cells are all finite numbers or all dates."""
    cells, table = profile.cells, profile.table
    values = _parse_text_cells(profile, cells) if isinstance(cells, TextCells) else cells.values
    if max(np.fmax.reduce(values), -np.fmin.reduce(values)) > MAX_MAGNITUDE:
        row = int((np.abs(values) > MAX_MAGNITUDE).argmax())
        cause = (
            f"{quote_cell(cells.get_text(row))} is infinite or exceeds the limit of "
            f"{MAX_MAGNITUDE:g}."
        )
        raise table.create_error(profile.name, row, f"{cause} Correct or clear the cell.")
    return NumericCells(values)


def _parse_text_cells(profile: ColumnProfile, cells: TextCells) -> Floats:
    if profile.has_dates:
        days = parse_epoch_days(profile.texts)
        if days is None:
            cause = "its dates are invalid, in mixed formats, or ambiguous in day and month."
            raise profile.table.create_error(
                profile.name, None, f"{cause} Write them as 2024-01-31."
            )
        numbers = np.full(len(cells.texts), np.nan)
        numbers[~cells.missing_text_mask] = days
        return numbers[cells.codes]
    is_unparsed = np.isnan(profile.numbers)
    is_unparsed[is_unparsed] = [
        text.lower() not in NUMERIC_MISSING_MARKERS for text in compress(cells.texts, is_unparsed)
    ]
    if is_unparsed.any():
        row = cells.find_first_row(is_unparsed)
        message = (
            _NON_NUMERIC_CELL_MESSAGE if profile.is_mostly_numeric else _NON_NUMERIC_COLUMN_MESSAGE
        )
        raise profile.table.create_error(
            profile.name, row, message.format(quote_cell(cells.get_text(row)))
        )
    profile.validate_decimal_mark()
    return profile.numbers[cells.codes]


def convert_to_labels(profile: ColumnProfile) -> TextCells:
    if profile.distinct_count > MAX_LABELS:
        raise profile.table.create_error(
            profile.name,
            None,
            f"it has {profile.distinct_count:,} labels, over the limit of {MAX_LABELS:,}. "
            "Merge labels, or name the column in --ignore.",
        )
    return profile.cells.to_text_cells()


def build_categorical(name: str, cells: TextCells) -> CategoricalColumn:
    """Sort the labels, numeric ones by value, so that the codes do not depend on row order."""
    values = np.nan_to_num(parse_numbers(cells.texts, "."), nan=np.inf).tolist()
    order = sorted(range(len(values)), key=lambda i: (values[i], cells.texts[i]))
    rank = np.argsort(order).astype(select_code_dtype(len(order)))
    return CategoricalColumn(
        name, tuple(cells.texts[i] for i in order), remap_codes(cells.codes, rank)
    )
