"""Times distbn and peer solvers on a catalog of instances, and validates every result.

    python scripts/benchmark.py CATALOG.tsv --suite exact --gobnilp 'run-gobnilp {file} {seconds}'

Search: both solvers start from the same `.jkl`, and the time is that of the entire process. A run
without a proof counts as the time limit. Without a peer's command, the catalog's recorded values
are used, which are valid only on similar hardware. The exit status is 1 if any result is wrong.
"""

import argparse
import csv
import gzip
import json
import math
import os
import re
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

TOLERANCE = 0.01
# The geometric mean excludes instances that the peer solves faster than this.
MIN_PEER_SECONDS = 5.0
# A process that exceeds its time limit by this many seconds is killed.
OVERRUN_SECONDS = 30.0
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024

type CatalogRow = dict[str, str]


@dataclass(frozen=True)
class ProcessMeasurement:
    seconds: float
    megabytes: float
    exit_status: int
    output: str


@dataclass(frozen=True)
class InstanceResult:
    """`peer_value` is seconds or, in the anytime suite, a score."""

    measurement: ProcessMeasurement
    peer_value: float | None
    summary: str
    errors: list[str]
    speedup: float | None = None


def measure_process(
    command: list[str], directory: Path, time_limit: float | None = None
) -> ProcessMeasurement:
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        start_time = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=directory, stdout=output, stderr=output, start_new_session=True
        )

        def kill_process_group() -> None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        watchdog = threading.Timer((time_limit or 3600) + OVERRUN_SECONDS, kill_process_group)
        watchdog.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start_time
        finally:
            watchdog.cancel()
            kill_process_group()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        return ProcessMeasurement(
            seconds, usage.ru_maxrss * _RSS_UNIT / 1e6, process.returncode, output.read()
        )


def find_result_errors(run_directory: Path, row: CatalogRow) -> Iterator[str]:
    """Compare the result, and every logged global bound, with the catalog's known scores."""
    result = json.loads((run_directory / "result.json").read_text())
    logged = map(json.loads, (run_directory / "progress.jsonl").read_text().splitlines())
    best_known_score = max(
        [result["score"], *(float(row[k]) for k in ("optimum", "best_known") if row[k])]
    )
    bounds = (entry["bound"] for entry in (result, *logged) if entry["bound"] is not None)
    min_bound = min(bounds, default=math.inf)
    if min_bound < best_known_score - TOLERANCE:
        yield f"FALSE BOUND {min_bound:.4f} < {best_known_score:.4f}"
    if row["optimum"] and result["score"] > float(row["optimum"]) + TOLERANCE:
        yield "SCORE ABOVE THE OPTIMUM"
    if result["status"] == "optimal" and result["score"] < best_known_score - TOLERANCE:
        yield "WRONG OPTIMUM"


class BenchmarkInstance:
    def __init__(self, row: CatalogRow, options: argparse.Namespace, directory: Path) -> None:
        self._row, self._options, self._directory = row, options, directory
        self._file = (options.catalog.parent / row["file"]).resolve()
        self._jkl = directory / "scores.jkl"

    def measure_instance(self) -> InstanceResult:
        if self._row["score"] == "given":
            self._unpack_input(self._jkl)
            return self._benchmark_search()
        options = ["--score", self._row["score"], "--max-parents", self._row["max_parents"]]
        measurement = self._run_distbn(
            "score", self._file, *options, "--categorical=all", "--out", self._jkl
        )
        if measurement.exit_status:
            return _build_failure_result(measurement)
        if self._options.suite == "scoring":
            return self._benchmark_scoring(measurement)
        return self._benchmark_search()

    def _benchmark_scoring(self, measurement: ProcessMeasurement) -> InstanceResult:
        lines = self._jkl.read_text().splitlines()
        family_count, expected = len(lines) - 1 - int(lines[0]), self._row["parent_sets"]
        errors = [f"EXPECTED {expected} SETS"] if expected and int(expected) != family_count else []
        peer_measurement = self._run_peer(
            self._options.gobnilp_scorer, self._unpack_input(self._directory / "table.csv")
        )
        peer_value = (
            peer_measurement.seconds
            if peer_measurement
            else self._get_recorded_value("gobnilp_scoring_s")
        )
        return InstanceResult(
            measurement,
            peer_value,
            f"{family_count} parent sets",
            errors,
            peer_value and peer_value / measurement.seconds,
        )

    def _benchmark_search(self) -> InstanceResult:
        time_limit, run_directory = self._options.seconds, self._directory / "run"
        options = ["--time-limit", time_limit, "--out", run_directory]
        measurement = self._run_distbn("learn", self._jkl, *options, time_limit=time_limit)
        if measurement.exit_status:
            return _build_failure_result(measurement)
        result = json.loads((run_directory / "result.json").read_text())
        gap = "unknown" if result["gap"] is None else f"{result['gap']:.2f}"
        summary = f"{result['status']}, score {result['score']:.2f}, gap {gap}"
        errors = list(find_result_errors(run_directory, self._row))
        if self._options.suite == "anytime":
            peer_value = self._get_minobs_score()
            score_difference = (
                ""
                if peer_value is None
                else f", {result['score'] - peer_value:+.2f} against the peer"
            )
            return InstanceResult(measurement, peer_value, summary + score_difference, errors)
        peer_measurement = self._run_peer(self._options.gobnilp, self._jkl)
        peer_value = (
            peer_measurement.seconds
            if peer_measurement
            else self._get_recorded_value("gobnilp_search_s")
        )
        peer_value = peer_value and min(peer_value, time_limit)
        seconds = (
            min(measurement.seconds, time_limit) if result["status"] == "optimal" else time_limit
        )
        return InstanceResult(
            measurement, peer_value, summary, errors, peer_value and peer_value / seconds
        )

    def _get_minobs_score(self) -> float | None:
        peer_measurement = self._run_peer(
            self._options.minobs, self._jkl, self._options.minobs_seconds
        )
        if peer_measurement is None:
            return self._get_recorded_value("minobs_60s")
        # MINOBS minimises, in millionths.
        totals = re.findall(r"Total Score:\s*(-?\d+)", peer_measurement.output)
        return int(totals[-1]) / -1e6 if totals else None

    def _unpack_input(self, target: Path) -> Path:
        """The peers cannot read gzip files."""
        content = self._file.read_bytes()
        target.write_bytes(gzip.decompress(content) if self._file.suffix == ".gz" else content)
        return target

    def _get_recorded_value(self, column: str) -> float | None:
        return float(text.lstrip(">")) if (text := self._row[column]) else None

    def _run_distbn(
        self, *arguments: object, time_limit: float | None = None
    ) -> ProcessMeasurement:
        command = [*self._options.distbn, *arguments, "--workers", self._options.workers]
        return measure_process([str(word) for word in command], self._directory, time_limit)

    def _run_peer(
        self, template: str | None, file: Path, seconds: float | None = None
    ) -> ProcessMeasurement | None:
        if template is None:
            return None
        seconds = seconds or self._options.seconds
        fields = self._row | {"file": file, "seconds": f"{seconds:g}"}
        run = measure_process(
            [word.format(**fields) for word in shlex.split(template)], self._directory, seconds
        )
        if run.exit_status and run.seconds < seconds:
            sys.exit(f"The peer failed on {self._row['name']}:\n{run.output[-2000:]}")
        return run


def _build_failure_result(run: ProcessMeasurement) -> InstanceResult:
    return InstanceResult(
        run, None, run.output.strip().rpartition("\n")[2], [f"EXIT {run.exit_status}"]
    )


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("catalog", type=Path)
    add("--suite", default="exact", help="exact, open, anytime, scoring or extra")
    add("--only", nargs="+", metavar="NAME", help="these instances of the suite")
    add("--seconds", type=float, help="the time limit: 120, or 30 in the anytime suite")
    add("--workers", type=int, default=1)
    launcher = [str(Path(__file__).resolve().with_name("distbn"))]
    add(
        "--distbn",
        type=shlex.split,
        default=launcher,
        metavar="CMD",
        help="the command that runs distbn",
    )
    add("--gobnilp", metavar="CMD", help="solves {file} within {seconds}")
    add("--gobnilp-scorer", metavar="CMD", help="scores {file} by {score}, up to {max_parents}")
    add("--minobs", metavar="CMD", help="searches {file} for {seconds}")
    add("--minobs-seconds", type=float, default=60.0)
    options = parser.parse_args()
    options.seconds = options.seconds or (30.0 if options.suite == "anytime" else 120.0)
    return options


def _measure_with_warm_cache(row: CatalogRow, options: argparse.Namespace) -> InstanceResult:
    """Measure again if the first measurement included kernel compilation."""
    with tempfile.TemporaryDirectory() as directory:
        result = BenchmarkInstance(row, options, Path(directory)).measure_instance()
    if "First use" in result.measurement.output:
        with tempfile.TemporaryDirectory() as directory:
            result = BenchmarkInstance(row, options, Path(directory)).measure_instance()
    return result


def main() -> None:
    options = _parse_options()
    with options.catalog.open(newline="") as file:
        rows = [
            row
            for row in csv.DictReader(file, delimiter="\t", restval="")
            if options.suite in re.split(r"\W+", row["suites"])
            and row["name"] in (options.only or [row["name"]])
        ]
    if not rows:
        sys.exit(f"{options.catalog} has no such instance in the suite {options.suite!r}.")
    print(f"{'instance':24}{'seconds':>9}{'peak MB':>9}{'peer':>14}{'ratio':>8}")
    results = []
    for row in rows:
        results.append(result := _measure_with_warm_cache(row, options))
        peer_value = "" if result.peer_value is None else f"{result.peer_value:.2f}"
        ratio = f"{result.speedup:.1f}x" if result.speedup else ""
        seconds, megabytes = result.measurement.seconds, result.measurement.megabytes
        columns = f"{seconds:9.2f}{megabytes:9.0f}{peer_value:>14}{ratio:>8}"
        print(f"{row['name']:24}{columns} ", result.summary, *result.errors, flush=True)
    min_peer_seconds = 0.0 if options.suite == "scoring" else MIN_PEER_SECONDS
    if ratios := [
        result.speedup
        for result in results
        if result.speedup and (result.peer_value or 0) > min_peer_seconds
    ]:
        command = options.gobnilp_scorer if options.suite == "scoring" else options.gobnilp
        print(
            f"Geometric mean {statistics.geometric_mean(ratios):.1f}x, minimum {min(ratios):.1f}x, "
            f"on the {len(ratios)} that take the peer over {min_peer_seconds:g} s "
            f"({'timed here' if command else 'recorded times'})."
        )
    sys.exit(any(result.errors for result in results))


if __name__ == "__main__":
    main()
