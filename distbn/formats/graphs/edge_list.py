"""Edge lists: CSV with the columns `from` and `to`, and optionally each edge's type."""

from collections.abc import Sequence

from distbn.errors import InputError
from distbn.formats.error_context import add_error_location
from distbn.formats.graphs.builder import ESSENTIAL_MARKER, GraphBuilder
from distbn.formats.rows import Row
from distbn.formats.spreadsheet import format_csv
from distbn.graphs.dag import Dag
from distbn.graphs.essential import EssentialGraph
from distbn.graphs.mixed import EdgeType, MixedGraph
from distbn.text import format_names

RUN_HEADER = ("from", "to", ESSENTIAL_MARKER)
_ENDPOINT_HEADERS = [("from", "to"), ("source", "target"), ("parent", "child")]


def export_edge_list(graph: MixedGraph, dag: Dag) -> tuple[str, list[str]]:
    connected = {name for arc in dag.arcs for name in arc}
    isolated = [name for name in dag.variables if name not in connected]
    notes = [f"An edge list omits the variables with no edges: {format_names(isolated)}."]
    return format_edge_list(dag, graph), notes if isolated else []


def format_edge_list(dag: Dag, graph: MixedGraph) -> str:
    """Write one row per arc of `dag`, with the type that the same edge has in `graph`."""
    is_essential = isinstance(graph, EssentialGraph)
    if not (is_essential or graph.undirected):
        return format_csv([("from", "to"), *dag.arcs])
    types = {(tail, head): edge_type for tail, head, edge_type in graph.iterate_arcs()}
    header = RUN_HEADER if is_essential else ("from", "to", "type")
    return format_csv([header, *((*arc, types[arc]) for arc in dag.arcs)])


def find_endpoint_columns(cells: Sequence[str]) -> tuple[str, str] | None:
    """Return the names of the tail and head columns, or None if `cells` is not a header."""
    column_names = set(_normalize_header(cells))
    return next((pair for pair in _ENDPOINT_HEADERS if column_names.issuperset(pair)), None)


def parse_edge_list(rows: Sequence[Row]) -> MixedGraph:
    """`rows[0]` is the header. A row with an empty head declares an isolated variable."""
    header, builder = _normalize_header(rows[0].cells), GraphBuilder()
    tail, head = find_endpoint_columns(header) or _ENDPOINT_HEADERS[0]
    for line, row in rows[1:]:
        cells = dict(zip(header, row, strict=False))
        with add_error_location(f"line {line}"):
            if any(row[len(header) :]) or not cells.get(tail) or head not in cells:
                raise InputError(
                    f"Expected {len(header)} cells, as in the header, with a name in column "
                    f"{tail!r}. Put a name that contains a comma in double quotes."
                )
            if cells[head]:
                type_cell = cells.get(ESSENTIAL_MARKER) or cells.get("type") or EdgeType.DIRECTED
                builder.add_edge(cells[tail], cells[head], _parse_edge_type(type_cell))
            else:
                builder.add_variable(cells[tail])
    return builder.build_from_dag_arcs() if ESSENTIAL_MARKER in header else builder.build_graph()


def _normalize_header(cells: Sequence[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def _parse_edge_type(cell: str) -> EdgeType:
    try:
        return EdgeType(cell.strip().lower())
    except ValueError:
        raise InputError(
            f"{cell!r} is not an edge type. Write directed or undirected, or rename the column."
        ) from None
