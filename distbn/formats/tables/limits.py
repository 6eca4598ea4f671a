"""Size limits for tables. They are checked early, before the memory is exhausted."""

from distbn.errors import InputError

MAX_ROWS = 50_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 1_000_000_000
MAX_LABELS = 65_536
MAX_LINE_CHARACTERS = 1 << 22
# A workbook is loaded entirely, at about 100 bytes per cell.
MAX_SHEET_CELLS = 60_000_000
# Sums of squares must stay finite.
MAX_MAGNITUDE = 1e100
# The memory of the interpreter, the readers and one block, and the fraction of the total that is
# not reserved for the operating system.
_READER_BYTES, _USABLE_MEMORY_FRACTION = 100 * 10**6, 0.9


def validate_memory_use(source: str, used_bytes: int, memory_bytes: float) -> None:
    """Raise `InputError` if `used_bytes` is near `memory_bytes`, to avoid an out-of-memory kill."""
    if used_bytes > max(_USABLE_MEMORY_FRACTION * memory_bytes - _READER_BYTES, memory_bytes / 4):
        raise InputError(
            f"{source}: the table does not fit in the {memory_bytes / 1e6:,.0f} MB of memory that "
            "this machine or container has. Use a subset of it, or more memory."
        )


def validate_shape(
    source: str, row_count: int, column_count: int, max_cells: int = MAX_CELLS
) -> None:
    for count, limit, unit in (
        (column_count, MAX_COLUMNS, "columns"),
        (row_count, MAX_ROWS, "rows"),
        (row_count * column_count, max_cells, "cells"),
    ):
        if count > limit:
            raise InputError(
                f"{source}: the table exceeds the limit of {limit:,} {unit}. Use a subset of it."
            )
