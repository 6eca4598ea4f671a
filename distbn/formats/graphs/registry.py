"""The registry of graph file formats. A format's module is imported on first use."""

from pkgutil import resolve_name
from typing import NamedTuple

from distbn.formats.signatures import LEADING_COMMENTS, OPENING_BRACE, matches_signature
from distbn.graphs.dag import Dag
from distbn.graphs.mixed import MixedGraph


class GraphFormat(NamedTuple):
    """A graph format. `writer` and `reader` are "module:function" references in this package.

    `writer(graph, dag)` takes a graph and a consistent extension of it, and returns the text and
    notes for the user. `reader(text)` returns a `MixedGraph`. The reader is selected if the regular
    expression `signature` matches the start of the text or, if no signature does, by `suffixes`.
    A format without `reader` is write-only, or is read by another entry's reader.
    """

    writer: str
    reader: str | None = None
    signature: str | None = None
    suffixes: tuple[str, ...] = ()

    def format_graph(self, graph: MixedGraph, dag: Dag) -> tuple[str, list[str]]:
        text, notes = resolve_name(f"{__package__}.{self.writer}")(graph, dag)
        return text, notes

    def parse_graph(self, text: str) -> MixedGraph:
        graph: MixedGraph = resolve_name(f"{__package__}.{self.reader}")(text)
        return graph


_DOT = rf"{LEADING_COMMENTS}(?i:(strict\s+)?(di)?graph)\b{OPENING_BRACE}"

# The keys are the values of `convert --to`.
GRAPH_FORMATS = {
    "edges": GraphFormat("edge_list:export_edge_list", "delimited:parse_delimited_graph"),
    "dot": GraphFormat("dot_writer:export_dot", "dot_reader:parse_dot", _DOT, (".dot", ".gv")),
    "graphml": GraphFormat("graphml:export_graphml", "graphml:parse_graphml", "<"),
    "svg": GraphFormat("svg:export_svg"),
    "bnlearn": GraphFormat("bnlearn:export_model_string", "bnlearn:parse_model_string", r"\["),
    "tetrad": GraphFormat("tetrad:export_tetrad", "tetrad:parse_tetrad", "Graph Nodes:"),
    "dagitty": GraphFormat("dagitty:export_dagitty", "dagitty:parse_dagitty", r"p?dag\s*\{"),
    "adjacency": GraphFormat("adjacency:export_adjacency"),
    "json": GraphFormat("graph_json:export_graph_json", "graph_json:parse_graph_json", r"\{"),
    "imset": GraphFormat("graph_json:export_characteristic_imset"),
    "standard-imset": GraphFormat("graph_json:export_standard_imset"),
}
# CSV has no signature. This reader accepts both edge lists and adjacency matrices.
DEFAULT_GRAPH_FORMAT = GRAPH_FORMATS["edges"]


def find_graph_format(text: str, suffix: str) -> GraphFormat | None:
    """Detect the format. Content takes precedence, since `convert` writes to any file name."""
    entries = GRAPH_FORMATS.values()
    by_signature = [entry for entry in entries if matches_signature(entry.signature, text)]
    by_suffix = [entry for entry in entries if suffix in entry.suffixes]
    return next(iter(by_signature + by_suffix), None)
