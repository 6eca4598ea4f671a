import pytest

from distbn.cli.views.chart import render_chart, render_legend
from distbn.results.run_status import ProgressRecord


@pytest.mark.parametrize(
    "history", [[ProgressRecord(1, -5, -5)], [ProgressRecord(0, -9, -1), ProgressRecord(4, -5, -5)]]
)
def test_chart_fits_size_and_series_converge(history):
    rows = render_chart(history, width=60, height=9).plain.splitlines()
    assert len(rows) == 11
    assert {len(row) for row in rows} == {60}
    assert f"{history[0].score:.4f}" in rows[8]
    if len(history) > 1:
        blank = "\u2800"
        assert [row[20] != blank for row in rows[:9]] == [True, *[False] * 7, True]
        assert rows[4][-1] != blank


@pytest.mark.parametrize("bound", [None, 1e6])
def test_chart_scale_fits_search_space_when_global_bound_is_loose_or_unknown(bound):
    history = [ProgressRecord(0, -9, bound, -1), ProgressRecord(4, -5, bound, -5)]
    rows = render_chart(history, width=60, height=9).plain.splitlines()
    assert (rows[0].split()[0], rows[8].split()[0]) == ("-1.0000", "-9.0000")
    assert ("off scale" in render_legend(history).plain) == (bound is not None)


def test_chart_scale_includes_search_space_bound_that_rises():
    history = [
        ProgressRecord(0, -9, 1e6, -9),
        ProgressRecord(2, -9, 1e6, 1e6),
        ProgressRecord(3, -8, 1e6, -2),
        ProgressRecord(4, -5, 1e6, -5),
    ]
    assert render_chart(history, width=60, height=9).plain.split()[0] == "-2.0000"
