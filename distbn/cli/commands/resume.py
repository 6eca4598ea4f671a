"""`distbn resume`."""

from typing import Annotated

import typer

from distbn.cli.options.output import JsonFlag, StatisticsFlag
from distbn.cli.options.paths import MovedInputOption, RunDirectoryArgument
from distbn.cli.options.problem import parse_max_parents
from distbn.cli.options.resources import LimitFlags, RuntimeFlags


def run_command(
    run_directory: RunDirectoryArgument,
    limit_flags: LimitFlags,
    runtime: RuntimeFlags,
    source: MovedInputOption = None,
    max_parents: Annotated[
        str,
        typer.Option(
            metavar="none",
            show_default=False,
            help="Continue a run that was started with auto until it covers every DAG.",
        ),
    ] = "auto",
    statistics: StatisticsFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Continue a stopped or killed run from its run directory, with new limits."""
    from distbn.cli.execution import run_and_print
    from distbn.pipeline.run import ResumedRun

    request = ResumedRun(run_directory, source, max_parents=parse_max_parents(max_parents))
    limits, runtime_options = limit_flags.build_limits(), runtime.build_options()
    run_and_print(request, limits, runtime_options, as_json=as_json, with_statistics=statistics)
