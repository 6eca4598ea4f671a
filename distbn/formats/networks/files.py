"""Reads and writes files that hold a network with its parameters."""

from distbn.errors import InputError
from distbn.formats.error_context import add_error_location
from distbn.formats.files import (
    FilePath,
    get_format_suffix,
    read_text,
    validate_new_path,
    write_new_file,
)
from distbn.formats.networks.registry import (
    DEFAULT_NETWORK_FORMAT,
    NETWORK_FORMATS_BY_SUFFIX,
    find_network_format,
)
from distbn.networks.network import Network


def read_network(path: FilePath) -> Network:
    """Read a `.bif` or `.json` file, which may be gzipped."""
    text = read_text(path)
    with add_error_location(path):
        return (find_network_format(text) or DEFAULT_NETWORK_FORMAT).parse_network(text)


def validate_network_path(path: FilePath) -> None:
    """Raise `InputError` if `write_network` would reject `path`. Call it before long work."""
    if get_format_suffix(path) not in NETWORK_FORMATS_BY_SUFFIX:
        suffixes = " or ".join(NETWORK_FORMATS_BY_SUFFIX)
        raise InputError(f"{path}: the file extension selects the format. Use {suffixes}.")
    validate_new_path(path)


def write_network(network: Network, path: FilePath) -> list[str]:
    """Create `path` in the format of its suffix, and return notes on any renamed names."""
    validate_network_path(path)
    text, notes = NETWORK_FORMATS_BY_SUFFIX[get_format_suffix(path)].format_network(network)
    write_new_file(path, text)
    return notes
