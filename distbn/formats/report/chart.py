"""SVG charts of the score, both bounds and their gaps against time."""

import io
import math
from collections.abc import Sequence

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from distbn.formats.report.text import format_difference
from distbn.results.run_status import ProgressRecord, compute_chart_range, has_separate_bounds

_SCORE_COLOR, _BOUND_COLOR, _SEARCH_SPACE_COLOR = "#047857", "#a21caf", "#0369a1"
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "distbn",
    "font.size": 11,
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#64748b",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 10),
    "grid.color": "#e2e8f0",
    "legend.frameon": False,
    "lines.linewidth": 2,
}


def render_progress_charts(history: Sequence[ProgressRecord]) -> tuple[str, str]:
    """Return the score chart and the gap chart.

    Early bounds dominate the linear scale, so only the logarithmic gap chart shows late progress.
    """
    # The "default" style overrides the user's matplotlibrc.
    with matplotlib.style.context(["default", _STYLE]):
        return _render_svg(_plot_scores(history)), _render_svg(_plot_gaps(history))


def _plot_scores(history: Sequence[ProgressRecord]) -> Axes:
    axes, final_bound = _create_axes("score"), history[-1].bound
    low, high = compute_chart_range(history)
    is_off_scale = final_bound is not None and final_bound > high
    _plot_steps(axes, history, "score", _SCORE_COLOR, "best score")
    if has_separate_bounds(history):
        _plot_steps(axes, history, "search_space_bound", _SEARCH_SPACE_COLOR, "search-space bound")
    label = "upper bound (off scale)" if is_off_scale else "upper bound"
    _plot_steps(axes, history, "bound", _BOUND_COLOR, label)
    padding = max((high - low) / 20, 0.5)
    axes.set_ylim(low - padding, high + padding)
    _add_legend(axes)
    return axes


def _plot_gaps(history: Sequence[ProgressRecord]) -> Axes:
    axes = _create_axes("bound \N{MINUS SIGN} score (log above 1)")
    if has_separate_bounds(history):
        _plot_steps(axes, history, "search_space_gap", _SEARCH_SPACE_COLOR, "search-space gap")
    _plot_steps(axes, history, "gap", _BOUND_COLOR, "gap")
    gaps = (gap or 0 for record in history for gap in (record.gap, record.search_space_gap))
    axes.set_yscale("symlog", linthresh=1)
    axes.set_ylim(-0.1, 2 * max(*gaps, 1))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda gap, _: format_difference(gap)))
    _add_legend(axes)
    return axes


def _create_axes(label: str) -> Axes:
    figure = Figure((6.0, 3.2), layout="constrained")
    return figure.add_subplot(xlabel="seconds from the start", ylabel=label)


def _add_legend(axes: Axes) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(-0.02, 1), ncols=2, borderaxespad=0)


def _plot_steps(
    axes: Axes, history: Sequence[ProgressRecord], attribute: str, color: str, label: str
) -> None:
    """Plot an attribute of the records, and leave out the intervals in which it is None."""
    values = [getattr(record, attribute) for record in history]
    if any(value is not None for value in values):
        x = [record.seconds for record in history]
        y = [math.nan if value is None else value for value in values]
        axes.step(x, y, "o-", where="post", markevery=[-1], color=color, label=label)


def _render_svg(axes: Axes) -> str:
    text = io.StringIO()
    metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(text, format="svg", metadata=metadata)
    return text.getvalue()[text.getvalue().index("<svg") :]
