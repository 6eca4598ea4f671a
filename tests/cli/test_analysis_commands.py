"""margins, bootstrap, --top and --audit, as a user runs them."""

import json
import signal

import pytest

from tests.support.programs import EXAMPLE, run_distbn, start_distbn, wait_until

pytestmark = pytest.mark.slow

SINGLE_WORKER = ("--workers", 1)


def run_json_command(*arguments, cwd):
    run = run_distbn(*arguments, *SINGLE_WORKER, "--json", cwd=cwd)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def test_margins_agree_with_second_best_class(tmp_path):
    result = run_json_command("learn", EXAMPLE, "--top", 2, "--out", "run", cwd=tmp_path)
    margins = run_json_command("margins", "run", cwd=tmp_path)
    assert margins == json.loads((tmp_path / "run" / "margins.json").read_text())
    assert len(margins["edges"]) == sum(map(len, result["parents"].values()))
    losses = [edge["orientation_margin"] or edge["adjacency_margin"] for edge in margins["edges"]]
    min_loss = min(*losses, margins["absent"][0]["addition_margin"])
    assert result["score"] - result["alternatives"][1]["score"] == pytest.approx(min_loss)


def test_evaluate_audit_reports_gap_and_rejects_invalid_input(tmp_path):
    graph = "[Season][Weather|Season]"
    evaluation = json.loads(run_distbn("evaluate", EXAMPLE, graph, "--json", cwd=tmp_path).stdout)
    audit = run_json_command("evaluate", EXAMPLE, graph, "--audit", cwd=tmp_path)
    assert audit.items() >= evaluation.items()
    assert audit["gap"] == pytest.approx(audit["best_score"] - evaluation["score"])
    assert not list(tmp_path.iterdir())
    unused = run_distbn("evaluate", EXAMPLE, graph, "--time-limit", 5, cwd=tmp_path)
    assert (unused.returncode, "Add --audit" in unused.stderr) == (2, True)
    unknown = run_distbn("evaluate", EXAMPLE, "[Seasons][Mood|Seasons]", "--audit", cwd=tmp_path)
    assert (unknown.returncode, "Did you mean 'Season'?" in unknown.stderr) == (2, True)


def test_analysis_output_escapes_variable_names(tmp_path):
    rows = [f"{'xy'[i % 2]},{'xy'[i % 2]},{'xy'[i // 2 % 2]}" for i in range(40)]
    (tmp_path / "t.csv").write_text("\n".join(["=1+1,\x1b[2Jb,c -> d", *rows]))
    options = ("--top", 3, "--margins", "--resamples", 2, "--out", "run", *SINGLE_WORKER)
    run = run_distbn("learn", "t.csv", *options, cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    assert "\x1b" not in run.stdout
    assert run.stdout.count("'c -> d'") >= 3
    cells = (tmp_path / "run" / "frequencies.csv").read_text().replace("\n", ",").split(",")
    assert not any(cell.lstrip('"').startswith("=") for cell in cells)


def test_bootstrap_keeps_solved_resamples_when_interrupted(tmp_path):
    bootstrap_path = tmp_path / "run" / "bootstrap.json"
    options = ("--resamples", 100_000, "--out", "run", "--json", *SINGLE_WORKER)
    with start_distbn("bootstrap", EXAMPLE, *options, cwd=tmp_path) as run:
        wait_until(
            lambda: bootstrap_path.exists() and json.loads(bootstrap_path.read_text())["solved"],
            run,
        )
        run.send_signal(signal.SIGINT)
        actual = json.loads(run.communicate()[0])
    assert (run.returncode, actual["status"]) == (130, "interrupted")
    assert actual == json.loads(bootstrap_path.read_text())
    assert 0 < actual["solved"] == len(actual["resamples"])
