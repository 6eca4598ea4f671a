"""Times every command and public function, on generated tables, and prints a Markdown table.

    python -m scripts.benchmark_features [--peer FEATURE NAME COMMAND]...
    python -m scripts.benchmark_features --address http://head:8265

With an address it times jobs on that cluster, and otherwise all local features, on one worker.

A command's or a peer's time and peak memory are those of its entire process. For Python they are
the call's time and the memory that it adds, in a process that has made the call before. A job's
time runs from `submit` to the end of `collect`. Parentheses give the time relative to the small
input, `*` marks a run that reached its time limit, and `failed` is explained on stderr.

A peer's command runs in a directory with table.csv, network.bif, scores.jkl and the run directory
`run`. In it, `{rows}` and `{max_parents}` are replaced by the input's values.
"""

import argparse
import contextlib
import multiprocessing
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from scripts.timing import jobs
from scripts.timing.features import NETWORK, SCORES, list_features
from scripts.timing.inputs import (
    INPUTS,
    SCALED_INPUTS,
    SMALL,
    TIME_LIMIT_SECONDS,
    InputSpec,
    generate_random_network,
)
from scripts.timing.measurement import Cost, MeasurementError, measure_call, run_distbn, run_peer

PEER_TIMEOUT_SECONDS = 8
# A first pass, which is not reported, compiles and loads the kernels.
WARM_UP = SMALL._replace(title="Warm-up")
DISTBN_INTERFACES = ("command", "Python", "job")

type Column = dict[tuple[str, str], Cost | None]
"""One input's costs, by feature and by interface or peer. None marks a failure."""


def try_measurement(measure: Callable[[], Cost], has_time_limit: bool = False) -> Cost | None:
    try:
        cost = measure()
    except MeasurementError as failure:
        print(failure, file=sys.stderr)
        return None
    return (
        cost._replace(is_truncated=True)
        if has_time_limit and cost.seconds >= TIME_LIMIT_SECONDS
        else cost
    )


def time_commands(input_spec: InputSpec, peers: list[list[str]]) -> Column:
    column: Column = {}
    for name, command, *_ in list_features(input_spec):
        if command:
            measure = partial(lambda arguments: run_distbn(arguments)[0], command)
            column[name, "command"] = try_measurement(measure, "--time-limit" in command)
    for feature, peer, template in peers:
        if (feature, "command") in column:
            command = template.format(**input_spec._asdict())
            column[feature, peer] = try_measurement(
                partial(run_peer, command, PEER_TIMEOUT_SECONDS)
            )
    return column


def time_functions(input_spec: InputSpec, directory: Path) -> Column:
    os.chdir(directory)
    return {
        (name, "Python"): try_measurement(
            partial(measure_call, partial(function, *create_arguments())),
            "--time-limit" in (command or ""),
        )
        for name, command, function, create_arguments, _ in list_features(input_spec)
        if function
    }


def time_job_commands(input_spec: InputSpec) -> Column:
    for feature in list_features(input_spec)[:2]:
        run_distbn(str(feature.command))
    column: Column = {(name, "job"): cost for name, cost in jobs.measure_complete_jobs(input_spec)}
    return column | {
        (name, "command"): cost for name, cost in jobs.measure_job_commands(input_spec)
    }


def time_job_functions(input_spec: InputSpec, directory: Path) -> Column:
    os.chdir(directory)
    return {(name, "Python"): cost for name, cost in jobs.measure_job_functions(input_spec)}


def measure_inputs(
    commands: Callable[[InputSpec], Column], functions: Callable[[InputSpec, Path], Column]
) -> Iterator[tuple[InputSpec, int, Column]]:
    """Yield each input with its number of parent sets after pruning, and its costs."""
    # Functions run in a separate process, since a child's peak memory is at least its parent's.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        executor.submit(int).result()
        for input_spec in (WARM_UP, *INPUTS):
            with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
                Path(NETWORK).write_text(generate_random_network(input_spec.variable_count))
                column = (
                    commands(input_spec)
                    | executor.submit(functions, input_spec, Path(directory)).result()
                )
                with Path(SCORES).open() as scores:
                    family_count = -int(next(scores)) + sum(1 for _ in scores)
            if input_spec in INPUTS:
                yield input_spec, family_count, column


def format_cell(cost: Cost | None, baseline: Cost | None) -> str:
    if cost is None:
        return "failed"
    text = f"{cost.seconds:.2f} s" if cost.seconds >= 0.1 else f"{cost.seconds * 1000:.1f} ms"
    if cost.is_truncated:
        text += "\\*"
    elif baseline and not baseline.is_truncated:
        text += f" ({cost.seconds / baseline.seconds:.1f}x)"
    return text if cost.megabytes is None else f"{text}, {cost.megabytes:.0f} MB"


def format_table_rows(measured: list[tuple[InputSpec, int, Column]]) -> Iterator[list[str]]:
    input_specs, family_counts, columns = zip(*measured, strict=True)
    yield ["Feature", "Run as", *(input_spec.title for input_spec in input_specs)]
    yield ["---", "---", *["---:"] * len(input_specs)]
    yield [
        "*rows, variables*",
        "",
        *(f"{input_spec.rows:,}, {input_spec.variable_count}" for input_spec in input_specs),
    ]
    yield ["*parent limit*", "", *(str(input_spec.max_parents) for input_spec in input_specs)]
    yield ["*sets after pruning*", "", *(f"{count:,}" for count in family_counts)]
    small = columns[input_specs.index(SMALL)]
    for feature in dict.fromkeys(name for name, _ in small):
        keys = [key for key in small if key[0] == feature]
        for index, key in enumerate(sorted(keys, key=lambda key: key[1] not in DISTBN_INTERFACES)):
            cells = (
                format_cell(column[key], small[key] if input_spec in SCALED_INPUTS else None)
                if key in column
                else ""
                for input_spec, column in zip(input_specs, columns, strict=True)
            )
            yield ["" if index else f"`{feature}`", key[1], *cells]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--address", help="the dashboard of a cluster on which to time jobs")
    parser.add_argument(
        "--peer", nargs=3, action="append", default=[], metavar=("FEATURE", "NAME", "COMMAND")
    )
    options = parser.parse_args()
    if unknown := {peer[0] for peer in options.peer} - {
        feature.name for feature in list_features(SMALL)
    }:
        parser.error(f"unknown feature {unknown.pop()!r}")
    if options.address:
        os.environ["RAY_API_SERVER_ADDRESS"] = options.address
        measured = measure_inputs(time_job_commands, time_job_functions)
    else:
        measured = measure_inputs(partial(time_commands, peers=options.peer), time_functions)
    for row in format_table_rows(list(measured)):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
