"""Unambiguous blocks: text that pyarrow and the csv module split identically.

`split_rows` defines how lines split into cells. Most blocks are unambiguous, and pyarrow parses
them directly, ten times as fast. Other blocks are split by `split_rows` and reformatted first.
"""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from distbn.arrays import Ints
from distbn.formats.rows import normalize_spaces
from distbn.formats.tables.limits import MAX_LINE_CHARACTERS
from distbn.formats.tables.separator import SEPARATORS

type _Bytes = NDArray[np.uint8]

# Every block starts with this, since pyarrow would strip a byte-order mark from the first cell.
_BLOCK_PREFIX = b"\n"
_IS_FILLER = np.array([char.isspace() or char in SEPARATORS + '"' for char in map(chr, range(128))])


def format_unambiguous_block(rows: Iterable[Sequence[str]]) -> bytes:
    """Format `rows` as an unambiguous comma-separated block."""
    text = io.StringIO(newline="")
    csv.writer(text).writerows(rows)
    return _BLOCK_PREFIX + text.getvalue().encode()


class UnambiguousBlock(NamedTuple):
    """`data` is input for pyarrow, and `row_lines` has the 0-based line index of each row."""

    data: bytes
    row_lines: Ints
    line_count: int


def normalize_block(
    lines: bytes, separator: str, trailing_cell_count: int
) -> UnambiguousBlock | None:
    """Return complete `lines` as an unambiguous block, or None if they are ambiguous.

    Invalid UTF-8 raises `UnicodeDecodeError`, unless None is returned first. Up to one run of
    `trailing_cell_count` empty cells beyond the table's width is removed from each line.
    """
    if separator not in SEPARATORS + " " or not lines.endswith((b"\n", b"\r")):
        return None
    block = _BLOCK_PREFIX + lines
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if separator == " ":
        block = normalize_spaces(block.decode()).encode().replace(b" \n", b"\n")
        if b"  " in block or b"\n " in block or b" \n" in block:
            return None
    data = np.frombuffer(block, np.uint8)
    newline_offsets = np.flatnonzero(data == ord("\n"))
    lengths = np.diff(newline_offsets) - 1
    row_lines = np.flatnonzero(lengths)
    if (
        lengths.max() + len("\r\n") >= MAX_LINE_CHARACTERS
        or (lengths.max() > csv.field_size_limit() and _may_have_long_cell(data, separator))
        or (b'"' in block and not _is_well_quoted(data, separator))
        or _has_empty_row(block, newline_offsets[row_lines] + 1, separator)
    ):
        return None
    if trailing_cell_count:
        block = block.replace(separator.encode() * trailing_cell_count + b"\n", b"\n")
    return UnambiguousBlock(block, row_lines, len(lengths))


def _may_have_long_cell(data: _Bytes, separator: str) -> bool:
    is_quoted = np.logical_xor.accumulate(data == ord('"'))
    ends = np.flatnonzero(((data == ord("\n")) | (data == ord(separator))) & ~is_quoted)
    return bool(np.diff(ends, append=len(data)).max() > csv.field_size_limit())


def _is_well_quoted(data: _Bytes, separator: str) -> bool:
    """Return whether all quotes follow RFC 4180, or no quote is at the start of a cell."""
    is_quote = data == ord('"')
    is_boundary = is_quote | (data == ord("\n")) | (data == ord(separator))
    offsets_before_quotes = np.flatnonzero(is_quote[1:])
    opening, closing = (
        is_boundary[offsets_before_quotes[::2]],
        is_boundary[2:][offsets_before_quotes[1::2]],
    )
    if len(opening) == len(closing) and opening.all() and closing.all():
        return True
    return not (
        is_boundary[offsets_before_quotes] | (data[offsets_before_quotes] == ord(" "))
    ).any()


def _has_empty_row(block: bytes, starts: Ints, separator: str) -> bool:
    """Return whether any nonempty line consists only of whitespace and empty cells."""
    data = np.frombuffer(block, np.uint8)
    first_bytes = data[starts + (data[starts] == ord('"'))]
    if block.isascii() and not _IS_FILLER[first_bytes].any():
        return False
    return bool(re.search(rf'\n(?!\n)[\s{separator}"]*?\n', block.decode()))
