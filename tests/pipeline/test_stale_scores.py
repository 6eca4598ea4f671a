import shutil

import pytest

import distbn
from tests.support.programs import ROOT, read_progress_log

ONE_WORKER = distbn.RuntimeOptions(1, "local")
TABLE = ROOT / "tests" / "cases" / "33-total-in-large-units" / "exact.csv"
OPTIMUM = -21660.02541384


def test_resume_scores_again_when_stored_gaussian_scores_are_inaccurate(tmp_path):
    """0.2.0 ended this BGe run as optimal, with a score of -29806.5."""
    run_directory = shutil.copytree(ROOT / "tests" / "stored" / "0.2.0-collinear", tmp_path / "run")
    result = distbn.resume(run_directory, source=TABLE, runtime=ONE_WORKER)
    assert (result.status, result.score) == ("optimal", pytest.approx(OPTIMUM, abs=1e-5))
    assert any("earlier release" in note for note in result.notes)
    assert min(line["bound"] for line in read_progress_log(run_directory)) >= OPTIMUM - 1e-5


def test_resume_keeps_stored_gaussian_scores_when_accurate(tmp_path):
    release_directory = shutil.copytree(ROOT / "tests" / "stored" / "0.2.0", tmp_path / "0.2.0")
    result = distbn.resume(release_directory / "configured", runtime=ONE_WORKER)
    assert not any("earlier release" in note for note in result.notes)
