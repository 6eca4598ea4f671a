"""The live terminal view of the score, both bounds and their gaps."""

import math
import time

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from distbn.cli.views.text import format_score
from distbn.results.progress import Progress
from distbn.text import format_count

_FRAME_SECONDS = 0.1
_BAR_WIDTH = 36


class LiveView:
    """Renders on stderr from the caller's thread, and erases itself when closed."""

    def __init__(self) -> None:
        console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._live = Live(
            console=console, auto_refresh=False, transient=True, redirect_stdout=False
        )
        self._live.start()
        self._last_frame_time = -math.inf
        self._max_gap = self._max_search_space_gap = 0.0

    def update_progress(self, progress: Progress) -> None:
        self._max_gap = max(self._max_gap, progress.gap or 0.0)
        self._max_search_space_gap = max(
            self._max_search_space_gap, progress.search_space_gap or 0.0
        )
        if time.monotonic() - self._last_frame_time >= _FRAME_SECONDS:
            self._last_frame_time = time.monotonic()
            self._live.update(self._render_frame(progress), refresh=True)

    def close(self) -> None:
        self._live.stop()

    def _render_frame(self, progress: Progress) -> RenderableType:
        grid = Table.grid(padding=(0, 2))
        grid.add_column(style="dim")
        grid.add_column(justify="right", min_width=14)
        grid.add_column()
        grid.add_row("scoring", f"{progress.scored:.0%}", _render_bar(progress.scored))
        if progress.score is not None:
            grid.add_row(
                "score", format_score(progress.score), "primal bound: the best network so far"
            )
        if progress.bound is not None:
            grid.add_row(
                "bound", format_score(progress.bound), "dual bound: no network scores higher"
            )
        if progress.gap is not None:
            grid.add_row("gap", *_render_gap(progress.gap, self._max_gap))
        if (bound := progress.search_space_bound) is not None and bound != progress.bound:
            description = "covers only the parent sets scored"
            grid.add_row("search-space bound", format_score(bound), description)
            if (gap := progress.search_space_gap) is not None:
                grid.add_row("search-space gap", *_render_gap(gap, self._max_search_space_gap))
        activity = format_count(progress.workers, "worker")
        if progress.activity:
            activity += f", {progress.activity}"
        elif progress.phase == "search":
            activity += f", {format_count(progress.open_subproblems, 'open subproblem')}"
        grid.add_row("time", f"{progress.seconds:.1f} s", activity)
        if progress.score is not None:
            grid.caption, grid.caption_justify = "Ctrl-C stops, and keeps the best network.", "left"
        return grid


def _render_gap(gap: float, max_gap: float) -> tuple[str, ProgressBar]:
    """Gaps shrink by orders of magnitude, so the bar is logarithmic."""
    return format_score(gap), _render_bar(1 - math.log1p(gap) / math.log1p(max_gap or 1.0))


def _render_bar(fraction: float) -> ProgressBar:
    return ProgressBar(total=1.0, completed=fraction, width=_BAR_WIDTH)
