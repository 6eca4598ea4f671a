"""Converts a graph, or a network with parameters, to another format."""

from dataclasses import dataclass

from distbn.errors import InputError
from distbn.formats.files import FilePath, get_format_suffix, validate_new_path, write_new_file
from distbn.formats.graphs.reading import (
    GraphSource,
    describe_source,
    find_consistent_extension,
    read_mixed_graph,
)
from distbn.formats.graphs.registry import GRAPH_FORMATS
from distbn.formats.networks.registry import NETWORK_FORMATS, NETWORK_FORMATS_BY_SUFFIX
from distbn.graphs.essential import complete_to_cpdag
from distbn.graphs.mixed import MixedGraph

FORMATS = (*GRAPH_FORMATS, *NETWORK_FORMATS)


@dataclass(frozen=True, slots=True)
class Conversion:
    """`notes` list what the format could not represent unchanged."""

    text: str
    notes: tuple[str, ...]


def convert(graph: GraphSource, to: str, form: str | None = None) -> Conversion:
    """Return `graph` in the format `to`, one of `FORMATS`.

    Edges are unchanged, unless `form` is "essential", for the essential graph, or "dag", for
    one DAG of the class.
    """
    if to not in FORMATS:
        raise InputError(f"There is no format {to!r}. Choose from {', '.join(FORMATS)}.")
    if form not in (None, "essential", "dag"):
        raise InputError(f"--as is 'essential' or 'dag', not {form!r}.")
    if to in NETWORK_FORMATS:
        if form == "essential":
            raise InputError(f"{to} holds a DAG with parameters. Omit --as essential.")
        return _convert_network(graph, to)
    edges = read_mixed_graph(graph)
    dag = find_consistent_extension(edges, describe_source(graph))
    if form == "essential":
        edges = complete_to_cpdag(edges)
    elif form == "dag":
        edges = MixedGraph(dag.variables, dag.arcs)
    text, notes = GRAPH_FORMATS[to].format_graph(edges, dag)
    return Conversion(text, tuple(notes))


def write_conversion(
    graph: GraphSource, to: str, form: str | None, out: FilePath
) -> tuple[str, ...]:
    """Write the text of `convert` to the new file `out`, and return the conversion's notes."""
    validate_new_path(out)
    conversion = convert(graph, to, form)
    write_new_file(out, conversion.text)
    return conversion.notes


def _convert_network(source: GraphSource, to: str) -> Conversion:
    from distbn.formats.networks.files import read_network

    if get_format_suffix(describe_source(source)) not in NETWORK_FORMATS_BY_SUFFIX:
        raise InputError(
            f"{to} needs parameters, and {describe_source(source)} has none. Estimate them with "
            "'distbn fit TABLE GRAPH --out model.bif'."
        )
    text, notes = NETWORK_FORMATS[to].format_network(read_network(describe_source(source)))
    return Conversion(text, tuple(notes))
