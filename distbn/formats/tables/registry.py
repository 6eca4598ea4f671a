"""The registry of table file formats. A format's module is imported on first use."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import BinaryIO, NamedTuple

from distbn.formats.tables.cells import RawTable
from distbn.options.table_options import TableOptions


class ReaderSettings(NamedTuple):
    """What a table reader needs besides the file.

    A reader may parse a text column directly to floats, discarding the cells' text, only if
    `is_numeric_candidate(name)`. It rejects a table that does not fit in `memory_bytes`.
    """

    options: TableOptions
    is_numeric_candidate: Callable[[str], bool]
    memory_bytes: float


class TableFormat(NamedTuple):
    """A table format. `reader` is a "module:function" reference in this package.

    `reader(source, file, settings)` returns a `RawTable`; `source` is the path, for messages, and
    `file` is decompressed and seekable. The format matches a file that starts with one of the byte
    strings in `magic` or has one of `suffixes`.
    """

    reader: str
    magic: tuple[bytes, ...] = ()
    suffixes: tuple[str, ...] = ()
    has_sheets: bool = False

    def read_table(self, source: str, file: BinaryIO, settings: ReaderSettings) -> RawTable:
        table: RawTable = resolve_name(f"{__package__}.{self.reader}")(source, file, settings)
        return table


_DELIMITED = TableFormat("delimited:read_delimited", suffixes=(".csv", ".tsv", ".dat"))

# The first match is used, so a CSV file whose header starts with "PAR1" is not read as Parquet.
TABLE_FORMATS = (
    TableFormat("workbook:read_workbook", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), has_sheets=True),
    _DELIMITED,
    TableFormat("parquet:read_parquet", (b"PAR1",), (".parquet",)),
)


def detect_table_format(file: BinaryIO, suffix: str) -> TableFormat:
    """Return the first matching format, by default delimited text. Rewinds `file`."""
    prefix = file.read(max(len(magic) for entry in TABLE_FORMATS for magic in entry.magic))
    file.seek(0)
    for entry in TABLE_FORMATS:
        if prefix.startswith(entry.magic) or suffix in entry.suffixes:
            return entry
    return _DELIMITED
