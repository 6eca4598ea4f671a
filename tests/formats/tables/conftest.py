import pytest

from distbn.formats.tables.load import load_dataset
from distbn.model.dataset import CategoricalColumn
from distbn.options.table_options import TableOptions
from tests.support.parse_modes import PARSE_MODES, force_parse_mode


class LoadedTable:
    """A dataset as Python values: `cells` by column name, and `notes` joined into one string."""

    def __init__(self, dataset):
        self.dataset = dataset
        self.notes = "\n".join(dataset.notes)
        self.cells = {}
        for column in dataset.columns:
            if isinstance(column, CategoricalColumn):
                assert len(set(column.labels)) == len(column.labels) == len(set(column.codes))
                self.cells[column.name] = [column.labels[code] for code in column.codes]
            else:
                self.cells[column.name] = column.values.tolist()


@pytest.fixture
def load(tmp_path):
    """Load any source. A `str` or `bytes` source is first written to a file called `name`."""

    def load(source, type_policy="inferred", name="table.csv", **options):
        if isinstance(source, str | bytes):
            (tmp_path / name).write_bytes(source.encode() if isinstance(source, str) else source)
            source = tmp_path / name
        return LoadedTable(load_dataset(source, TableOptions(**options), type_policy))

    return load


@pytest.fixture(params=PARSE_MODES)
def each_parse_mode(request, monkeypatch):
    """Parametrise a test over `PARSE_MODES`."""
    force_parse_mode(monkeypatch, request.param)
