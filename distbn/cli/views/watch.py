"""The output of `watch` on stderr: a chart on a terminal, and log lines otherwise."""

from collections.abc import Iterator

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from distbn.cli.views.chart import render_chart, render_legend
from distbn.cli.views.status import format_status
from distbn.cli.views.text import print_stderr
from distbn.results.run_status import RunStatus

_MAX_CHART_ROWS = 14
_RESERVED_ROWS = 6


def display_until_ended(statuses: Iterator[RunStatus]) -> RunStatus:
    """Display `statuses`, and return the final one for the caller to print."""
    console = Console(stderr=True)
    status = next(statuses)
    if not console.is_interactive:
        last_line = None
        while not status.has_ended:
            if (line := format_status(status)) != last_line:
                print_stderr(last_line := line)
            status = next(statuses)
        return status
    with Live(_render_frame(status, console), console=console, auto_refresh=False) as live:
        for status in statuses:
            live.update(_render_frame(status, console), refresh=True)
    return status


def _render_frame(status: RunStatus, console: Console) -> Group:
    row_count = max(2, min(_MAX_CHART_ROWS, console.height - _RESERVED_ROWS))
    parts = (
        [render_legend(status.history), render_chart(status.history, console.width, row_count)]
        if status.history
        else []
    )
    return Group(*parts) if status.has_ended else Group(*parts, Text(format_status(status)))
