"""Aligned columns of text."""

from collections.abc import Sequence

from distbn.cli.views.text import truncate_rows


def format_table(
    rows: Sequence[Sequence[str]], alignments: str, max_rows: int | None = None
) -> list[str]:
    """Return the first `max_rows` rows as indented lines, and a line that counts the others.

    `alignments` has one character per column: `<` for left and `>` for right.
    """
    widths = [max(map(len, column)) for column in zip(*rows[:max_rows], strict=True)]
    specs = [f"{alignment}{width}" for alignment, width in zip(alignments, widths, strict=True)]
    lines = ["  ".join(map(format, row, specs, strict=True)).rstrip() for row in rows]
    return list(truncate_rows(lines, max_rows or len(lines), "which --json lists"))
