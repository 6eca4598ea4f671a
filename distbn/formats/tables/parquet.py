"""Reads Parquet files."""

from typing import BinaryIO

import pyarrow as pa
from pyarrow import parquet

from distbn.errors import InputError
from distbn.formats.files import validate_size
from distbn.formats.tables.arrow import convert_arrow_table, is_numeric_type
from distbn.formats.tables.cells import RawTable
from distbn.formats.tables.limits import validate_memory_use, validate_shape
from distbn.formats.tables.registry import ReaderSettings


def read_parquet(source: str, file: BinaryIO, settings: ReaderSettings) -> RawTable:
    data = file.read()
    try:
        reader = parquet.ParquetFile(pa.BufferReader(data))
        metadata = reader.metadata
        validate_shape(source, metadata.num_rows, len(reader.schema_arrow))
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        validate_size(sum(group.total_byte_size for group in groups), source)
        # A lower bound on the size of a converted row.
        row_bytes = sum(
            8 if is_numeric_type(arrow_type) else 1 for arrow_type in reader.schema_arrow.types
        )
        validate_memory_use(
            source, len(data) + metadata.num_rows * row_bytes, settings.memory_bytes
        )
        # Skip the unnamed index of a pandas DataFrame.
        names = [n for n in reader.schema_arrow.names if not n.startswith("__index_level_")]
        table = reader.read(names if len(set(names)) == len(names) else None, use_threads=False)
        table.validate(full=True)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(
            f"{source}: the Parquet file is truncated or corrupt ({str(error).strip()}). Write it "
            "again."
        ) from None
    return convert_arrow_table(source, table)
