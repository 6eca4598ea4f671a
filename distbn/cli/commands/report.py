"""`distbn report`."""

from pathlib import Path
from typing import Annotated

import typer

from distbn.cli.options.output import JsonFlag
from distbn.cli.options.paths import RunDirectoryArgument
from distbn.cli.views.text import escape_unprintable, print_output


def run_command(
    run_directory: RunDirectoryArgument,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="By default, report.html in the run directory."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a self-contained HTML report of a run: its graph, edge stability and bounds."""
    from distbn.api.report import report

    path = str(report(run_directory, out=out))
    print_output({"report": path} if as_json else [escape_unprintable(path)])
