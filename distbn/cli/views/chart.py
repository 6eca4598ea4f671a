"""The score and both bounds over time, drawn in braille dots."""

from bisect import bisect_right
from collections.abc import Sequence

import plotille
from rich.text import Text

from distbn.cli.views.text import format_score
from distbn.results.run_status import ProgressRecord, compute_chart_range, has_separate_bounds

# A later series is drawn over an earlier one.
_SERIES_COLORS = {"search_space_bound": "cyan", "bound": "magenta", "score": "green"}
_DOTS_PER_COLUMN, _DOTS_PER_ROW = 2, 4
# The vertical scale ignores this initial fraction of the run, whose bounds are too loose.
_UNSCALED_TIME_FRACTION = 0.2


def render_chart(history: Sequence[ProgressRecord], width: int, height: int) -> Text:
    """Return `height` rows of plot and two of time axis. `history` must not be empty."""
    start, end = history[0].seconds, history[-1].seconds
    low, high = _compute_scale(history)
    labels = {0: format_score(high), height - 1: format_score(low)}
    margin = max(map(len, labels.values()))
    column_count = max(10, width - margin - 2)
    dot_width, dot_height = column_count * _DOTS_PER_COLUMN, height * _DOTS_PER_ROW
    canvas = plotille.Canvas(column_count, height, xmax=dot_width, ymax=dot_height)
    records = [
        _get_record_at(history, start + (end - start) * x / (dot_width - 1))
        for x in range(dot_width)
    ]
    records[-1] = history[-1]
    for name, color in _SERIES_COLORS.items():
        if name == "bound" and _is_bound_off_scale(history):
            continue
        previous_level = None
        for x, value in enumerate(getattr(record, name) for record in records):
            if value is None:
                previous_level = None
                continue
            level = round(min(1, max(0, (value - low) / (high - low))) * (dot_height - 1))
            first_level = level if previous_level is None else previous_level
            for y in range(min(first_level, level), max(first_level, level) + 1):
                canvas.point(x, y, color=color)
            previous_level = level
    rows = canvas.plot().splitlines()
    lines = [f"{labels.get(row_index, ''):>{margin}} │{row}" for row_index, row in enumerate(rows)]
    first, last = f"{start:.1f} s", f"{end:.1f} s"
    lines.append(f"{'':{margin}} └{'─' * column_count}")
    lines.append(f"{'':{margin}}  {first}{last:>{max(0, column_count - len(first))}}")
    return Text.from_ansi("\n".join(lines), no_wrap=True)


def render_legend(history: Sequence[ProgressRecord]) -> Text:
    entries = {"score": "the best so far"}
    if has_separate_bounds(history):
        entries["search_space_bound"] = "on the sets scored"
    if history[-1].bound is not None:
        entries["bound"] = "off scale" if _is_bound_off_scale(history) else "on every network"
    return Text("  ").join(
        Text.assemble((name.replace("_space_", "-space "), _SERIES_COLORS[name]), f": {meaning}.")
        for name, meaning in entries.items()
    )


def _compute_scale(history: Sequence[ProgressRecord]) -> tuple[float, float]:
    start, end = history[0].seconds, history[-1].seconds
    early_record = _get_record_at(history, start + _UNSCALED_TIME_FRACTION * (end - start))
    is_open = (early_record.search_space_gap or 0) > 0 or (early_record.gap or 0) > 0
    return compute_chart_range(history[history.index(early_record) :] if is_open else history)


def _is_bound_off_scale(history: Sequence[ProgressRecord]) -> bool:
    bound = history[-1].bound
    return bound is not None and bound > _compute_scale(history)[1]


def _get_record_at(history: Sequence[ProgressRecord], seconds: float) -> ProgressRecord:
    return history[max(0, bisect_right(history, seconds, key=lambda record: record.seconds) - 1)]
