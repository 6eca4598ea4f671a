"""The raw table, before type inference."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from distbn.arrays import Bools, Floats, Ints
from distbn.errors import InputError

MISSING_MARKERS = frozenset({"", "na", "n/a", "nan", "?", ".", "#n/a", "<na>", "\\n"})
# "null" can be a valid label, so it means missing only in a numeric column.
NUMERIC_MISSING_MARKERS = MISSING_MARKERS | {"null"}
type Codes = NDArray[np.unsignedinteger]


def is_missing(text: str) -> bool:
    return text.lower() in MISSING_MARKERS


def select_code_dtype(text_count: int) -> np.dtype[Any]:
    """Return the smallest unsigned dtype that can index `text_count` texts."""
    return np.min_scalar_type(max(text_count - 1, 0))


def format_number(number: float) -> str:
    """Format `number` as a label: an integer without a decimal point, and NaN as ""."""
    return "" if number != number else repr(number + 0.0).removesuffix(".0")


@dataclass(frozen=True)
class TextCells:
    """A dictionary-encoded column. Invariant: `texts` are distinct, and each occurs in `codes`.

    `is_categorical` is set if the source declares the column as categorical.
    """

    texts: list[str]
    codes: Codes
    is_categorical: bool = False

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.texts))

    @cached_property
    def missing_text_mask(self) -> Bools:
        return np.array([len(text) < 5 and is_missing(text) for text in self.texts], bool)

    def compute_missing_mask(self) -> Bools:
        if self.missing_text_mask.any():
            return self.missing_text_mask[self.codes]
        return np.zeros(len(self.codes), bool)

    def find_first_row(self, text_mask: Bools) -> int:
        return int(text_mask[self.codes].argmax())

    def get_text(self, row: int) -> str:
        return self.texts[self.codes[row]]

    def take_rows(self, rows: Ints) -> TextCells:
        return build_text_cells(self.texts, self.codes[rows], self.is_categorical)

    def to_text_cells(self) -> TextCells:
        return self


@dataclass(frozen=True)
class NumericCells:
    """A numeric column, with NaN for missing cells, and the decimal mark used in the source."""

    values: Floats
    decimal_mark: str = "."

    def compute_missing_mask(self) -> Bools:
        return np.isnan(self.values)

    def get_text(self, row: int) -> str:
        return format_number(float(self.values[row]))

    def take_rows(self, rows: Ints) -> NumericCells:
        return NumericCells(self.values[rows], self.decimal_mark)

    def to_text_cells(self) -> TextCells:
        distinct = np.unique(self.values)
        codes = distinct.searchsorted(self.values).astype(select_code_dtype(len(distinct)))
        return TextCells([format_number(number) for number in distinct.tolist()], codes)


Cells = TextCells | NumericCells


def build_text_cells(
    texts: Sequence[str], codes: NDArray[Any], is_categorical: bool = False
) -> TextCells:
    """Drop the texts that no code refers to, then apply `merge_equivalent_texts`."""
    # Fast path: the first rows usually contain every label.
    is_used = np.bincount(codes[:10_000], minlength=len(texts)) > 0
    if not is_used.all():
        is_used = np.bincount(codes, minlength=len(texts)) > 0
    used = list(compress(texts, is_used.tolist()))
    code_map = (np.cumsum(is_used) - 1).astype(select_code_dtype(len(used)))
    return merge_equivalent_texts(used, remap_codes(codes, code_map), is_categorical)


def merge_equivalent_texts(
    texts: Sequence[str], codes: Codes, is_categorical: bool = False
) -> TextCells:
    """Merge texts that are equal after stripping and NFC normalisation. Every text must occur."""
    cleaned = [text.strip().strip("\0").strip() for text in texts]
    if not all(map(str.isascii, cleaned)):
        cleaned = [unicodedata.normalize("NFC", text) for text in cleaned]
    if len(set(cleaned)) == len(cleaned):
        return TextCells(cleaned, codes, is_categorical)
    code_by_text: dict[str, int] = {}
    code_map = np.array(
        [code_by_text.setdefault(text, len(code_by_text)) for text in cleaned], codes.dtype
    )
    return TextCells(list(code_by_text), remap_codes(codes, code_map), is_categorical)


def remap_codes(codes: NDArray[Any], code_map: Codes) -> Codes:
    """Return `code_map[codes]` as a new array."""
    if (code_map == np.arange(len(code_map))).all():
        return codes.astype(code_map.dtype)
    if codes.dtype == code_map.dtype == np.uint8:  # numpy would first widen every code to 8 bytes.
        translation_table = code_map.tobytes().ljust(256)[:256]
        return np.frombuffer(bytearray(codes.data).translate(translation_table), np.uint8)
    return code_map.take(codes)


def describe_data_row(row: int) -> str:
    return f"data row {row + 1}"


@dataclass(frozen=True)
class RawTable:
    """Named columns of equal length. `describe_row(index)` gives a row's location in `source`.

    `default_decimal_mark`, if known, applies to columns whose own decimal mark is ambiguous.
    """

    source: str
    names: list[str]
    columns: list[Cells]
    row_count: int
    describe_row: Callable[[int], str] = describe_data_row
    notes: tuple[str, ...] = ()
    default_decimal_mark: str | None = None

    def get_column(self, name: str) -> Cells:
        return self.columns[self.names.index(name)]

    def filter_rows(self, row_mask: Bools) -> RawTable:
        rows, describe_row = np.flatnonzero(row_mask), self.describe_row
        return replace(
            self,
            columns=[cells.take_rows(rows) for cells in self.columns],
            row_count=len(rows),
            describe_row=lambda row: describe_row(int(rows[row])),
        )

    def add_notes(self, *notes: str) -> RawTable:
        return replace(self, notes=(*self.notes, *notes))

    def create_error(self, name: str, row: int | None, message: str) -> InputError:
        location = "" if row is None else f", {self.describe_row(row)}"
        return InputError(f"{self.source}{location}, column {name!r}: {message}")


def quote_cell(text: str) -> str:
    """Quote `text` for a message, truncated to 40 characters."""
    return repr(text if len(text) <= 40 else text[:40] + "...")
