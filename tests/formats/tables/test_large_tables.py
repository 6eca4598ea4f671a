import pyarrow
import pytest
from pyarrow import parquet

import distbn
from distbn.errors import InputError
from distbn.formats.tables import delimited, table_builder
from distbn.formats.tables.load import load_dataset
from distbn.options.table_options import TableOptions
from distbn.pipeline import input_reader
from tests.support.parse_modes import force_parse_mode


@pytest.fixture
def fallback_rows(monkeypatch):
    """Record the rows that are split by the csv module rather than by pyarrow."""
    recorded_rows, add_rows = [], table_builder.TableBuilder.add_rows

    def record_rows(self, rows):
        recorded_rows.extend(rows := list(rows))
        add_rows(self, rows)

    monkeypatch.setattr(table_builder.TableBuilder, "add_rows", record_rows)
    return recorded_rows


@pytest.mark.slow
@pytest.mark.parametrize("terminator", ["\r", "\r\n"])
def test_block_parser_handles_every_line_terminator(load, monkeypatch, fallback_rows, terminator):
    force_parse_mode(monkeypatch, "multiple blocks")
    labels = ["x" * (1 + row % 7) for row in range(600)]
    lines = ["size,kind", *(f"{label},k{row % 2}" for row, label in enumerate(labels))]
    assert load(terminator.join(lines) + terminator).cells["size"] == labels
    assert len(fallback_rows) <= 1
    with pytest.raises(InputError, match="line 602: this row has 1 cell"):
        load(terminator.join([*lines, "x", "x,k1"]))


def test_block_parser_accepts_long_lines_and_rejects_long_cells(load, fallback_rows):
    header = "one,two,three\n"
    rows = [",".join([letter * 50_000] * 3) + "\n" for letter in "abab"]
    assert [cell[0] for cell in load(header + "".join(rows)).cells["two"]] == [*"abab"]
    assert not fallback_rows
    short = "a,b,c\nb,c,a\n" * delimited.SAMPLE_ROWS
    with pytest.raises(InputError, match="a cell is too long"):
        load(f'{header}{short}a,b,"{"x," * 70_000}"\n')


@pytest.mark.parametrize("name", ["table.csv", "table.parquet"])
def test_load_rejects_table_when_memory_limit_exceeded(tmp_path, monkeypatch, name):
    path, values = tmp_path / name, [row % 3 for row in range(60_000)]
    if name.endswith(".csv"):
        path.write_text("a,b\n" + "".join(f"{value},{value}\n" for value in values))
    else:
        parquet.write_table(pyarrow.table({"a": values, "b": values}), path)
    assert load_dataset(path, TableOptions(), memory_bytes=8e6).row_count == len(values)
    monkeypatch.setattr(input_reader, "get_total_memory", lambda: 2e6)
    with pytest.raises(InputError, match="does not fit in the 2 MB of memory"):
        distbn.evaluate(path, "[a][b|a]")
