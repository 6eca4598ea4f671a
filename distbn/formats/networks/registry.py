"""The registry of network file formats. A format's module is imported on first use."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from distbn.formats.signatures import LEADING_COMMENTS, OPENING_BRACE, matches_signature

if TYPE_CHECKING:  # Imports numpy, which converting a graph does not need.
    from distbn.networks.network import Network


class NetworkFormat(NamedTuple):
    """A network format. `writer` and `reader` are "module:function" references in this package.

    `writer(network)` returns the text and notes for the user, and is selected by the output path's
    `suffix`. `reader(text)` returns a `Network`, and is selected if the regular expression
    `signature` matches the start of the text.
    """

    suffix: str
    writer: str
    reader: str
    signature: str

    def format_network(self, network: Network) -> tuple[str, list[str]]:
        text, notes = resolve_name(f"{__package__}.{self.writer}")(network)
        return text, notes

    def parse_network(self, text: str) -> Network:
        network: Network = resolve_name(f"{__package__}.{self.reader}")(text)
        return network


_BIF = rf"{LEADING_COMMENTS}(network|variable)\b{OPENING_BRACE}"

# The keys are the values of `convert --to`.
NETWORK_FORMATS = {
    "bif": NetworkFormat(".bif", "bif_writer:format_bif", "bif_reader:parse_bif", _BIF),
    "network-json": NetworkFormat(
        ".json", "network_json:format_network_json", "network_json:parse_network_json", r"\{"
    ),
}
# Reads text that matches no signature, and reports the line at which it is invalid.
DEFAULT_NETWORK_FORMAT = NETWORK_FORMATS["bif"]
NETWORK_FORMATS_BY_SUFFIX = {entry.suffix: entry for entry in NETWORK_FORMATS.values()}


def find_network_format(text: str) -> NetworkFormat | None:
    entries = NETWORK_FORMATS.values()
    return next((entry for entry in entries if matches_signature(entry.signature, text)), None)
