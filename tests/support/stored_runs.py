"""The calls that wrote the runs and outputs in tests/stored, relative to a release's directory."""

import csv
from pathlib import Path

import distbn

_MIXED = "mixed.xlsx --sheet rows --header --decimal . --ignore id --missing drop --weights count"

LEARN_ARGUMENTS = {
    "finished": "table.csv",
    "answered": (
        "table.csv --top 3 --margins --absent 3 --resamples 4 --threshold 0.6 --seed 2 "
        "--audit [Season][Weather|Season] --certificate"
    ),
    "chordal": (
        f"{_MIXED} --ignore id,treated --discretize quantile:2 --score bdeu --ess 2 "
        "--class chordal --max-clique 3 --certificate"
    ),
    "configured": (
        f"{_MIXED} --categorical ward --continuous dose --interventions treated --max-parents 2 "
        "--max-degree 3 --within within.csv --knowledge knowledge.toml --margins "
        "--audit [sex][dose|sex] --certificate"
    ),
}
"""The arguments of `learn` for each run that was not interrupted."""

JSON_COMMANDS = {
    "learn": "learn table.csv --top 2 --class tree --workers 1 --out new-learn",
    "resume": "resume finished --workers 1",
    "score": "score table.csv --workers 1 --out new.jkl",
    "verify": "verify answered --workers 1",
    "margins": "margins finished --workers 1",
    "bootstrap": "bootstrap table.csv --resamples 2 --workers 1 --out new-bootstrap",
    "evaluate": "evaluate table.csv [Season][Weather|Season] --class tree",
    "audit": "evaluate table.csv [Season][Weather|Season] --audit --workers 1",
    "report": "report finished",
    "compare": "compare finished [Weather][Home][Season|Weather:Home]",
    "watch": "watch finished",
    "submit": "submit table.csv --address {address}",
    "status": "status {job} --address {address}",
    "stop": "stop {job} --address {address}",
    "collect": "collect {job} --address {address} --out new-collect",
}
"""The command line, without `--json`, for each file in outputs/."""


def create_in_memory_inputs():
    """Return the source and the keywords of `learn` for each run whose input is not a file."""
    with Path("table.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    columns = {name: [row[name] for row in rows] for name in ("Season", "Weather")}
    columns["level"] = [index * 7 % 31 / 4 for index in range(len(rows))]
    columns["count"] = [1 + index % 3 for index in range(len(rows))]
    columns["treated"] = ["" if index % 5 else "level" for index in range(len(rows))]
    table = distbn.TableOptions(weights="count", interventions="treated")
    # Exactly representable scores make the digest independent of the processor.
    local_scores = distbn.score(
        "table.csv",
        score=lambda child, parents: sum(len(parent) - len(child) + 0.5 for parent in parents),
        max_parents=1,
        runtime=distbn.RuntimeOptions(1, "local"),
    )
    return {"in-memory-table": (columns, {"table": table}), "in-memory-scores": (local_scores, {})}
