"""Formatting of names, paths and scores, and writing to stdout and stderr."""

import contextlib
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from distbn.errors import DistbnError
from distbn.formats.json_text import format_json
from distbn.results.progress import Progress
from distbn.results.run_status import ProgressRecord


def escape_unprintable(text: str, keep_newlines: bool = False) -> str:
    """Escape control characters, so that a name cannot move the cursor or inject a line."""
    return "".join(
        character
        if character.isprintable() or (keep_newlines and character == "\n")
        else character.encode("unicode_escape").decode()
        for character in text
    )


def format_name(name: str) -> str:
    """Quote a name that could be misread as two names, or as part of an arrow."""
    return name if re.fullmatch(r"\w+([.-]\w+)*", name) else repr(name)


def format_path(path: Path) -> str:
    """Return `path` quoted for a shell."""
    return escape_unprintable(shlex.quote(str(path)))


def format_score(score: float) -> str:
    return f"{score:.4f}" if abs(score) < 1e12 else f"{score:.10g}"


def format_bounds(record: Progress | ProgressRecord) -> Iterator[str]:
    """Yield the known values with labels. A search-space bound equal to `bound` is omitted."""
    values = {"score": record.score, "bound": record.bound, "gap": record.gap}
    if record.search_space_bound != record.bound:
        values["search-space bound"] = record.search_space_bound
        values["search-space gap"] = record.search_space_gap
    yield from (
        f"{label} {format_score(value)}" for label, value in values.items() if value is not None
    )


def truncate_rows(rows: Sequence[str], max_rows: int, remainder_location: str) -> Iterator[str]:
    """Yield `max_rows` indented rows, then the count of the others and `remainder_location`."""
    yield from (f"  {row}" for row in rows[:max_rows])
    if len(rows) > max_rows:
        yield f"  and {len(rows) - max_rows:,} more, {remainder_location}"


def format_notes(notes: Sequence[str]) -> Iterator[str]:
    if notes:
        yield "Notes"
        yield from (f"  {escape_unprintable(note)}" for note in notes)


def print_output(output: dict[str, Any] | Iterable[str]) -> None:
    """Write a command's output to stdout: a JSON object, or lines."""
    text = format_json(output) if isinstance(output, dict) else "\n".join([*output, ""])
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        raise  # A reader such as `head` closed the pipe; typer then exits silently.
    except OSError as error:
        raise DistbnError(f"stdout: cannot be written ({error.strerror}).") from None


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print_stderr(f"note: {escape_unprintable(note)}")


def print_stderr(message: str) -> None:
    """Write a line to stderr, ignoring errors: a closed stderr must not abort a run."""
    with contextlib.suppress(OSError):
        print(message, file=sys.stderr, flush=True)
