"""The registries name functions in strings, which mypy cannot check, so these tests call each."""

import subprocess
import sys
from pathlib import Path

import pytest

from distbn.formats.graphs.reading import read_graph
from distbn.formats.graphs.registry import GRAPH_FORMATS, find_graph_format
from distbn.formats.networks.files import read_network
from distbn.formats.networks.registry import NETWORK_FORMATS, find_network_format
from distbn.formats.tables.load import load_dataset
from distbn.graphs.dag import Dag
from distbn.graphs.essential import essential_graph
from distbn.options.table_options import TableOptions

ROOT = Path(__file__).parents[2]
DAG = Dag.from_arcs(["AC", "BC"], "ABC")
BIF = """network test { }
variable A { type discrete [ 2 ] { a0, a1 }; }
variable B { type discrete [ 2 ] { b0, b1 }; }
probability ( A ) { table 0.3, 0.7; }
probability ( B | A ) { default 0.5, 0.5; }
"""


@pytest.mark.parametrize("name", [name for name, entry in GRAPH_FORMATS.items() if entry.signature])
def test_graph_format_is_detected_from_written_text(name):
    entry = GRAPH_FORMATS[name]
    text, _ = entry.format_graph(essential_graph(DAG), DAG)
    assert find_graph_format(f"\n {text}", ".dot") is entry
    assert set(entry.parse_graph(f"\n {text}").directed) == set(DAG.arcs)


@pytest.mark.parametrize("name", NETWORK_FORMATS)
def test_network_format_is_readable_as_network_and_as_graph(tmp_path, name):
    entry, network = NETWORK_FORMATS[name], NETWORK_FORMATS["bif"].parse_network(BIF)
    text, _ = entry.format_network(network)
    assert find_network_format(text) is entry
    (path := tmp_path / "no_suffix").write_text(text)
    assert read_network(path).dag == read_graph(path) == network.dag


def test_csv_suffix_takes_precedence_over_parquet_magic(tmp_path):
    (path := tmp_path / "genes.csv").write_text("PAR1,PAR2\na,x\nb,y\na,y\n")
    assert load_dataset(path, TableOptions()).variables == ("PAR1", "PAR2")


@pytest.mark.slow
def test_readers_of_unused_formats_are_not_imported(tmp_path):
    (tmp_path / "graph.csv").write_text("from,to\na,b\n")
    (tmp_path / "table.csv").write_text("a,b\nx,y\nz,w\nx,w\n")
    script = """if True:
        import sys
        from distbn.formats.graphs.reading import read_graph
        read_graph(sys.argv[1] + "/graph.csv")
        assert not {"numpy", "xml", "distbn.formats.graphs.dot_syntax"} & {*sys.modules}
        from distbn.formats.tables.load import TableOptions, load_dataset
        load_dataset(sys.argv[1] + "/table.csv", TableOptions())
        assert not {"pyarrow.parquet", "python_calamine"} & {*sys.modules}
    """
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True, cwd=ROOT)
