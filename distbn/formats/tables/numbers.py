"""Parses formatted numbers: 1234.5, 1,234.5, 1.234,5, 1 234,5, $12, 12%, and (12) for -12."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from distbn.arrays import Floats

_UNIT = re.compile("[%$¢£¥\u20a0-\u20bf]")
_GROUP_MARKS = {".": ", '\u2019", ",": ". '\u2019"}
_PATTERNS = {
    decimal_mark: re.compile(
        rf"[+-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}([{groups}])[0-9]{{3}}(?:\1[0-9]{{3}})*)"
        rf"(?:[{decimal_mark}][0-9]*)?|[{decimal_mark}][0-9]+)(?:e[+-]?[0-9]+)?|[+-]?inf(?:inity)?",
        re.IGNORECASE | re.ASCII,
    )
    for decimal_mark, groups in _GROUP_MARKS.items()
}


def parse_numbers(texts: Sequence[str], decimal_mark: str) -> Floats:
    """Parse `texts` with `decimal_mark`, giving NaN for those that are not numbers.

    The first currency or percent sign found is stripped; a text with a different sign gives NaN.
    """
    joined = "".join(texts)
    # `float` would accept 1_2 as 12.
    if "_" not in joined and (decimal_mark == "." or "." not in joined):
        with suppress(ValueError):
            return np.array([float(text.replace(decimal_mark, ".") or "nan") for text in texts])
    unit = match[0] if (match := _UNIT.search(joined)) else ""
    if unit == "%" and 2 * joined.count(unit) <= sum(map(bool, texts)):
        unit = ""
    elif unit == "%":  # Next to 5%, a bare 0.05 is ambiguous: 5% or 0.05%.
        texts = [text if unit in text or text == "0" else "" for text in texts]
    return np.array(
        [_parse_formatted_number(text.replace(unit, ""), decimal_mark) for text in texts]
    )


def is_number(text: str) -> bool:
    return any(not np.isnan(parse_numbers([text], decimal_mark)[0]) for decimal_mark in ".,")


def detect_decimal_mark(texts: Sequence[str]) -> str | None:
    """Return the decimal mark with which more of `texts` parse, or None on a tie."""
    joined = "".join(texts)
    if "," not in joined and "." not in joined:
        return None
    marked_texts = list(islice((text for text in texts if "," in text or "." in text), 200))
    point_count, comma_count = (
        np.count_nonzero(~np.isnan(parse_numbers(marked_texts, decimal_mark)))
        for decimal_mark in ".,"
    )
    return None if point_count == comma_count else "." if point_count > comma_count else ","


def detect_common_decimal_mark(columns: Iterable[Sequence[str]]) -> str | None:
    """Return the decimal mark if all columns with a detectable mark agree, or else None."""
    marks = {detect_decimal_mark(texts[:200]) for texts in columns} - {None}
    return marks.pop() if len(marks) == 1 else None


def _parse_formatted_number(text: str, decimal_mark: str) -> float:
    text = unicodedata.normalize("NFKC", text) if _can_normalize(text) else text
    text = text.strip().replace("\u2212", "-")
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1].strip()
    match = _PATTERNS[decimal_mark].fullmatch(text)
    return (
        float(match[0].replace(match[1] or "", "").replace(decimal_mark, ".")) if match else np.nan
    )


def _can_normalize(text: str) -> bool:
    """Return whether `text` is non-ASCII and has no superscript that NFKC would make a digit."""
    return not text.isascii() and all(unicodedata.category(char) != "No" for char in text)
