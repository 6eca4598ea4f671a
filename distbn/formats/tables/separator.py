"""Detects the separator of a delimited text file."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

SEPARATORS = "\t;,|"
_DECLARATION = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)


def find_declared_separator(lines: Sequence[str]) -> str | None:
    """Return the separator of Excel's optional first line, such as `sep=;`."""
    match = _DECLARATION.fullmatch(lines[0]) if lines else None
    return match[1] if match else None


def detect_separator(lines: Sequence[str], suffix: str) -> str:
    """Return the separator that splits the most `lines` into the same number of cells."""
    agreement = dict.fromkeys(SEPARATORS, 0)
    for separator in SEPARATORS:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            widths.update(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
        unsplit_count = widths.pop(1, 0)
        if widths.total() >= unsplit_count or (widths and separator in lines[0]):
            agreement[separator] = max(widths.values(), default=0)
    best = max(agreement, key=agreement.__getitem__)
    if suffix == ".dat" and not agreement[best] * 2 > len(lines):
        return " "
    if agreement[best]:
        return best
    token_counts = {len(line.split()) for line in lines}
    is_space_separated = len(token_counts) == 1 and token_counts != {1}
    return "," if suffix in (".csv", ".tsv") and not is_space_separated else " "
