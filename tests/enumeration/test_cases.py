"""The acceptance cases that depend only on scores, solved by a subset DP."""

import json
from pathlib import Path

import pytest

from distbn.formats.tables.load import load_dataset
from distbn.options.score_spec import ScoreSpec
from distbn.options.table_options import TableOptions
from tests.support.enumeration import (
    convert_to_mapping,
    enumerate_families,
    score_families,
)
from tests.support.naive_scores import (
    compute_optimum,
)

CASES = Path(__file__).parents[1] / "cases"
RUNS = [
    pytest.param(path.parent, run, id=f"{path.parent.name[:2]}-{index}")
    for number in ("01", "02", "04", "05", "09", "12", "16", "17", "18", "19")
    for path in CASES.glob(f"{number}-*/expected.json")
    for index, run in enumerate(json.loads(path.read_text()))
    if "refuse" not in run
]


@pytest.mark.parametrize(("case_directory", "run"), RUNS)
def test_scores_match_acceptance_case(case_directory, run):
    is_continuous = run["score"] in ("bic-g", "bge")
    options = TableOptions(
        categorical=() if is_continuous else "all",
        continuous="all" if is_continuous else run.get("continuous", ()),
        **{name: run[name] for name in ("ignore", "weights", "interventions") if name in run},
    )
    dataset = load_dataset(
        case_directory / run["data"], options, "continuous" if run["score"] == "bge" else "inferred"
    )
    spec = ScoreSpec(run["score"].split("-")[0], run.get("ess", 1))
    if "child" in run:
        child, *parents = map(dataset.variables.index, [run["child"], *run["parents"]])
        actual, expected = score_families(dataset, spec, [(child, parents)])[0], run["local_score"]
    else:
        scores = enumerate_families(dataset, spec, run.get("max_parents", "auto"))
        assert scores.coverage.max_parents in (None, run.get("max_parents"))
        actual = compute_optimum(convert_to_mapping(scores), len(dataset.columns))
        expected = run["optimum"]
    assert actual == pytest.approx(expected, rel=1e-9, abs=1e-6)
