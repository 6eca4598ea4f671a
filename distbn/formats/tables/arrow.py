"""Converts Arrow columns to `Cells`.

Buffers are read directly, since pyarrow's conversions to numpy import pandas.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from distbn.formats.tables.cells import (
    Cells,
    Codes,
    NumericCells,
    RawTable,
    TextCells,
    build_text_cells,
    format_number,
    merge_equivalent_texts,
    select_code_dtype,
)
from distbn.formats.tables.limits import validate_shape

MAX_EXACT_INTEGER = 2**53


def convert_arrow_table(source: str, table: pa.Table) -> RawTable:
    validate_shape(source, table.num_rows, table.num_columns)
    columns = [convert_arrow_column(array) for array in table.columns]
    return RawTable(source, table.column_names, columns, table.num_rows)


def convert_arrow_column(array: pa.ChunkedArray) -> Cells:
    """Convert a column of any type. Dictionary and boolean columns are always categorical."""
    arrow_type, types = array.type, pa.types
    if types.is_dictionary(arrow_type):
        return _convert_dictionary_column(array.unify_dictionaries(), is_categorical=True)
    if arrow_type == pa.float64():  # A cast would import pyarrow.compute.
        return NumericCells(convert_to_float64(array))
    if is_numeric_type(arrow_type):
        values = convert_to_float64(array.cast(pa.float64(), safe=False))
        if not (types.is_integer(arrow_type) and (np.abs(values) >= MAX_EXACT_INTEGER).any()):
            return NumericCells(values)
    if types.is_temporal(arrow_type) and not types.is_duration(arrow_type):
        array = array.cast(pa.string())
    try:
        return _convert_dictionary_column(
            array.dictionary_encode(), is_categorical=types.is_boolean(arrow_type)
        )
    except pa.ArrowNotImplementedError:
        texts = [format_cell(value) for value in array.to_pylist()]
        return build_text_cells(texts, np.arange(len(texts)))


def is_numeric_type(arrow_type: pa.DataType) -> bool:
    return (
        pa.types.is_integer(arrow_type)
        or pa.types.is_floating(arrow_type)
        or pa.types.is_decimal(arrow_type)
    )


def convert_to_float64(array: pa.ChunkedArray) -> NDArray[np.float64]:
    arrays = [_extract_values(chunk, np.dtype(np.float64), np.nan) for chunk in array.iterchunks()]
    return np.concatenate([np.zeros(0), *arrays])


def convert_parsed_text_column(array: pa.ChunkedArray) -> TextCells:
    """Convert a dictionary column from the CSV reader, which has no nulls or unused entries."""
    array = array.unify_dictionaries()
    texts = array.chunk(0).dictionary.to_pylist()
    return merge_equivalent_texts(texts, _extract_codes(array, len(texts)))


def _convert_dictionary_column(array: pa.ChunkedArray, is_categorical: bool) -> TextCells:
    """Convert a column whose chunks share one dictionary."""
    values = array.chunks[-1].dictionary.to_pylist() if array.num_chunks else []
    texts = [*map(format_cell, values)] + [""] * bool(array.null_count)
    return build_text_cells(texts, _extract_codes(array, len(values)), is_categorical)


def _extract_codes(array: pa.ChunkedArray, null_code: int) -> Codes:
    indices = (chunk.indices for chunk in array.iterchunks())
    int32_indices = (
        chunk_indices if chunk_indices.type == pa.int32() else chunk_indices.cast(pa.int32())
        for chunk_indices in indices
    )
    arrays = [
        _extract_values(chunk_indices, np.dtype(np.int32), null_code)
        for chunk_indices in int32_indices
    ]
    return np.concatenate(
        [np.zeros(0, np.int32), *arrays], dtype=select_code_dtype(null_code + 1), casting="unsafe"
    )


def format_cell(value: object) -> str:
    if isinstance(value, float):
        return format_number(float(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if value is None else str(value)


def _extract_values(chunk: pa.Array, dtype: np.dtype[Any], null_value: float) -> NDArray[Any]:
    if not len(chunk):
        return np.zeros(0, dtype)
    validity, buffer = chunk.buffers()
    values = np.frombuffer(buffer, dtype, len(chunk), chunk.offset * dtype.itemsize)
    if not chunk.null_count:
        return values
    is_valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")
    return np.where(is_valid[chunk.offset : chunk.offset + len(chunk)], values, null_value)
