"""A corrupt graph, network or knowledge file must either load or raise `InputError`."""

import random
import re
from contextlib import suppress

import pytest

from distbn.api.convert import convert
from distbn.errors import InputError
from distbn.formats.graphs.registry import GRAPH_FORMATS
from distbn.formats.knowledge import read_knowledge
from distbn.formats.networks.files import read_network
from distbn.formats.networks.network_json import format_network_json
from distbn.graphs.dag import Dag
from distbn.graphs.essential import essential_graph
from distbn.networks.sampling import draw_columns
from tests.networks.test_networks import MIXED
from tests.support.programs import EXAMPLE

GRAPH = essential_graph(Dag.from_arcs(["AB", "CB", "BD", "EF", ("F", "a b")]))
KNOWLEDGE = """required = [["A", "B"]]
ancestors = [["A", "C"], ["B", "D"]]
tiers = [["A", "B"], ["C"]]
[max_parents]
C = 2
"""
FRAGMENTS = (
    *"{}[]()<>\"'\\,;:|=-#%&/* \t\r\n\0é",
    *("", "0", "-1", "1e999", "9" * 5000, "nan", "null", "true", "[]", "{}", '""', "\\ud800"),
)


def read_graph_file(path):
    return convert(path, "json").text.encode()


def read_network_file(path):
    network = read_network(path)
    draw_columns(network, 3, seed=0)
    return format_network_json(network)[0].encode()


SAMPLES = {
    **{to: (convert(GRAPH, to).text, read_graph_file) for to in GRAPH_FORMATS if to != "svg"},
    "bif": (EXAMPLE.with_suffix(".bif").read_text(), read_network_file),
    "network-json": (format_network_json(MIXED)[0], read_network_file),
    "knowledge": (KNOWLEDGE, read_knowledge),
}


def corrupt_text(text, rng):
    """Replace, delete or duplicate a few tokens of `text`."""
    tokens = re.findall(r'"\w*"|[\w.]+|\s+|.', text)
    for _ in range(rng.randint(1, 3)):
        index, source_index = rng.randrange(len(tokens) + 1), rng.randrange(len(tokens) + 1)
        replacement = rng.choice(
            [[rng.choice(FRAGMENTS)], tokens[source_index : source_index + rng.choice([1, 1, 9])]]
        )
        tokens[index : index + rng.choice([0, 1, 1, 1, 5])] = replacement
    return "".join(tokens)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format_name", SAMPLES)
def test_corrupt_file_loads_or_raises_input_error(tmp_path, capfd, format_name):
    (text, read), rng, accepted_count = SAMPLES[format_name], random.Random(0), 0
    for _ in range(150):
        (tmp_path / "file").write_bytes(corrupt_text(text, rng).encode())
        with suppress(InputError):
            read(tmp_path / "file")
            accepted_count += 1
    assert 0 < accepted_count < 150
    assert capfd.readouterr().err == ""
