"""`distbn sample`."""

from pathlib import Path
from typing import Annotated

import typer

from distbn.cli.views.text import print_notes


def run_command(
    network: Annotated[
        Path, typer.Argument(metavar="NETWORK", help="A .bif file, or a .json from fit.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="A new file; may end in .gz.")],
    rows: Annotated[int, typer.Option(metavar="N", help="The number of rows.")] = 1000,
    seed: Annotated[int, typer.Option(metavar="S", help="The same seed gives the same rows.")] = 0,
) -> None:
    """Sample rows from a Bayesian network."""
    from distbn.api.sample import write_sample

    print_notes(write_sample(network, out, rows, seed))
