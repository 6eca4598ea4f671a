"""Reads a graph from a run directory, a file of any registered format, or a model string."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from distbn.errors import InputError
from distbn.formats.error_context import add_error_location
from distbn.formats.files import FilePath, get_format_suffix, read_text
from distbn.formats.graphs.registry import DEFAULT_GRAPH_FORMAT, GRAPH_FORMATS, find_graph_format
from distbn.formats.networks.registry import DEFAULT_NETWORK_FORMAT, find_network_format
from distbn.graphs.dag import Dag
from distbn.graphs.extension import extend_to_dag
from distbn.graphs.mixed import MixedGraph
from distbn.graphs.variable_index import VariableIndex

GraphSource = FilePath | Dag | MixedGraph

MAX_GRAPH_BYTES = 1 << 29


def read_graph(source: GraphSource, variables: Sequence[str] | None = None) -> Dag:
    """Return the graph as a DAG, orienting undirected edges within its equivalence class.

    `source` is a run directory, a file, a bnlearn model string or a graph. With `variables`, the
    DAG has exactly those variables, and the ones that `source` does not mention are isolated.
    """
    return find_consistent_extension(read_mixed_graph(source, variables), describe_source(source))


def find_consistent_extension(graph: MixedGraph, location: str) -> Dag:
    """Return a consistent DAG extension of `graph`. `location` prefixes error messages."""
    with add_error_location(location):
        if antiparallel_arcs := set(graph.directed).intersection(
            arc[::-1] for arc in graph.directed
        ):
            tail, head = min(antiparallel_arcs)
            raise InputError(
                f"The arcs {tail!r} -> {head!r} -> {tail!r} form a cycle. Remove one, or mark the "
                "edge as undirected: in an edge list, with a column 'type'."
            )
        return extend_to_dag(graph)


def read_mixed_graph(source: GraphSource, variables: Sequence[str] | None = None) -> MixedGraph:
    """Return the edges as `source` lists them, even if they have no consistent DAG extension."""
    graph = _read_source(source)
    if variables is None:
        return graph
    variable_indices = VariableIndex(variables)
    with add_error_location(describe_source(source)):
        for edge in (*graph.directed, *graph.undirected):
            variable_indices.resolve_set(edge)
    return replace(graph, variables=tuple(variables))


def describe_source(source: GraphSource) -> str:
    """Return the name of `source` in error messages."""
    if isinstance(source, Dag | MixedGraph):
        return "the graph"
    return "the model string" if _is_model_string(source) else os.fspath(source)


def _is_model_string(source: FilePath) -> bool:
    text = os.fspath(source).strip()
    # Unlike `Path.exists`, `lexists` accepts a string that exceeds the file name limit.
    return text.startswith("[") and text.endswith("]") and not os.path.lexists(source)


def _read_source(source: GraphSource) -> MixedGraph:
    if isinstance(source, MixedGraph):
        return source
    if isinstance(source, Dag):
        return MixedGraph(source.variables, source.arcs)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A {type(source).__name__} is not a graph. Pass a path, a model string, a Dag or an "
            "EssentialGraph, such as result.dag."
        )
    if _is_model_string(source):
        return GRAPH_FORMATS["bnlearn"].parse_graph(os.fspath(source))
    path = Path(source, "result.json") if os.path.isdir(source) else source  # noqa: PTH112
    text = read_text(path, MAX_GRAPH_BYTES)
    with add_error_location(path):
        return _parse_graph_text(text, get_format_suffix(path))


def _parse_graph_text(text: str, suffix: str) -> MixedGraph:
    """Parse a graph format, or a network format, of which only the DAG is kept."""
    if not text.strip():
        raise InputError("The file is empty. For a graph with no edges, write the line 'from,to'.")
    if graph_format := find_graph_format(text, suffix):
        return graph_format.parse_graph(text)
    network_format = find_network_format(text)
    if network_format or suffix == DEFAULT_NETWORK_FORMAT.suffix:
        return _read_source((network_format or DEFAULT_NETWORK_FORMAT).parse_network(text).dag)
    return DEFAULT_GRAPH_FORMAT.parse_graph(text)
