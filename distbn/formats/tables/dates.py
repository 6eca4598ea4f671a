"""Detects date columns, and converts dates to days since 1970."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from distbn.arrays import Floats

_TIME = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m|z|utc|[+-]\d\d:?\d*)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}"
    rf"|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
)
_DATE = re.compile(rf"(?:{_DAY})(?:[ t]{_TIME})?|{_TIME}", re.IGNORECASE)
_DATE_FORMATS = (
    "%Y/%m/%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%b-%Y",
    "%d %b %Y",
    "%b %d, %Y",
)


def is_date_column(texts: Sequence[str]) -> bool:
    """Return whether most of the first 100 `texts` are dates or times of day."""
    sample = texts[:100]
    return 2 * sum(_DATE.fullmatch(text) is not None for text in sample) > len(sample)


def parse_epoch_days(texts: Sequence[str]) -> Floats | None:
    """Parse dates of one format. Return None if no format matches or two disagree (01/02/2024)."""
    interpretations = []
    for date_format in (None, *_DATE_FORMATS):
        try:
            interpretations.append([_parse_epoch_day(text, date_format) for text in texts])
        except ValueError:
            continue
    return (
        np.array(interpretations[0])
        if interpretations and interpretations[0] == interpretations[-1]
        else None
    )


def _parse_epoch_day(text: str, date_format: str | None) -> float:
    timestamp = (
        datetime.strptime(text, date_format) if date_format else datetime.fromisoformat(text)
    )
    return timestamp.replace(tzinfo=timestamp.tzinfo or UTC).timestamp() / 86400
