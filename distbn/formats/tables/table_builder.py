"""Accumulates the rows of a text file or worksheet into columns, block by block, with pyarrow."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from distbn.arrays import Ints
from distbn.errors import InputError
from distbn.formats.rows import Row
from distbn.formats.tables.arrow import convert_parsed_text_column, convert_to_float64
from distbn.formats.tables.blocks import format_unambiguous_block
from distbn.formats.tables.cells import NUMERIC_MISSING_MARKERS, Cells, NumericCells, RawTable
from distbn.formats.tables.header import TableHeader
from distbn.formats.tables.limits import validate_memory_use, validate_shape
from distbn.formats.tables.non_data_rows import create_repeated_header_error
from distbn.formats.tables.numeric_columns import NumericColumns

_BATCH_CELLS = 500_000
# The system allocator lets numpy reuse the memory that a parsed block frees.
_MEMORY_POOL = pa.system_memory_pool()
_TEXT_TYPE = pa.dictionary(pa.int32(), pa.string())
# Other missing-value markers make the column parse as text, which is slower but equivalent.
_NULL_VALUES = [
    space + variant
    for text in sorted(NUMERIC_MISSING_MARKERS)
    for variant in {text, text.upper(), text.title(), text.replace("nan", "NaN")}
    for space in ("", " ")
]


class TableBuilder:
    """Accumulates rows. The columns in `numeric_columns` are parsed as floats, others as text.

    A column is removed from `numeric_columns` at its first cell that is not a plain number. If
    previous blocks were already parsed as floats, `is_stale` is set, and the caller must restart.
    """

    def __init__(
        self,
        source: str,
        header: TableHeader,
        numeric_columns: NumericColumns,
        memory_bytes: float = math.inf,
    ) -> None:
        if not header.names:
            raise InputError(f"{source}: no column has a name. Check that the file is a table.")
        validate_shape(source, 0, len(header.names))
        self._source, self._header, self._memory_bytes = source, header, memory_bytes
        self._texts: dict[int, list[pa.Array]] = defaultdict(list)
        self._numbers: dict[int, bytearray] = defaultdict(bytearray)
        self._lines: list[Ints] = []
        self._row_count = self._used_bytes = 0
        self.is_stale = False
        self._set_numeric_columns(numeric_columns)

    def try_add_block(self, block: bytes, separator: str, lines: Ints) -> bool:
        """Append `block` and return True if each of `lines` is one row of the expected types."""
        table = self._parse_block(block, separator)
        if table is None or table.num_rows != len(lines):
            return False
        self._append_table(table, lines)
        return True

    def add_rows(self, rows: Iterable[Row]) -> None:
        rows, width = iter(rows), len(self._header.names)
        while batch := list(islice(rows, _BATCH_CELLS // width)):
            cells = [row.fit_to_width(self._source, width) for row in batch]
            block = format_unambiguous_block(cells)
            if (table := self._parse_block(block, ",")) is None:
                if width > 1 and self._header.names in cells:
                    line = batch[cells.index(self._header.names)].line
                    raise create_repeated_header_error(self._source, f"line {line}")
                self._set_numeric_columns(
                    self.numeric_columns.exclude_columns(self._find_non_numeric_columns(cells))
                )
                table = self._parse_block(block, ",")
            self._append_table(table, np.array([row.line for row in batch]))

    def build_table(self) -> RawTable:
        source, header, lines = self._source, self._header, self._lines
        # `pop` frees each column's chunks before the next column is converted.
        columns: list[Cells] = [
            NumericCells(np.frombuffer(self._numbers.pop(j)), self.numeric_columns.decimal_mark)
            if j in self.numeric_columns.indices
            else convert_parsed_text_column(pa.chunked_array(self._texts.pop(j)))
            for j in range(len(header.names) if lines else 0)
        ]

        def describe_row(row: int) -> str:
            return f"line {np.concatenate(lines)[row]}"

        return RawTable(
            source,
            header.names[: len(columns)],
            columns,
            self._row_count,
            describe_row,
            header.notes,
        )

    def _set_numeric_columns(self, numeric_columns: NumericColumns) -> None:
        self.numeric_columns = numeric_columns
        self.is_stale |= bool(self._lines)
        self._parser = _BlockParser(
            len(self._header.names), numeric_columns.indices, numeric_columns.decimal_mark
        )

    def _parse_block(self, block: bytes, separator: str) -> pa.Table | None:
        if self.numeric_columns.may_contain_padded_integers(block, separator):
            self._set_numeric_columns(
                self.numeric_columns.exclude_columns(self.numeric_columns.integer_indices)
            )
        return self._parser.parse_block(block, separator)

    def _find_non_numeric_columns(self, cells: Sequence[Sequence[str]]) -> set[int]:
        parser = _BlockParser(1, [0], self.numeric_columns.decimal_mark)
        columns = {
            j: format_unambiguous_block([row[j]] for row in cells)
            for j in self.numeric_columns.indices
        }
        return {j for j, column in columns.items() if parser.parse_block(column, ",") is None}

    def _append_table(self, table: pa.Table, lines: Ints) -> None:
        self._row_count += len(lines)
        validate_shape(self._source, self._row_count, len(self._header.names))
        self._used_bytes += table.get_total_buffer_size() + lines.nbytes
        validate_memory_use(self._source, self._used_bytes, self._memory_bytes)
        for j, column in enumerate(table.columns):
            if j in self.numeric_columns.indices:
                self._numbers[j] += convert_to_float64(column).data
            else:
                self._texts[j] += column.chunks
        self._lines.append(lines)


class _BlockParser:
    def __init__(self, width: int, numeric_indices: Collection[int], decimal_mark: str) -> None:
        types = {str(j): pa.float64() if j in numeric_indices else _TEXT_TYPE for j in range(width)}
        self._read_options = ReadOptions(column_names=list(types), use_threads=False)
        self._convert_options = ConvertOptions(
            column_types=types,
            null_values=_NULL_VALUES,
            decimal_point=decimal_mark,
            check_utf8=False,
        )

    def parse_block(self, block: bytes, separator: str) -> pa.Table | None:
        """Return None if a row has the wrong width or a numeric column has a non-numeric cell."""
        # Parse as one block, since pyarrow splits blocks at newlines even inside quotes.
        self._read_options.block_size = len(block)
        parse_options = ParseOptions(delimiter=separator)
        try:
            return read_csv(
                pa.BufferReader(block),
                self._read_options,
                parse_options,
                self._convert_options,
                _MEMORY_POOL,
            )
        except pa.ArrowInvalid:
            return None
        except pa.ArrowCancelled:
            # pyarrow cancels on SIGINT or SIGTERM, even if the signal handler lets the run
            # continue.
            return self.parse_block(block, separator)
