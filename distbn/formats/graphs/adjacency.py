"""Adjacency matrices as CSV: a 1 in row A and column B is an arc from A to B."""

from collections.abc import Sequence
from itertools import compress

from distbn.errors import InputError
from distbn.formats.graphs.builder import GraphBuilder
from distbn.formats.rows import Row, strip_trailing_empty_cells
from distbn.formats.spreadsheet import format_csv, format_csv_cell
from distbn.graphs.dag import Dag, Edge
from distbn.graphs.mixed import EdgeType, MixedGraph
from distbn.graphs.variable_index import VariableIndex


def export_adjacency(graph: MixedGraph, _dag: Dag) -> tuple[str, list[str]]:
    """An undirected edge has a 1 in both directions, as in bnlearn's `amat`."""
    variable_indices = VariableIndex(graph.variables)
    rows = {name: ["0"] * len(variable_indices) for name in graph.variables}
    for tail, head, _ in graph.iterate_arcs():
        rows[tail][variable_indices[head]] = "1"
    lines = (f"{format_csv_cell(name)},{','.join(row)}\n" for name, row in rows.items())
    return format_csv([["", *graph.variables]]) + "".join(lines), []


def is_adjacency_matrix(rows: Sequence[Row]) -> bool:
    """Return whether the row names are a permutation of the column names."""
    corner, *names = strip_trailing_empty_cells(rows[0].cells) or [""]
    # An edge list with a header and one edge can match by coincidence.
    if len(names) != len(rows) - 1 or len(names) < (2 if corner else 1):
        return False
    return sorted(names) == sorted(row.cells[0] for row in rows[1:])


def parse_adjacency(rows: Sequence[Row]) -> MixedGraph:
    names, builder = (
        list(VariableIndex(strip_trailing_empty_cells(rows[0].cells)[1:])),
        GraphBuilder(),
    )
    arcs: dict[Edge, None] = {}
    for row in rows[1:]:
        tail, *cells = strip_trailing_empty_cells(row.cells)
        value_by_cell = {cell: _parse_entry(cell) for cell in set(cells)}
        if len(cells) != len(names) or None in value_by_cell.values():
            raise InputError(
                f"line {row.line}: the row of {tail!r} must have a 0 or a 1 for each variable."
            )
        builder.add_variable(tail)
        arcs.update({(tail, head): None for head in compress(names, map(value_by_cell.get, cells))})
    for tail, head in arcs:
        builder.add_edge(
            tail, head, EdgeType.UNDIRECTED if (head, tail) in arcs else EdgeType.DIRECTED
        )
    return builder.build_graph()


def _parse_entry(cell: str) -> bool | None:
    try:
        return {0.0: False, 1.0: True}.get(float(cell))
    except ValueError:
        return {"false": False, "true": True}.get(cell.strip().lower())
