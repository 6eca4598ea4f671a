"""Reads delimited text: CSV with any common separator, TSV, and space-separated `.dat`.

The separator and header are detected from the first rows. The data is then read in blocks, by the
same code for every file size.
"""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import BinaryIO

from distbn.formats.files import get_format_suffix
from distbn.formats.rows import Row, skip_empty_rows, split_rows
from distbn.formats.tables.blocks import normalize_block
from distbn.formats.tables.cells import RawTable
from distbn.formats.tables.cursor import TextCursor
from distbn.formats.tables.dat import find_preamble
from distbn.formats.tables.header import SAMPLE_ROWS, TableHeader, detect_header
from distbn.formats.tables.limits import MAX_CELLS, MAX_ROWS, validate_shape
from distbn.formats.tables.non_data_rows import reject_non_data_rows
from distbn.formats.tables.numeric_columns import NumericColumns, detect_numeric_columns
from distbn.formats.tables.registry import ReaderSettings
from distbn.formats.tables.separator import detect_separator, find_declared_separator
from distbn.formats.tables.table_builder import TableBuilder

BLOCK_BYTES = 1 << 21
# Each block has a fixed cost per column, so wide tables use larger blocks.
_BLOCK_BYTES_PER_COLUMN = 4096
_HEAD_LINES = 60


def read_delimited(source: str, file: BinaryIO, settings: ReaderSettings) -> RawTable:
    options, is_numeric_candidate, memory_bytes = settings
    suffix, keep_empty_cell_rows = get_format_suffix(source), options.missing == "category"
    with TextCursor(source, file).open_lines() as lines:
        head = list(islice(filter(str.strip, lines), _HEAD_LINES))
    declared = find_declared_separator(head)
    separator = declared or detect_separator(head, suffix)
    with TextCursor(source, file).open_lines() as lines:
        rows = skip_empty_rows(split_rows(lines, separator, f"{source}, "), keep_empty_cell_rows)
        sample = list(islice(rows, 1 if declared else 0, SAMPLE_ROWS))
    is_dat = separator == " " or suffix == ".dat"
    preamble = find_preamble(sample) if is_dat and options.header is not False else None
    header = preamble.header if preamble else detect_header(source, sample, options.header)
    if not (first_rows := sample[header.skipped_row_count :]):
        return RawTable(source, [], [], 0)
    body = _BodyReader(
        source, file, separator, header, first_rows[0], keep_empty_cell_rows, memory_bytes
    )
    body.validate_row_count()
    builder = body.read_blocks(
        detect_numeric_columns(header.names, first_rows, options.decimal, is_numeric_candidate)
    )
    while builder.is_stale:
        builder = body.read_blocks(builder.numeric_columns)
    table = builder.build_table()
    if builder.numeric_columns.indices:
        table = replace(table, default_decimal_mark=builder.numeric_columns.detected_decimal_mark)
    return reject_non_data_rows(preamble.apply_declarations(table) if preamble else table)


@dataclass(frozen=True, slots=True)
class _BodyReader:
    """Reads the data rows, starting at `first_row`."""

    source: str
    file: BinaryIO
    separator: str
    header: TableHeader
    first_row: Row
    keep_empty_cell_rows: bool
    memory_bytes: float

    def validate_row_count(self) -> None:
        """Reject a file with too many rows before parsing them exhausts the memory."""
        width = len(self.header.names)
        if self.file.seek(0, io.SEEK_END) > min(MAX_ROWS * width, MAX_CELLS):
            self.file.seek(0)
            chunks = iter(partial(self.file.read, BLOCK_BYTES), b"")
            line_count = sum(chunk.count(b"\n") for chunk in chunks)
            validate_shape(self.source, line_count - self.first_row.line, width)

    def read_blocks(self, numeric_columns: NumericColumns) -> TableBuilder:
        builder = TableBuilder(self.source, self.header, numeric_columns, self.memory_bytes)
        width, separator = len(self.header.names), self.separator
        trailing_cell_count = max(len(self.first_row.cells) - width, 0)
        block_bytes = max(BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * width)
        cursor = TextCursor(self.source, self.file)
        with cursor.open_lines() as lines:
            for _ in islice(lines, self.first_row.line - 1):
                pass
        while block := cursor.peek_block(block_bytes):
            unambiguous = normalize_block(block, separator, trailing_cell_count)
            if unambiguous and builder.try_add_block(
                unambiguous.data, separator, cursor.line + unambiguous.row_lines
            ):
                cursor.offset += len(block)
                cursor.line += unambiguous.line_count
            else:
                with cursor.open_lines() as lines:
                    builder.add_rows(
                        self._split_rows_until(lines, cursor, cursor.offset + len(block))
                    )
        return builder

    def _split_rows_until(
        self, lines: Iterable[str], cursor: TextCursor, end_offset: int
    ) -> Iterator[Row]:
        """Yield rows through the first nonempty row that ends at or after `end_offset`."""
        all_rows = split_rows(lines, self.separator, f"{self.source}, ", cursor.line)
        for row in skip_empty_rows(
            all_rows, self.keep_empty_cell_rows, is_in_table=len(self.header.names) > 1
        ):
            yield row
            if cursor.offset >= end_offset and row.has_content:
                return
