"""Progress on stderr: a live view on a terminal, and log lines otherwise."""

import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from distbn.cli.views.text import format_bounds, print_notes, print_stderr
from distbn.results.progress import Progress, ProgressCallback
from distbn.text import format_count

if TYPE_CHECKING:
    from distbn.cli.views.live import LiveView

# Most runs finish within this delay, and so never import rich.
_LIVE_VIEW_DELAY_SECONDS = 0.7
# A long run prints the notes on its input early, so that the user can still abort it.
_NOTES_DELAY_SECONDS = 3.0
_CHANGED_LINE_INTERVAL_SECONDS = 1.0
_UNCHANGED_LINE_INTERVAL_SECONDS = 30.0


@contextmanager
def open_progress_view() -> Iterator[ProgressCallback]:
    is_terminal = sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")
    with closing(_ProgressView(is_terminal)) as view:
        yield view.update_progress


def _format_progress_line(progress: Progress) -> str:
    """Return the log line for `progress`, without its timestamp."""
    if progress.activity:
        return f"{progress.activity}  {format_count(progress.workers, 'worker')}"
    parts = [f"scoring {progress.scored:.0%}" if progress.phase == "scoring" else "search"]
    parts += format_bounds(progress)
    if progress.phase == "search":
        parts.append(f"{progress.open_subproblems:,} open")
    if progress.workers:
        parts.append(format_count(progress.workers, "worker"))
    return "  ".join(parts)


class _ProgressView:
    def __init__(self, is_terminal: bool) -> None:
        self._is_terminal = is_terminal
        self._start_time = time.monotonic()
        self._live: LiveView | None = None
        self._printed_notes: set[str] = set()
        self._last_line, self._last_phase, self._last_line_seconds = "", "", -math.inf
        self._pending_progress: Progress | None = None

    def update_progress(self, progress: Progress) -> None:
        if progress.phase == "reading":
            return
        elapsed_seconds = time.monotonic() - self._start_time
        if elapsed_seconds >= _NOTES_DELAY_SECONDS:
            print_notes(note for note in progress.notes if note not in self._printed_notes)
            self._printed_notes.update(progress.notes)
        if not self._is_terminal:
            self._log_progress(progress)
        elif elapsed_seconds >= _LIVE_VIEW_DELAY_SECONDS:
            from distbn.cli.views.live import LiveView

            self._live = self._live or LiveView()
            self._live.update_progress(progress)

    def close(self) -> None:
        if self._live:
            self._live.close()
        if self._pending_progress:
            self._print_line(self._pending_progress)

    def _log_progress(self, progress: Progress) -> None:
        has_changed = _format_progress_line(progress) != self._last_line
        self._pending_progress = progress if has_changed else None
        # The interval grows with the elapsed time, which keeps the log of a long run short.
        interval_seconds = max(
            _CHANGED_LINE_INTERVAL_SECONDS if has_changed else _UNCHANGED_LINE_INTERVAL_SECONDS,
            progress.seconds / 100,
        )
        if (
            progress.phase != self._last_phase
            or progress.seconds - self._last_line_seconds >= interval_seconds
        ):
            self._print_line(progress)

    def _print_line(self, progress: Progress) -> None:
        self._last_line, self._last_phase = _format_progress_line(progress), progress.phase
        self._last_line_seconds, self._pending_progress = progress.seconds, None
        print_stderr(f"{progress.seconds:7.1f} s  {self._last_line}")
