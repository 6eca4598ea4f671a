"""Substitutes for names that a file format cannot represent."""

import re
from collections.abc import Callable, Iterable, Sequence

_OPERATOR_NAMES = {"<=": "le", ">=": "ge", "<": "lt", ">": "gt", "≤": "le", "≥": "ge", "+": "plus"}


def sanitize_names(
    names: Sequence[str],
    is_allowed: Callable[[str], object],
    normalize: Callable[[str], str] = str,
) -> dict[str, str]:
    """Map each name to itself if `is_allowed(name)`, or else to a similar, unique identifier.

    The format treats two names as equal if `normalize` maps them to the same string. `is_allowed`
    must accept `x_` followed by ASCII letters, digits and underscores.
    """
    unchanged_names: dict[str, str] = {}
    for name in filter(is_allowed, names):
        unchanged_names.setdefault(normalize(name), name)
    used_names, renamed = set(unchanged_names), {}
    for name in names:
        if unchanged_names.get(normalize(name)) == name:
            renamed[name] = name
            continue
        stem = _create_identifier(name)
        candidate, suffix_number = stem, 1
        while not is_allowed(candidate) or normalize(candidate) in used_names:
            if is_allowed(candidate):
                suffix_number += 1
                candidate = f"{stem}_{suffix_number}"
            else:
                candidate = stem = f"x_{stem}"
        used_names.add(normalize(candidate))
        renamed[name] = candidate
    return renamed


def _create_identifier(name: str) -> str:
    from anyascii import anyascii

    expanded = re.sub(r"[<>]=?|[≤≥+]", lambda match: f" {_OPERATOR_NAMES[match[0]]} ", name)
    expanded = re.sub(r"(?<![\w\])])-(?=\d)", " minus ", expanded)
    return "_".join(re.findall(r"[A-Za-z0-9]+", anyascii(expanded))) or "x"


def format_renaming_notes(subject: str, pairs: Iterable[tuple[str, str]]) -> list[str]:
    """Return a note "Renamed `subject`: ..." on the `(old, new)` pairs that differ, if any."""
    changes = [f"{old!r} is {new}" for old, new in pairs if old != new]
    return [f"Renamed {subject}: {'; '.join(changes)}."] if changes else []
