"""scripts/benchmark.py, on a catalog of one instance."""

import shlex
import subprocess
import sys

import pytest

from tests.support.programs import ENVIRONMENT, ROOT, build_command, write_scores
from tests.support.reference import create_random_scores, solve_by_subset_dp


@pytest.mark.slow
@pytest.mark.parametrize(
    ("optimum_offset", "expected_output"), [(0, "Geometric mean"), (1, "FALSE BOUND")]
)
def test_benchmark_validates_results(tmp_path, optimum_offset, expected_output):
    local_scores = create_random_scores(0, 6)
    write_scores(tmp_path / "a.jkl", local_scores)
    row = {
        "name": "a",
        "suites": "exact,anytime",
        "file": "a.jkl",
        "score": "given",
        "optimum": str(solve_by_subset_dp(local_scores) + optimum_offset),
        "best_known": "",
        "gobnilp_search_s": ">120",
    }
    (catalog := tmp_path / "catalog.tsv").write_text(
        "\t".join(row) + "\n" + "\t".join(row.values())
    )
    process = subprocess.run(
        [
            sys.executable,
            ROOT / "scripts/benchmark.py",
            catalog,
            "--distbn",
            shlex.join(build_command()),
        ],
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == optimum_offset, process.stderr
    assert expected_output in process.stdout
