"""Detects the column names and the first data row from the first rows of a file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from distbn.errors import InputError
from distbn.formats.rows import MAX_TITLE_ROWS, Row, strip_trailing_empty_cells
from distbn.formats.tables.cells import is_missing
from distbn.formats.tables.limits import validate_shape
from distbn.formats.tables.numbers import detect_decimal_mark, is_number, parse_numbers
from distbn.text import format_count

SAMPLE_ROWS = 300
_MAX_SAMPLED_COLUMNS = 40


@dataclass(frozen=True, slots=True)
class TableHeader:
    """The column names ("" if unnamed), and the number of rows that precede the data."""

    names: list[str]
    skipped_row_count: int
    notes: tuple[str, ...] = ()


def create_default_names(column_count: int) -> list[str]:
    return [f"v{column}" for column in range(column_count)]


def detect_header(source: str, sample: Sequence[Row], has_header: bool | None) -> TableHeader:
    """Skip title rows, and detect whether there is a header if `has_header` is None."""
    if not sample:
        raise InputError(f"{source}: the file is empty. Expected a table.")
    validate_shape(source, 0, len(strip_trailing_empty_cells(sample[0].cells)))
    rows = [[cell.strip("\0").strip() for cell in row.cells] for row in sample]
    width = Counter(len(row) for row in rows[len(rows) // 2 :]).most_common(1)[0][0]
    start = _find_first_full_row(rows, width)
    if has_header is None:
        has_header = _is_header(rows[start], rows[start + 1 :])
    if has_header is None:
        raise InputError(
            f"{source}, line {sample[start].line}: this row could be a header or data. Pass "
            "--header or --no-header."
        )
    if not has_header:
        # Without a header, a row with empty cells is data rather than a title.
        start = next(
            i for i, row in enumerate(rows) if len(row) >= width or _count_nonempty_cells(row) > 1
        )
    notes = [f"Skipped {format_count(start, 'row')} above the table."] if start else []
    if not has_header:
        column_count = max(
            len(strip_trailing_empty_cells(row))
            for row in rows[start:]
            if len(row) == len(rows[start])
        )
        notes.append(f"There is no header, so the columns are named v0 to v{column_count - 1}.")
        return TableHeader(create_default_names(column_count), start, tuple(notes))
    if _has_row_names(rows[start], rows[start + 1 :]):
        return TableHeader(["", *rows[start]], start + 1, tuple(notes))
    return TableHeader(strip_trailing_empty_cells(rows[start]), start + 1, tuple(notes))


def _count_nonempty_cells(row: list[str]) -> int:
    return sum(map(bool, row))


def _find_first_full_row(rows: list[list[str]], width: int) -> int:
    """Return the index of the first row that fills every used column, except an index column."""
    body = [row for row in rows[len(rows) // 2 :][:30] if len(row) == width]
    used_columns = [j for j in range(width) if 2 * sum(bool(row[j]) for row in body) > len(body)]
    for i, row in enumerate(rows[: min(MAX_TITLE_ROWS, len(rows) - 1)]):
        is_full = len(row) >= len(used_columns) and all(
            j < len(row) and row[j] for j in used_columns[1:]
        )
        if is_full and not row[0].startswith("# "):
            # If this row is data, the preceding partial row is a header with a missing name.
            follows_partial_row = i > 0 and _count_nonempty_cells(rows[i - 1]) > 1
            return i - 1 if follows_partial_row and not _is_header(row, rows[i + 1 :]) else i
    return 0


def _has_row_names(header_row: list[str], body: list[list[str]]) -> bool:
    """Detect R's layout, in which each row starts with a row name that has no header cell."""
    return (
        len(body) > 1
        and all(len(row) == len(header_row) + 1 for row in body)
        and any(row[-1] for row in body)
        and len({row[0] for row in body}) == len(body)
        and not any("." in row[0] and is_number(row[0]) for row in body)
    )


def _is_header(row: list[str], body: list[list[str]]) -> bool | None:
    """Return whether `row` is a header for `body`, or None if that is ambiguous."""
    body = [body_row for body_row in body if len(body_row) >= len(row)]
    cells_below = {
        j: [body_row[j] for body_row in body]
        for j, cell in enumerate(row[:_MAX_SAMPLED_COLUMNS])
        if not is_missing(cell)
    }
    # A repeated header, as in concatenated files, is rejected later with its line number.
    is_repeated = row in body and all(cells.count(row[j]) == 1 for j, cells in cells_below.items())
    if not body or not cells_below or (is_repeated and not _resembles_data(row)):
        return True
    if any(row == [str(j + first) for j in range(len(row))] for first in (0, 1)):
        return None if all(row[j] in column for j, column in cells_below.items()) else True
    plausible_count = sum(_is_plausible_value(row[j], column) for j, column in cells_below.items())
    is_all_numeric = all(is_number(row[j]) for j in cells_below)
    if (plausible_count == len(cells_below) or is_all_numeric) and _resembles_data(row):
        return False if plausible_count == len(cells_below) or _has_duplicates(row) else None
    return None if 2 * plausible_count > len(cells_below) else True


def _has_duplicates(row: list[str]) -> bool:
    nonempty_cells = [cell for cell in row if cell]
    return len(set(nonempty_cells)) < len(nonempty_cells)


def _resembles_data(row: list[str]) -> bool:
    return _has_duplicates(row) or any(map(is_number, row[:_MAX_SAMPLED_COLUMNS]))


def _is_plausible_value(cell: str, column: list[str]) -> bool:
    """Return whether `cell` occurs in `column` or is a number near the column's range."""
    if cell in column:
        return True
    if not is_number(cell):
        return False
    values = parse_numbers([cell, *column], detect_decimal_mark(column) or ".")
    value, column_values = values[0], values[1:][np.abs(values[1:]) < 1e300]
    if 2 * len(column_values) < len(column):
        return False
    value_range = max(np.ptp(column_values), 1)
    return bool(column_values.min() - value_range <= value <= column_values.max() + value_range)
