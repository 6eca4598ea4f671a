"""The arguments and options that locate a command's input and output."""

from pathlib import Path
from typing import Annotated

import typer

InputArgument = Annotated[
    Path, typer.Argument(metavar="INPUT", help="A table, or local scores (.jkl); may be gzipped.")
]
TableArgument = Annotated[Path, typer.Argument(metavar="TABLE", help="A table; may be gzipped.")]
RunDirectoryArgument = Annotated[Path, typer.Argument(metavar="DIR", help="A run directory.")]
JobArgument = Annotated[str, typer.Argument(metavar="ID", help="The id that submit printed.")]
DashboardOption = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="The cluster's dashboard, such as http://head:8265; by default RAY_ADDRESS.",
    ),
]
MovedInputOption = Annotated[
    Path | None,
    typer.Option("--input", metavar="FILE", help="The run's input, if it has moved."),
]
OutputDirectoryOption = Annotated[
    Path | None,
    typer.Option(
        "--out",
        metavar="DIR",
        help="The run directory, which must be new or empty.",
        show_default="a new directory under distbn-runs/",
    ),
]
