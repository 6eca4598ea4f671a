"""Draws data from a network with parameters."""

from typing import TYPE_CHECKING

from distbn.errors import InputError
from distbn.formats.files import FilePath, get_format_suffix, validate_new_path, write_new_file
from distbn.formats.networks.files import read_network
from distbn.formats.networks.sampled_table import format_sampled_csv
from distbn.networks.network import Network
from distbn.networks.sampling import draw_columns

if TYPE_CHECKING:
    import pyarrow


def sample(network: Network | FilePath, rows: int, seed: int = 0) -> pyarrow.Table:
    """Draw independent rows, as an Arrow table that `learn` accepts. `seed` determines them."""
    import pyarrow as pa

    model = _load_network(network)
    columns = draw_columns(model, rows, seed)
    for variable, labels in enumerate(model.build_layout().labels):
        if labels is not None:
            codes = columns[variable].astype("i4")
            columns[variable] = pa.DictionaryArray.from_arrays(codes, labels, safe=False)
    return pa.table(columns, names=model.dag.variables)


def write_sample(network: Network | FilePath, out: FilePath, rows: int, seed: int = 0) -> list[str]:
    """Write the rows of `sample` to a new CSV file. Returns notes on any cells marked as text."""
    if get_format_suffix(out) in (".tsv", ".parquet", ".xlsx", ".dat", ".jkl"):
        raise InputError(f"{out}: the rows are written as CSV. End the name in .csv or .csv.gz.")
    validate_new_path(out)
    model = _load_network(network)
    content, notes = format_sampled_csv(model.build_layout(), draw_columns(model, rows, seed))
    write_new_file(out, content)
    return notes


def _load_network(network: Network | FilePath) -> Network:
    return network if isinstance(network, Network) else read_network(network)
