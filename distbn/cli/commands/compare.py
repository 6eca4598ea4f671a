"""`distbn compare`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from distbn.cli.options.output import JsonFlag
from distbn.cli.views.text import format_name, print_notes, print_output, truncate_rows

if TYPE_CHECKING:
    from distbn.graphs.comparison import Comparison

_MAX_LISTED_EDGES = 30


def run_command(
    estimate: Annotated[
        str, typer.Argument(metavar="GRAPH", help="The estimated graph, such as a run directory.")
    ],
    reference: Annotated[
        str,
        typer.Argument(metavar="REFERENCE", help="The reference graph, such as the true DAG."),
    ],
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES",
            help="The targets of one intervention, separated by ;. Repeat per intervention.",
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show the differences between two essential graphs (CPDAGs)."""
    from distbn.api.compare import compare

    comparison = compare(estimate, reference, [names.split(";") for names in target or ()])
    print_output(comparison.to_json() if as_json else _format_comparison(comparison))
    print_notes(comparison.notes)


def _format_comparison(comparison: Comparison) -> Iterator[str]:
    yield f"Structural Hamming distance (SHD): {comparison.shd}"
    for metric, precision, recall in (
        ("Adjacency", comparison.adjacency_precision, comparison.adjacency_recall),
        ("Orientation", comparison.orientation_precision, comparison.orientation_recall),
    ):
        yield f"{metric:<12} precision {_format_ratio(precision)}   recall {_format_ratio(recall)}"
    for heading, edges in (
        ("Only in the first graph", comparison.extra),
        ("Only in the reference", comparison.missing),
        ("In both, but oriented differently", comparison.reoriented),
    ):
        if edges:
            yield f"\n{heading} ({len(edges)}):"
            rows = [" - ".join(map(format_name, edge)) for edge in edges]
            yield from truncate_rows(rows, _MAX_LISTED_EDGES, "which --json lists")


def _format_ratio(value: float | None) -> str:
    return "  n/a" if value is None else f"{value:.3f}"
