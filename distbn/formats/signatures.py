"""Signatures: regular expressions that identify a text format by the start of its content."""

import re

LEADING_COMMENTS = r"(?:\s|//[^\n]*|#[^\n]*|/\*.*?\*/)*+"
# The remainder of a block's heading, up to its opening brace.
OPENING_BRACE = r"[^{\n]*+\s*+\{"


def matches_signature(signature: str | None, text: str) -> bool:
    """Return whether `signature` matches `text` after any leading whitespace."""
    return signature is not None and re.match(rf"\s*+(?:{signature})", text, re.DOTALL) is not None
