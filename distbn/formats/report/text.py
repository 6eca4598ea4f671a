"""Formats numbers and user-supplied text for the report."""

import math
import re

from distbn.formats.report.content import LossInterval

# Control characters, bidirectional overrides, surrogates and noncharacters.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def escape_unprintable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def format_score(score: float) -> str:
    return _use_minus_sign(f"{score:,.4f}" if abs(score) < 1e12 else f"{score:.10g}")


def format_difference(difference: float) -> str:
    """Format a score difference to at least three significant digits, so only 0 prints as 0."""
    return _use_minus_sign(
        f"{difference:,.0f}" if 100 <= abs(difference) < 1e9 else f"{difference + 0.0:.3g}"
    )


def format_loss(loss: LossInterval) -> str:
    if loss.low == loss.high:
        return "∞" if loss.low == math.inf else format_difference(loss.low)
    if loss.high == math.inf:
        return f"≥ {format_difference(loss.low)}"
    return f"{format_difference(loss.low)} to {format_difference(loss.high)}"


def format_percentage(fraction: float) -> str:
    """Format `fraction`; only exactly 0 and 1 print as 0% and 100%."""
    if 0 < fraction < 0.01:
        return "<1%"
    return ">99%" if 0.99 < fraction < 1 else f"{fraction:.0%}"


def _use_minus_sign(text: str) -> str:
    return text.replace("-", "\N{MINUS SIGN}")
