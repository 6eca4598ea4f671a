"""Reads in-memory tables: pandas, polars, Arrow, numpy, and mappings from names to columns."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from distbn.errors import InputError
from distbn.formats.tables.arrow import (
    MAX_EXACT_INTEGER,
    convert_arrow_column,
    convert_arrow_table,
    format_cell,
)
from distbn.formats.tables.cells import Cells, NumericCells, RawTable, TextCells, build_text_cells
from distbn.formats.tables.header import create_default_names
from distbn.formats.tables.limits import validate_shape

_SOURCE = "The table"
_ACCEPTED_TYPES = (
    "a path, a pandas, polars or Arrow table, a 2-D numpy array, or a mapping of columns"
)


def read_frame(frame: Any) -> RawTable:
    if isinstance(frame, np.ndarray):
        return _convert_array(frame)
    # Convert pandas by column: its Arrow export adds the index and fails on mixed-type columns.
    if isinstance(frame, Mapping) or (hasattr(frame, "items") and hasattr(frame, "columns")):
        return _convert_columns(frame.items())
    if hasattr(frame, "__arrow_c_stream__"):
        try:
            table = pa.table(frame)
        except (pa.ArrowException, ValueError) as error:
            raise InputError(
                f"{_SOURCE} cannot be read ({error}). Pass {_ACCEPTED_TYPES}."
            ) from None
        return convert_arrow_table(_SOURCE, table)
    raise InputError(f"A {type(frame).__name__} is not a table. Pass {_ACCEPTED_TYPES}.")


def _convert_array(array: np.ndarray) -> RawTable:
    if array.dtype.names and array.ndim == 1:
        return _convert_columns((name, array[name]) for name in array.dtype.names)
    if array.ndim != 2:
        raise InputError(
            f"The array has the shape {array.shape}. Pass a 2-D array with one row per "
            "observation and one column per variable."
        )
    validate_shape(_SOURCE, *array.shape)
    array = np.asarray(array) if isinstance(array, np.matrix) else array
    return _convert_columns(zip(create_default_names(array.shape[1]), array.T, strict=True))


def _convert_columns(items: Iterable[tuple[object, Any]]) -> RawTable:
    pairs = [(str(name), values) for name, values in items]
    for name, values in pairs:
        is_sequence = hasattr(values, "__len__") and getattr(values, "ndim", 1) == 1
        if not is_sequence or isinstance(values, str | bytes | Mapping | set):
            raise InputError(
                f"{_SOURCE}, column {name!r}: expected a sequence with one value per row."
            )
        if len(values) != len(pairs[0][1]):
            raise InputError(
                f"{_SOURCE}, column {name!r}: it has {len(values):,} values, but {pairs[0][0]!r} "
                f"has {len(pairs[0][1]):,}. All columns must have the same length."
            )
    row_count = len(pairs[0][1]) if pairs else 0
    validate_shape(_SOURCE, row_count, len(pairs))
    columns = [_convert_column(values) for _, values in pairs]
    return RawTable(_SOURCE, [name for name, _ in pairs], columns, row_count)


def _convert_column(values: Any) -> Cells:
    if type(values) is np.ndarray and values.dtype.kind in "iuf":
        floats = values.astype(np.float64)
        if values.dtype.kind == "f" or np.abs(floats).max(initial=0) < MAX_EXACT_INTEGER:
            return NumericCells(floats)
    if hasattr(getattr(values, "dtype", None), "ordered"):
        # Conversion to Arrow would lose the pandas labels of categories such as intervals.
        categorical = getattr(values, "array", values)
        texts, codes = [*map(format_cell, categorical.categories)], categorical.codes
        if codes.min(initial=0) < 0:
            texts, codes = ["", *texts], codes.astype(np.intp) + 1
        return build_text_cells(texts, codes, is_categorical=True)
    try:
        if hasattr(values, "__arrow_c_stream__"):
            return convert_arrow_column(pa.chunked_array(values))
        return convert_arrow_column(pa.chunked_array([pa.array(values, from_pandas=True)]))
    except pa.ArrowException, TypeError, ValueError, OverflowError:
        return _convert_mixed_column(values)


def _convert_mixed_column(values: Any) -> TextCells:
    """Convert a column with values of several types to text."""
    null_mask = values.isna() if hasattr(values, "isna") else [value is None for value in values]
    texts = [
        "" if is_null else format_cell(value)
        for value, is_null in zip(values, null_mask, strict=True)
    ]
    return build_text_cells(texts, np.arange(len(texts)))
