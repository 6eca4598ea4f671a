"""`distbn convert`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from distbn.cli.views.text import escape_unprintable, print_notes


def run_command(
    graph: Annotated[
        str,
        typer.Argument(
            metavar="GRAPH",
            help="A run directory, result.json, edge list, DOT, GraphML, BIF, model string "
            "or imset.",
        ),
    ],
    to: Annotated[
        str,
        typer.Option(
            metavar="FORMAT",
            help="edges, dot, graphml, svg, bnlearn, tetrad, dagitty, adjacency, json, imset or "
            "standard-imset; for a network with parameters, also bif or network-json.",
        ),
    ],
    form: Annotated[
        Literal["essential", "dag"] | None,
        typer.Option("--as", help="Write the essential graph (CPDAG), or one DAG of its class."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file.", show_default="stdout")
    ] = None,
) -> None:
    """Write a graph in another format, or draw it."""
    from distbn.api.convert import convert, write_conversion

    if out is not None:
        print_notes(write_conversion(graph, to, form, out))
        return
    conversion = convert(graph, to, form)
    if sys.stdout.isatty():
        print(escape_unprintable(conversion.text, keep_newlines=True), end="")
    else:
        # All formats are UTF-8, regardless of the locale.
        sys.stdout.buffer.write(conversion.text.encode())
    print_notes(conversion.notes)
