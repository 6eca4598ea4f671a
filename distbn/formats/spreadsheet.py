"""CSV output that a spreadsheet application cannot interpret as formulas."""

import re
from collections.abc import Iterable, Sequence

# A formula that already starts with apostrophes gets another, so escaping is injective.
_FORMULA = re.compile(r"'*\s*[=+\-@].|'*[\t\r]", re.DOTALL)
_NEEDS_QUOTES = re.compile(r'[",\r\n]|^\s|\s$')
_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")


def escape_formula(name: str) -> str:
    """Prefix `name` with an apostrophe if a spreadsheet would evaluate it as a formula."""
    return f"'{name}" if _FORMULA.match(name) and not _NUMBER.fullmatch(name) else name


def unescape_formula(cell: str) -> str:
    """Invert `escape_formula`."""
    return cell[1:] if cell.startswith("'") and escape_formula(cell[1:]) == cell else cell


def format_csv(rows: Iterable[Sequence[str]]) -> str:
    return "".join(_format_line([escape_formula(cell) for cell in row]) for row in rows)


def format_csv_cell(name: str) -> str:
    return format_csv([[name]]).removesuffix("\n")


def _format_line(cells: Sequence[str]) -> str:
    """Unlike the csv module, also quote cells with leading or trailing whitespace."""
    quoted = (
        '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell
        for cell in cells
    )
    return (",".join(quoted) or '""') + "\n"
