"""Reads an edge list or an adjacency matrix from delimited text in any common dialect."""

import io
import re
from collections.abc import Iterator

from distbn.errors import InputError
from distbn.formats.graphs.adjacency import is_adjacency_matrix, parse_adjacency
from distbn.formats.graphs.edge_list import RUN_HEADER, find_endpoint_columns, parse_edge_list
from distbn.formats.rows import MAX_TITLE_ROWS, Row, split_rows
from distbn.formats.spreadsheet import unescape_formula
from distbn.graphs.mixed import MixedGraph

_QUOTED = re.compile(r'"((?:[^"]++|"")*+)"?')


def parse_delimited_graph(text: str) -> MixedGraph:
    """Use the first separator that yields a header, and skip title rows above that header."""
    final_error = InputError(
        "This is not a graph in a known format. An edge list starts with the line 'from,to', and "
        "a matrix has the same names in its first row and in its first column."
    )
    for separator in ",\t;| ":
        rows: list[Row] = []
        split_error = None
        try:
            rows.extend(_split_graph_rows(text, separator))
        except InputError as error:
            split_error = error
        for start, header in enumerate(rows[:MAX_TITLE_ROWS]):
            is_matrix = is_adjacency_matrix(rows[start:])
            if is_matrix or find_endpoint_columns(header.cells):
                if split_error:
                    raise split_error
                return (parse_adjacency if is_matrix else parse_edge_list)(rows[start:])
        final_error = split_error if split_error and separator == "," else final_error
    raise final_error


def _split_graph_rows(text: str, separator: str) -> Iterator[Row]:
    """Yield the nonempty rows, stripping whitespace around unquoted cells."""
    # A run directory's edge list may contain unquoted names with surrounding spaces.
    keeps_spaces = text.startswith(",".join(RUN_HEADER) + "\n")
    quoted_cells = {cell.replace('""', '"') for cell in _QUOTED.findall(text)}
    lines = io.StringIO(text, newline="")
    for row in split_rows(lines, separator, skip_initial_spaces=not keeps_spaces):
        if row.has_content:
            cells = [
                cell if keeps_spaces or cell in quoted_cells else cell.strip() for cell in row.cells
            ]
            yield Row(row.line, [unescape_formula(cell) for cell in cells])
