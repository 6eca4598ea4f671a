"""Dispatches a source to its reader, and validates the resulting table."""

import os
from collections import Counter
from dataclasses import replace

from distbn.errors import InputError
from distbn.formats.files import create_encoding_error, get_format_suffix, open_input
from distbn.formats.tables.cells import RawTable, TextCells
from distbn.formats.tables.frames import read_frame
from distbn.formats.tables.numbers import detect_common_decimal_mark
from distbn.formats.tables.registry import ReaderSettings, detect_table_format
from distbn.text import format_list


def read_table(source: object, settings: ReaderSettings) -> RawTable:
    """Read a path or an in-memory table. The result has distinct names and at least one row."""
    if isinstance(source, str | os.PathLike):
        table = _read_file(os.fspath(source), settings)
    else:
        table = read_frame(source)
    if not table.row_count or not table.names:
        raise InputError(
            f"{table.source}: there are no rows of data. Expected one row per observation."
        )
    table = _drop_unnamed_columns(table)
    if duplicate_names := [name for name, count in Counter(table.names).items() if count > 1]:
        raise InputError(
            f"{table.source}: more than one column is named "
            f"{format_list(map(repr, duplicate_names))}. Use distinct column names."
        )
    texts = (cells.texts for cells in table.columns if isinstance(cells, TextCells))
    return replace(
        table, default_decimal_mark=table.default_decimal_mark or detect_common_decimal_mark(texts)
    )


def _read_file(path: str, settings: ReaderSettings) -> RawTable:
    with open_input(path) as file:
        table_format = detect_table_format(file, get_format_suffix(path))
        if settings.options.sheet is not None and not table_format.has_sheets:
            raise InputError(f"{path}: only a workbook has sheets. Omit --sheet.")
        try:
            return table_format.read_table(path, file, settings)
        except UnicodeDecodeError as error:
            raise create_encoding_error(path, error) from None


def _drop_unnamed_columns(table: RawTable) -> RawTable:
    """Drop empty unnamed columns, and an unnamed first nonempty column, which is a row index."""
    if all(table.names):
        return table
    is_first_nonempty = True
    for j, (name, cells) in enumerate(zip(table.names, table.columns, strict=True)):
        if cells.compute_missing_mask().all():
            continue
        if not name and not is_first_nonempty:
            raise InputError(
                f"{table.source}: column {j + 1} contains data but has no name. Name or remove it."
            )
        if not name:
            table = table.add_notes("Excluded the unnamed first column as a row index.")
        is_first_nonempty = False
    named_indices = [j for j, name in enumerate(table.names) if name]
    return replace(
        table,
        names=[table.names[j] for j in named_indices],
        columns=[table.columns[j] for j in named_indices],
    )
