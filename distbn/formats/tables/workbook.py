"""Reads Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import IO, BinaryIO, cast

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from distbn.errors import InputError
from distbn.formats.files import validate_size
from distbn.formats.rows import Row, skip_empty_rows
from distbn.formats.tables.cells import RawTable, format_number
from distbn.formats.tables.header import SAMPLE_ROWS, detect_header
from distbn.formats.tables.limits import MAX_SHEET_CELLS, validate_shape
from distbn.formats.tables.non_data_rows import reject_non_data_rows
from distbn.formats.tables.numeric_columns import NumericColumns
from distbn.formats.tables.registry import ReaderSettings
from distbn.formats.tables.table_builder import TableBuilder
from distbn.text import format_list

# A cell with only formatting has a self-closing tag, and uses no memory when loaded.
_NONEMPTY_CELL = re.compile(rb' r="([A-Z]{1,9})([0-9]{1,12})"[^<>/]*>')
_CHUNK_BYTES = 1 << 22


def read_workbook(source: str, file: BinaryIO, settings: ReaderSettings) -> RawTable:
    options, data = settings.options, file.read()
    try:
        _validate_archive_size(source, data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _select_sheet(source, workbook, options.sheet)
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        OSError,
        UnicodeError,
    ) as error:
        raise InputError(
            f"{source}: the workbook cannot be read ({error}). Save it again as .xlsx without a "
            "password, or as CSV."
        ) from None
    source = f"{source}, sheet {sheet.name!r}"
    validate_shape(source, sheet.height, sheet.width, MAX_SHEET_CELLS)
    rows = skip_empty_rows(
        _iterate_rows(sheet, options.decimal or "."), options.missing == "category"
    )
    sample = list(islice(rows, SAMPLE_ROWS))
    header = detect_header(source, sample, options.header)
    builder = TableBuilder(source, header, NumericColumns())
    builder.add_rows(chain(sample[header.skipped_row_count :], rows))
    return reject_non_data_rows(replace(builder.build_table(), default_decimal_mark="."))


def _validate_archive_size(source: str, data: bytes) -> None:
    """Reject an oversized workbook before loading it. One distant cell allocates a huge sheet."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        validate_size(sum(member.file_size for member in archive.infolist()), source)
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as member:
                    validate_shape(source, *_measure_extent(member), MAX_SHEET_CELLS)


def _measure_extent(sheet: IO[bytes]) -> tuple[int, int]:
    """Return the 1-based numbers of the last row and the last column that contain a value."""
    height, width, overlap = 0, 0, b""
    while chunk := sheet.read(_CHUNK_BYTES):
        if cells := _NONEMPTY_CELL.findall(overlap + chunk):
            columns, rows = map(set, zip(*cells, strict=True))
            height = max(height, *map(int, rows))
            width = max(width, *map(_parse_column_number, columns))
        overlap = chunk[-200:]
    return height, width


def _parse_column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(letters)))


def _select_sheet(source: str, workbook: CalamineWorkbook, name: str | None) -> CalamineSheet:
    if name is not None:
        if name not in workbook.sheet_names:
            sheet_names = format_list(map(repr, workbook.sheet_names))
            raise InputError(
                f"{source}: there is no sheet {name!r}. --sheet accepts {sheet_names}."
            )
        return workbook.get_sheet_by_name(name, load_merged_cells=False)
    sheets = [
        workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    nonempty_sheets = [sheet for sheet in sheets if sheet.height]
    tables = [
        sheet for sheet in nonempty_sheets if sheet.height > 1 and sheet.width > 1
    ] or nonempty_sheets
    if not tables:
        raise InputError(f"{source}: the workbook is empty. Expected a table.")
    if len(tables) > 1:
        sheet_names = format_list(repr(sheet.name) for sheet in tables)
        raise InputError(
            f"{source}: several sheets contain data: {sheet_names}. Select one with --sheet."
        )
    return tables[0]


def _iterate_rows(sheet: CalamineSheet, decimal_mark: str) -> Iterator[Row]:
    first_line = (sheet.start or (0, 0))[0] + 1
    rows = sheet.to_python(preserve_errors=True)
    for line, values in enumerate(cast(list[list[object]], rows), first_line):
        yield Row(line, [_format_sheet_value(value, decimal_mark) for value in values])


def _format_sheet_value(value: object, decimal_mark: str) -> str:
    if isinstance(value, float):
        return format_number(value).replace(".", decimal_mark)
    if isinstance(value, bool):
        return str(value).upper()
    return value.value if isinstance(value, CellError) else str(value)
