"""Selects the columns of a text file that are parsed directly as floats.

Dictionary-encoding the text of a million distinct numbers takes ten times the time and memory.
"""

import re
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass

import numpy as np

from distbn.formats.rows import Row
from distbn.formats.tables.cells import NUMERIC_MISSING_MARKERS
from distbn.formats.tables.numbers import detect_common_decimal_mark, parse_numbers
from distbn.formats.tables.type_inference import (
    MAX_CODE_COUNT,
    MAX_SMALL_CODE_COUNT,
    is_zero_padded,
)


@dataclass(frozen=True, slots=True)
class NumericColumns:
    """`indices` are column indices; `integer_indices` are those with only integers in the sample.

    `detected_decimal_mark` is the `decimal` option if set, or else the mark detected in the sample.
    """

    indices: Set[int] = frozenset()
    integer_indices: Set[int] = frozenset()
    detected_decimal_mark: str | None = None

    @property
    def decimal_mark(self) -> str:
        return self.detected_decimal_mark or "."

    def exclude_columns(self, indices: Set[int]) -> NumericColumns:
        return NumericColumns(
            self.indices - indices, self.integer_indices - indices, self.detected_decimal_mark
        )

    def may_contain_padded_integers(self, block: bytes, separator: str) -> bool:
        """Return whether `block` has a zero-padded cell, which makes integers categorical."""
        if not self.integer_indices:
            return False
        data = np.frombuffer(block, np.uint8)
        starts = (data[:-2] <= ord('"')) | (data[:-2] == ord(separator))
        return bool((starts & (data[1:-1] == ord("0")) & (data[2:] - ord("0") < 10)).any())


def detect_numeric_columns(
    names: Sequence[str],
    sample: Sequence[Row],
    decimal: str | None,
    is_numeric_candidate: Callable[[str], bool],
) -> NumericColumns:
    """Select columns for which `is_numeric_candidate(name)` holds and `sample` has many numbers."""
    rows = (row.cells[: len(names)] for row in sample if len(row.cells) >= len(names))
    distinct_texts = (map(str.strip, dict.fromkeys(cells)) for cells in zip(*rows, strict=True))
    columns = [
        [text for text in column_texts if text.lower() not in NUMERIC_MISSING_MARKERS]
        for column_texts in distinct_texts
    ]
    detected_mark = decimal or detect_common_decimal_mark(columns)
    mark = detected_mark or "."
    number_pattern = re.compile(rf"[+-]?[0-9]{{0,15}}(?:[{mark}][0-9]+)?(?:[eE][+-]?[0-9]{{1,2}})?")
    fractional_indices, integer_indices = set(), set()
    for j, texts in enumerate(columns):
        is_numeric = len(texts) > MAX_SMALL_CODE_COUNT and all(map(number_pattern.fullmatch, texts))
        if is_numeric and not any(map(is_zero_padded, texts)) and is_numeric_candidate(names[j]):
            if (parse_numbers(texts, mark) % 1 > 0).any():
                fractional_indices.add(j)
            elif len(texts) > MAX_CODE_COUNT:
                integer_indices.add(j)
    return NumericColumns(fractional_indices | integer_indices, integer_indices, detected_mark)
