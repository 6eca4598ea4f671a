"""`distbn fit`."""

from pathlib import Path
from typing import Annotated

import typer

from distbn.cli.options.paths import TableArgument
from distbn.cli.options.problem import TableFlags
from distbn.cli.views.text import print_notes


def run_command(
    source: TableArgument,
    graph: Annotated[
        str,
        typer.Argument(
            metavar="GRAPH",
            help="A run directory, whose table options are reused, or a graph file.",
        ),
    ],
    out: Annotated[
        Path,
        typer.Option(metavar="FILE", help="A new .json file, or .bif for categorical data."),
    ],
    table: TableFlags,
    ess: Annotated[
        float,
        typer.Option(
            metavar="X", help="The prior's equivalent sample size; 0 is maximum likelihood."
        ),
    ] = 0.0,
) -> None:
    """Estimate a graph's parameters from a table, for use in other tools."""
    from distbn.api.fit import fit

    print_notes(fit(source, graph, table=table.build_options(), ess=ess, out=out).notes)
