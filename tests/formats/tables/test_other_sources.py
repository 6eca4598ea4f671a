import datetime
import decimal
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

from distbn.errors import InputError

COLUMNS = {
    "pen": ["007", "7", "007", "12"],
    "size": [1.234, 2.125, 1.875, 9.001],
    "grade": [1, 2, 10, 1],
}
CELLS = COLUMNS | {"grade": ["1", "2", "10", "1"]}


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows):
                sheet.write_row(i + 2, 1, row)
    return path


SHEET = [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]


@pytest.mark.parametrize(
    "create_table",
    [
        dict,
        lambda columns: pd.DataFrame(columns, index=[9, 4, 7, 1]),
        lambda columns: pd.DataFrame(columns).convert_dtypes(),
        lambda columns: pd.DataFrame(columns).astype(object),
        lambda columns: pd.DataFrame(columns).to_records(index=False),
        pl.DataFrame,
        lambda columns: pl.DataFrame(columns).cast({"pen": pl.Categorical}),
        pa.record_batch,
        lambda columns: pa.concat_tables([pa.table(columns)[:1], pa.table(columns)[1:]]),
    ],
)
def test_load_accepts_in_memory_tables(load, create_table):
    assert load(create_table(COLUMNS)).cells == CELLS


def test_load_accepts_numpy_arrays(load):
    assert load(np.array([[0, 1.5], [1, 0.25]])).cells == {"v0": ["0", "1"], "v1": [1.5, 0.25]}
    assert load(np.array([["a", "x"], ["b", "x"]])).cells == {"v0": ["a", "b"], "v1": ["x", "x"]}
    masked = np.ma.array([[0, 1], [1, 5]], mask=[[0, 0], [0, 1]])
    assert load(masked, missing="category").cells["v1"] == ["1", ""]


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (pd.Categorical([0.5, None, 2.0], categories=[7.0, 0.5, 2.0]), ["0.5", "", "2"]),
        (pd.array([1, pd.NA, 2]), ["1", "", "2"]),
        (pd.Series(["a", pd.NA, 2.0], dtype=object), ["a", "", "2"]),
        (pd.to_datetime(["2024-01-31", None, "2024-01-31"]).date, ["2024-01-31", "", "2024-01-31"]),
        (pd.cut([1, np.nan, 3], [0, 2, 4]), ["(0, 2]", "", "(2, 4]"]),
        ([True, None, False], ["True", "", "False"]),
        ([2**60, None, 2**60 + 1], [str(2**60), "", str(2**60 + 1)]),
        (pa.array(["x", "a", None, "b"])[1:], ["a", "", "b"]),
        ([decimal.Decimal(1), None, decimal.Decimal(2)], ["1", "", "2"]),
    ],
)
def test_typed_columns_convert_nulls_to_empty_label(load, values, labels):
    assert load({"x": values}, missing="category", categorical="x").cells == {"x": labels}


def test_collinearity_check_uses_float32_precision(load):
    a, b = np.random.default_rng(0).normal(100, 1, (2, 50)).astype(np.float32)
    with pytest.raises(InputError, match="'total' is a copy"):
        load({"a": a, "b": b, "total": a + b})


def test_pandas_categorical_stays_categorical(load):
    frame = pd.DataFrame({"dose": pd.Categorical([0.5, 1.5, 0.5])})
    assert load(frame).cells == {"dose": ["0.5", "1.5", "0.5"]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.zeros(3), "shape"),
        ({"a": [1, 2], "b": [1]}, "column 'b': it has 1 value"),
        ({"a": 3}, "expected a sequence"),
        ({}, "no rows"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "more than one column"),
        (pd.DataFrame({"": [1, 2], "a": [1, 2]}).iloc[:0], "no rows"),
        (pl.Series([1, 2]), "cannot be read"),
        (7, "is not a table"),
    ],
)
def test_load_rejects_invalid_in_memory_table(load, source, message):
    with pytest.raises(InputError, match=message):
        load(source)


def test_load_accepts_parquet(load, tmp_path):
    pd.DataFrame(COLUMNS, index=[9, 4, 7, 1]).to_parquet(tmp_path / "a.parquet", row_group_size=3)
    assert load(tmp_path / "a.parquet").cells == CELLS


def test_workbook_reader_skips_title_and_non_table_sheet(load, tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", about=[["Read me"]], herd=[["Herd"], [], *SHEET])
    assert load(path).cells == CELLS
    assert load(path, decimal=",").cells == CELLS


def test_workbook_reader_rejects_header_only_sheet(load, tmp_path):
    with pytest.raises(InputError, match="no rows"):
        load(write_workbook(tmp_path / "a.xlsx", herd=SHEET[:1]))


def test_workbook_reader_requires_sheet_option_when_ambiguous(load, tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", old=SHEET[:3], new=SHEET)
    for sheet in (None, "nwe"):
        with pytest.raises(InputError, match="'old', 'new'"):
            load(path, sheet=sheet)
    assert load(path, sheet="new").cells == CELLS


def test_workbook_reader_converts_dates_and_booleans_and_reports_line(load, tmp_path):
    rows = [[datetime.date(1970, 1, 2 + i), i > 0, i + 0.5] for i in range(12)]
    path = write_workbook(
        tmp_path / "a.xlsx", s=[["day", "ill", "size"], *rows, [None, True, "#REF!"]]
    )
    cells = load(path, continuous="day", ignore="size", missing="drop").cells
    assert cells == {"day": list(range(1, 13)), "ill": ["FALSE"] + ["TRUE"] * 11}
    with pytest.raises(InputError, match="sheet 's', line 16, column 'size': '#REF!'"):
        load(path)


def test_workbook_reader_rejects_oversized_extent_before_loading(load, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "a")
        sheet.write(9000, 16000, "b")
    with pytest.raises(InputError, match="limit of 60,000,000 cells"):
        load(tmp_path / "a.xlsx")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_corrupt_binary_file_loads_or_raises_input_error(load, tmp_path, name):
    write_workbook(tmp_path / "a.xlsx", s=SHEET)
    parquet.write_table(pa.table(COLUMNS), tmp_path / "a.parquet")
    original, rng, rejected_count = (tmp_path / name).read_bytes(), random.Random(0), 0
    for _ in range(200):
        data = bytearray(original)
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            load(bytes(data[: rng.choice([None, None, None, len(data) // 2])]), name=name)
        except InputError:
            rejected_count += 1
    assert rejected_count > 50
