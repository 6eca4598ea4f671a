"""The preamble of `.dat` files that declare their arities.

One variant has the variable count, the arities and the row count; the other has the variable names
and the arities.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from distbn.errors import InputError
from distbn.formats.rows import Row
from distbn.formats.tables.cells import Cells, RawTable
from distbn.formats.tables.header import TableHeader, create_default_names
from distbn.text import format_list

_MAX_ARITY = 255


@dataclass(frozen=True, slots=True)
class DatPreamble:
    header: TableHeader
    arities: list[int]
    row_count: int | None = None

    def apply_declarations(self, table: RawTable) -> RawTable:
        """Validate `table` against the declarations, and mark every column as categorical."""
        if self.row_count not in (None, table.row_count):
            raise InputError(
                f"{table.source}: the file declares {self.row_count:,} rows but has "
                f"{table.row_count:,}. Check that it is complete, or correct the count."
            )
        columns: list[Cells] = []
        underfilled_names = []
        for name, cells, arity in zip(table.names, table.columns, self.arities, strict=True):
            texts = cells.to_text_cells()
            observed_count = int((~texts.missing_text_mask).sum())
            if observed_count > arity:
                cause = f"it has {observed_count} labels, but its declared arity is {arity}."
                raise table.create_error(name, None, f"{cause} Correct the data or the arity.")
            underfilled_names += [name] * (observed_count < arity)
            columns.append(replace(texts, is_categorical=True))
        table = replace(table, columns=columns)
        note = (
            "Only observed labels are used. These columns have fewer than declared: "
            f"{format_list(underfilled_names)}."
        )
        return table.add_notes(note) if underfilled_names else table


def find_preamble(sample: Sequence[Row]) -> DatPreamble | None:
    start = next((i for i, row in enumerate(sample) if not row.cells[0].startswith("#")), 0)
    rows = [row.cells for row in sample[start:]]
    if len(rows) < 3 or not (arities := _parse_counts(rows[1])):
        return None
    width = len(arities)
    row_count = _parse_counts(rows[2])
    if width > 1 and _parse_counts(rows[0]) == [width] and len(row_count) == 1:
        note = f"The file has no names, so the columns are named v0 to v{width - 1}."
        return DatPreamble(
            TableHeader(create_default_names(width), start + 3, (note,)), arities, row_count[0]
        )
    body = [row for row in rows[2:] if len(row) == width]
    if not body or not len(set(rows[0])) == len(rows[0]) == width:
        return None
    columns = [set(column) for column in zip(*body, strict=True)]
    classifications = list(map(_classify_arity, arities, columns, strict=True))
    # Tolerate mismatches if most entries must be arities, so that a wrong arity is reported rather
    # than read as data.
    if min(classifications) < 0 and 2 * classifications.count(1) <= width:
        return None
    note = f"Line {sample[start + 1].line} is read as the columns' arities."
    return DatPreamble(TableHeader(rows[0], start + 2, (note,)), arities)


def _parse_counts(cells: Sequence[str]) -> list[int]:
    are_counts = all(cell.isascii() and cell.isdigit() and len(cell) < 12 for cell in cells)
    return [int(cell) for cell in cells] if are_counts else []


def _classify_arity(arity: int, labels: set[str]) -> int:
    """Return 1 if `arity` must be the arity of `labels`, 0 if it may be, and -1 if it is not."""
    if not len(labels) <= arity <= _MAX_ARITY or any("." in label for label in labels):
        return -1
    max_code = max(_parse_counts(list(labels)), default=0)
    return (arity > max_code) - (arity < max_code)
