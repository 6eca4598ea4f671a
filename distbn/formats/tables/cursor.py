"""A position in a text file, for reading in byte blocks or line by line."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO

from distbn.errors import InputError
from distbn.formats.tables.limits import MAX_LINE_CHARACTERS


class TextCursor:
    """Invariant: line number `line` starts at the byte `offset`."""

    def __init__(self, source: str, file: BinaryIO) -> None:
        self._source, self._file = source, file
        file.seek(0)
        self.offset = len(codecs.BOM_UTF8) if file.read(3) == codecs.BOM_UTF8 else 0
        self.line = 1

    def peek_block(self, max_bytes: int) -> bytes:
        """Return the complete lines within `max_bytes`, or the prefix of a longer line."""
        self._file.seek(self.offset)
        block = self._file.read(max_bytes)
        # A trailing CR may be the first byte of a CR LF, so it does not end a line.
        end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
        return block[:end] or block.removesuffix(b"\r") or block

    @contextmanager
    def open_lines(self) -> Iterator[Iterator[str]]:
        """Iterate over lines, advancing the cursor past each line that is consumed."""
        self._file.seek(self.offset)
        text = io.TextIOWrapper(self._file, "utf-8", newline="")
        try:
            yield self._iterate_lines(text)
        finally:
            text.detach()  # Otherwise closing the wrapper closes the file.

    def _iterate_lines(self, text: TextIO) -> Iterator[str]:
        while line := text.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{self._source}, line {self.line}: the line is longer than the limit of "
                    f"{MAX_LINE_CHARACTERS:,} characters. Check that the file is a table."
                )
            self.offset += len(line.encode())
            self.line += 1
            yield line
