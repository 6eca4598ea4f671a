"""Which files a report reads, rejects and replaces. Its page is tested in a browser."""

import json
import shutil
import signal

import pytest

import distbn
from distbn.formats.report.text import format_difference, format_percentage
from tests.support.programs import EXAMPLE, run_distbn

ONE_WORKER = {"runtime": distbn.RuntimeOptions(workers=1, runtime="local")}


@pytest.fixture
def run_directory(tmp_path):
    table = shutil.copy(EXAMPLE, tmp_path / "trips.csv")
    return distbn.learn(table, max_parents=2, out=tmp_path / "run", **ONE_WORKER).folder


def render_page(run_directory, **options):
    return distbn.report(run_directory, **options).read_text(encoding="utf-8")


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.slow
def test_report_command_writes_into_run_directory(run_directory):
    run = run_distbn("report", "run", "--json", cwd=run_directory.parent)
    assert (run.returncode, json.loads(run.stdout)) == (0, {"report": "run/report.html"})
    assert (run_directory / "report.html").read_text(encoding="utf-8") == render_page(run_directory)


@pytest.mark.slow
def test_report_overwrites_only_previous_report(run_directory):
    assert "Reversal margin" not in render_page(run_directory)
    distbn.margins(run_directory, **ONE_WORKER)
    assert "Reversal margin" in render_page(run_directory)
    (run_directory / "report.html").write_text("user content")
    for out in (None, run_directory / "result.json", run_directory):
        with pytest.raises(distbn.InputError, match="exists already"):
            distbn.report(run_directory, out=out)
    assert (run_directory / "report.html").read_text() == "user content"


@pytest.mark.slow
def test_report_omits_stale_margins(run_directory):
    distbn.margins(run_directory, **ONE_WORKER)
    edit_json(run_directory / "margins.json", score=-1e6)
    text = render_page(run_directory)
    assert "Reversal margin" not in text
    assert "margins.json is for a previous DAG" in text


@pytest.mark.slow
def test_report_omits_progress_when_log_is_newer_than_result(run_directory):
    with (run_directory / "progress.jsonl").open("a") as log:
        log.write('{"seconds": 1e6, "score": -9, "bound": -1, "search_space_bound": -1}\n')
    text = render_page(run_directory)
    assert 'id="progress"' not in text
    assert "The run continued after this result" in text


@pytest.mark.slow
def test_report_lists_columns_when_input_is_missing(run_directory):
    (run_directory.parent / "trips.csv").unlink()
    distbn.resume(run_directory, **ONE_WORKER)
    text = render_page(run_directory)
    assert "2,000 rows" in text
    assert 'id="columns"' in text


@pytest.mark.slow
def test_report_distinguishes_unfinished_analyses_from_truncated_scoring(tmp_path):
    def interrupt_analyses(progress):
        if progress.activity:
            signal.raise_signal(signal.SIGINT)

    analyses = distbn.Asked(resamples=10_000)
    proved = distbn.learn(
        EXAMPLE, asked=analyses, on_progress=interrupt_analyses, out=tmp_path / "a", **ONE_WORKER
    )
    assert (proved.status, proved.network_proved) == ("interrupted", True)
    assert "Proved optimal" in render_page(proved.folder)
    assert "analyses are unfinished" in render_page(proved.folder)
    truncated = distbn.learn(EXAMPLE, time_limit=0, out=tmp_path / "b", **ONE_WORKER)
    assert (truncated.status, truncated.network_proved) == ("time_limit", False)
    assert "Proved optimal" not in render_page(truncated.folder)


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [
        {"format_version": 3},
        {"status": "<b>"},
        {"score": "high"},
        {"bound": float("nan")},
        {"variables": ["Season"]},
        {"essential_graph": []},
        {"search_space": {}},
        {"table": {"rows": 1, "labels": {"Unknown": 2}}},
        {"alternatives": [1]},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_report_rejects_corrupt_result(run_directory, changes):
    edit_json(run_directory / "result.json", **changes)
    with pytest.raises(distbn.InputError, match=r"result\.json"):
        distbn.report(run_directory)
    assert not (run_directory / "report.html").exists()


def test_report_rejects_directory_without_result(run_directory):
    with pytest.raises(distbn.InputError, match="not a run directory"):
        distbn.report(run_directory.parent)
    (run_directory / "result.json").unlink()
    with pytest.raises(distbn.InputError, match="no result yet"):
        distbn.report(run_directory)


def test_report_rounding_preserves_nonzero_values():
    assert [*map(format_percentage, (0, 0.004, 0.5, 0.996, 1))] == [
        "0%",
        "<1%",
        "50%",
        ">99%",
        "100%",
    ]
    assert [*map(format_difference, (-0.0, 0.0004, 3.14159, 1234.5))] == [
        "0",
        "0.0004",
        "3.14",
        "1,234",
    ]
