"""Rows of text cells, from a delimited file or a worksheet."""

import csv
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from distbn.errors import InputError
from distbn.text import format_count

MAX_TITLE_ROWS = 50


class Row(NamedTuple):
    """The cells of a row, and the 1-based number of the line on which it starts."""

    line: int
    cells: list[str]

    @property
    def has_content(self) -> bool:
        return any(map(str.strip, self.cells))

    def fit_to_width(self, source: str, width: int) -> list[str]:
        """Return the first `width` cells. Raise if there are fewer, or more that are nonempty."""
        if len(self.cells) < width or any(map(str.strip, self.cells[width:])):
            raise InputError(
                f"{source}, line {self.line}: this row has "
                f"{format_count(len(self.cells), 'cell')}, but the table has "
                f"{format_count(width, 'named column')}. Name every column, give every row one "
                "cell per column, and quote cells that contain the separator."
            )
        return self.cells[:width]


def split_rows(
    lines: Iterable[str],
    separator: str,
    error_prefix: str = "",
    line: int = 1,
    skip_initial_spaces: bool = True,
) -> Iterator[Row]:
    """Split `lines`, numbered from `line`. The `separator` " " matches any run of whitespace.

    `error_prefix` is prepended to the message of a syntax error.
    """
    if separator == " ":
        lines = (normalize_spaces(text).rstrip(" \r\n") + "\n" for text in lines)
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=skip_initial_spaces, strict=True
    )
    first_line = line
    try:
        for cells in reader:
            yield Row(line, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{error_prefix}line {line}: a quote is unclosed or misplaced, or a cell is too long "
            f'({error}). Quote the entire cell, and escape a quote inside it as "".'
        ) from None


def strip_trailing_empty_cells(cells: list[str]) -> list[str]:
    """Return `cells` up to and including the last nonempty one."""
    return cells[: next((end for end in range(len(cells), 0, -1) if cells[end - 1]), 0)]


def normalize_spaces(text: str) -> str:
    return text.replace("\t", " ").replace("\xa0", " ")


def skip_empty_rows(
    rows: Iterable[Row], keep_empty_cell_rows: bool, is_in_table: bool = False
) -> Iterator[Row]:
    """Yield the nonempty rows.

    With `keep_empty_cell_rows`, also yield rows of several empty cells that lie between data rows.
    `is_in_table` says that `rows` starts below the header.
    """
    pending_rows: list[Row] = []
    for row in rows:
        if row.has_content:
            yield from pending_rows
            yield row
            pending_rows.clear()
            is_in_table = is_in_table or sum(map(bool, row.cells)) > 1
        elif keep_empty_cell_rows and is_in_table and len(row.cells) > 1:
            pending_rows.append(row)
