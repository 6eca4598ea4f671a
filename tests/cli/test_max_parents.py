"""`--max-parents none`, and the exit status of a result that holds only for its search space."""

import json
import shutil

import pytest

from tests.support.programs import EXAMPLE, ROOT, run_distbn

pytestmark = pytest.mark.slow


@pytest.fixture
def stored_runs(tmp_path):
    return shutil.copytree(ROOT / "tests" / "stored" / "0.2.0-scopes", tmp_path / "stored")


def test_learn_stores_none_in_any_letter_case(tmp_path):
    options = ("--max-parents", "None", "--workers", 1, "--out", "run")
    run = run_distbn("learn", EXAMPLE, *options, cwd=tmp_path)
    assert run.stdout.splitlines()[0] == "Proved optimal among all networks."
    manifest = json.loads((tmp_path / "run" / "checkpoint" / "run.json").read_text())
    assert manifest["options"]["max_parents"] == "none"


def test_resume_exits_0_when_only_search_space_is_solved(stored_runs):
    (stored_runs / "parity.csv").unlink()
    run = run_distbn("resume", "auto-chordal", "--workers", 1, cwd=stored_runs)
    assert run.returncode == 0, run.stderr
    lines = run.stdout.splitlines()
    assert lines[0] == (
        "Best of all chordal networks with up to 2 parents; larger parent sets are not ruled out."
    )
    assert lines[-1].endswith("distbn resume auto-chordal --max-parents none")


@pytest.mark.parametrize(("name", "max_parents"), [("user-limit", "none"), ("auto-limit", 3)])
def test_resume_rejects_limit_that_changes_requested_problem(stored_runs, name, max_parents):
    run = run_distbn("resume", name, "--max-parents", max_parents, cwd=stored_runs)
    assert (run.returncode, "only changes auto to none" in run.stderr) == (2, True)
