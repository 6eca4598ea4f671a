"""Rejects rows that are not observations: summary rows and additional headers."""

import re

import numpy as np

from distbn.errors import InputError
from distbn.formats.tables.cells import RawTable, TextCells, is_missing, quote_cell
from distbn.text import format_list

_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|median|sd|std):?", re.IGNORECASE)
# With this many rows per label in this many columns, a data row is very unlikely to have a unique
# label in all of them.
_MIN_ROWS_PER_LABEL, _MIN_LOW_ARITY_COLUMNS = 10, 3


def reject_non_data_rows(table: RawTable) -> RawTable:
    """Return `table`, or raise `InputError` if it has a summary row or a second header."""
    text_columns = {
        name: cells
        for name, cells in zip(table.names, table.columns, strict=True)
        if isinstance(cells, TextCells)
    }
    if table.row_count > 2 and text_columns:
        _reject_summary_row(table, text_columns)
        _reject_repeated_header(table, text_columns)
        for row in (0, table.row_count - 1):
            _reject_outlier_row(table, text_columns, row)
    return table


def _reject_summary_row(table: RawTable, text_columns: dict[str, TextCells]) -> None:
    last_row = table.row_count - 1
    for name, cells in list(text_columns.items())[:2]:
        if _SUMMARY.fullmatch(cells.get_text(last_row)) and _is_unique_value(cells, last_row):
            cause = (
                f"{quote_cell(cells.get_text(last_row))} marks the last row as a row of totals or "
                "averages."
            )
            raise table.create_error(
                name, last_row, f"{cause} Remove it, or move it up if it is data."
            )


def _reject_repeated_header(table: RawTable, text_columns: dict[str, TextCells]) -> None:
    if len(text_columns) > 1 and all(name in cells.texts for name, cells in text_columns.items()):
        header_masks = [
            cells.codes == cells.texts.index(name) for name, cells in text_columns.items()
        ]
        # If the names were ordinary labels, they would not all occur in exactly the same rows.
        if all(np.array_equal(header_masks[0], rows) for rows in header_masks):
            raise create_repeated_header_error(
                table.source, table.describe_row(int(header_masks[0].argmax()))
            )


def create_repeated_header_error(source: str, location: str) -> InputError:
    return InputError(
        f"{source}, {location}: the header is repeated here, as in concatenated files. Remove the "
        "row."
    )


def _reject_outlier_row(table: RawTable, text_columns: dict[str, TextCells], row: int) -> None:
    """Reject `row` if its labels are unique, as in a second header row with question texts."""
    low_arity_columns = [
        cells
        for cells in text_columns.values()
        if len(cells.texts) * _MIN_ROWS_PER_LABEL <= table.row_count
        and not is_missing(cells.get_text(row))
    ]
    if len(low_arity_columns) >= _MIN_LOW_ARITY_COLUMNS and all(
        _is_unique_value(cells, row) for cells in low_arity_columns
    ):
        examples = format_list(
            (quote_cell(cells.get_text(row)) for cells in low_arity_columns), _MIN_LOW_ARITY_COLUMNS
        )
        raise InputError(
            f"{table.source}, {table.describe_row(row)}: no other row shares a label with this one "
            f"({examples}), as in a second header or a summary. Remove it, or move it among the "
            "others if it is data."
        )


def _is_unique_value(cells: TextCells, row: int) -> bool:
    return bool(cells.counts[cells.codes[row]] == 1)
