"""Estimates the parameters of a graph from a table."""

from dataclasses import replace

from distbn.errors import InputError
from distbn.formats.files import FilePath
from distbn.formats.graphs.reading import GraphSource, read_graph
from distbn.formats.networks.files import validate_network_path, write_network
from distbn.model.dataset import Dataset
from distbn.networks.fitting import fit_network
from distbn.networks.network import Network
from distbn.options.table_options import TableOptions
from distbn.pipeline.inherited_options import inherit_run_options
from distbn.pipeline.input_source import InputSource, Source


def fit(
    source: Source,
    graph: GraphSource,
    *,
    table: TableOptions | None = None,
    ess: float = 0.0,
    out: FilePath | None = None,
) -> Network:
    """Fit `graph` to any table that `learn` takes; `out` names a new `.bif` or `.json` file.

    The estimates are maximum likelihood. A positive `ess` smooths probabilities by BDeu's prior.
    If `graph` is a run, its table options apply, except for those that `table` sets.
    """
    if out is not None:
        validate_network_path(out)
    options, notes = inherit_run_options(graph, table or TableOptions())
    input_source = InputSource(source, options)
    if not isinstance(dataset := input_source.data, Dataset):
        raise InputError(f"{input_source.name} holds local scores, not rows. Give the table.")
    network = fit_network(dataset, read_graph(graph, dataset.variables), ess)
    notes += network.notes
    if out is not None:
        notes += write_network(network, out)
    return replace(network, notes=tuple(notes))
