"""Checks the table-reading expectations of the acceptance cases, without scoring."""

import csv
import json
from collections import Counter
from pathlib import Path

import pytest

from distbn.errors import InputError

CASES = Path(__file__).parents[2] / "cases"
RUNS = [
    pytest.param(path.parent / run["data"], run, id=f"{path.parent.name}-{i}")
    for path in sorted(CASES.glob("*/expected.json"))
    for i, run in enumerate(json.loads(path.read_text(encoding="utf-8")))
    if run.get("data", "").endswith(".csv") and "required" not in run and "forbidden" not in run
]


@pytest.mark.parametrize(("path", "run"), RUNS)
def test_load_matches_acceptance_case(load, path, run):
    options = {
        key: run[key] for key in ("ignore", "missing", "weights", "interventions") if key in run
    }
    score = run.get("score")
    type_policy = "inferred" if score in (None, "bic", "bic-g", "bic-cg") else "categorical"
    if score in ("bic-g", "bge"):
        options["continuous"] = "all"
        type_policy = "continuous" if score == "bge" else type_policy
    elif score:
        options |= {"categorical": "all", "continuous": run.get("continuous", ())}
    else:
        options["discretize"] = f"quantile:{run['bins']}"
    if "refuse" in run:
        with pytest.raises(InputError) as error:
            load(path, type_policy, **options)
        assert all(repr(name) in str(error.value) for name in run.get("names", ()))
        assert "line" not in run or f"line {run['line']}:" in str(error.value)
        return
    loaded = load(path, type_policy, **options)
    warnings = [
        note for note in loaded.dataset.notes if not note.startswith(("Read as", "Discretized"))
    ]
    assert all(name in " ".join(warnings) for name in run.get("warn", ()))
    assert all(len(set(loaded.cells[name])) == n for name, n in run.get("arities", {}).items())
    if "cuts" in run:
        column = next(c for c in loaded.dataset.columns if c.name == run["discretise"])
        counts = Counter(loaded.cells[column.name])
        assert [counts[label] for label in column.labels] == run["bin_counts"]
        assert [float(label.split()[1][:-1]) for label in column.labels[:-1]] == run["cuts"]
    elif "rows" in run:
        assert loaded.dataset.row_count == run["rows"]
    else:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = [row for row in csv.DictReader(file) if row.get(run.get("weights")) != "0"]
        excluded_names = {
            *run.get("ignore", ()),
            run.get("weights"),
            run.get("interventions"),
            "ticket",
        }
        assert list(loaded.cells) == [name for name in rows[0] if name not in excluded_names]
        for name, cells in loaded.cells.items():
            assert cells == [type(cells[0])(row[name]) for row in rows]
