"""The flags that select what a command prints."""

from typing import Annotated

import typer

JsonFlag = Annotated[
    bool, typer.Option("--json", help="Print the result as JSON, and nothing else, on stdout.")
]
StatisticsFlag = Annotated[
    bool,
    typer.Option(
        "--statistics", help="Also print counters: parent sets, nodes, LP iterations and plug-ins."
    ),
]
