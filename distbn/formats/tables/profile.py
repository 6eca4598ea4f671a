"""The column statistics that type inference uses."""

from functools import cached_property
from itertools import compress

import numpy as np

from distbn.arrays import Floats
from distbn.formats.tables.cells import NumericCells, RawTable, TextCells, quote_cell
from distbn.formats.tables.dates import is_date_column
from distbn.formats.tables.numbers import detect_decimal_mark, parse_numbers

_MAX_TEXTS_WITHOUT_SAMPLING = 10_000


class ColumnProfile:
    """The statistics of one column, each computed on first use."""

    def __init__(self, table: RawTable, index: int, decimal: str | None) -> None:
        self.table = table
        self.name = table.names[index]
        self.cells = table.columns[index]
        self._decimal = decimal

    @cached_property
    def texts(self) -> list[str]:
        """The distinct non-missing texts; empty for `NumericCells`."""
        if isinstance(self.cells, NumericCells):
            return []
        return list(compress(self.cells.texts, (~self.cells.missing_text_mask).tolist()))

    @cached_property
    def present_count(self) -> int:
        return self.table.row_count - int(np.count_nonzero(self.cells.compute_missing_mask()))

    @cached_property
    def decimal_mark(self) -> str:
        """The `decimal` option if set, else the column's detected mark, else the table's."""
        if isinstance(self.cells, NumericCells):
            return self.cells.decimal_mark
        return (
            self._decimal
            or detect_decimal_mark(self.texts)
            or self.table.default_decimal_mark
            or "."
        )

    @cached_property
    def numbers(self) -> Floats:
        """The value of each distinct text, or each cell of `NumericCells`; NaN if not numeric."""
        if isinstance(self.cells, NumericCells):
            return self.cells.values
        return parse_numbers(self.cells.texts, self.decimal_mark)

    @cached_property
    def distinct_numbers(self) -> Floats:
        distinct = np.unique(self.numbers)
        return distinct[~np.isnan(distinct)]

    @cached_property
    def distinct_count(self) -> int:
        return len(self.texts) if isinstance(self.cells, TextCells) else len(self.distinct_numbers)

    @cached_property
    def numeric_fraction(self) -> float:
        if isinstance(self.cells, NumericCells):
            return 1
        if len(self.texts) > _MAX_TEXTS_WITHOUT_SAMPLING:
            # Sampling avoids parsing every value of a large identifier column.
            sample = self.texts[:: len(self.texts) // 100]
            if np.isnan(parse_numbers(sample, self.decimal_mark)).all():
                return 0
        is_numeric = ~np.isnan(self.numbers)
        if not is_numeric.any() or is_numeric.sum() == len(self.texts):
            return float(is_numeric.any())
        return self.cells.counts[is_numeric].sum() / self.present_count

    @cached_property
    def is_mostly_numeric(self) -> bool:
        """Whether most cells are numeric, or over 90% of the texts are and some are fractional.

        The second case covers censored measurements, in which a marker such as <0.1 is frequent.
        """
        if not 0 < self.numeric_fraction < 0.5:
            return self.numeric_fraction > 0
        return not self.is_integer and len(self.distinct_numbers) > 0.9 * self.distinct_count

    @cached_property
    def is_integer(self) -> bool:
        # Fast path: a fractional column usually has a fraction among its first 100 values.
        parts = (self.numbers[:100], self.numbers)
        return not any((part > np.floor(part)).any() for part in parts)

    @cached_property
    def has_dates(self) -> bool:
        return is_date_column(self.texts)

    def validate_decimal_mark(self) -> None:
        """Reject numbers such as 1,234 if the comma could be a decimal or a thousands mark."""
        if self._decimal or self.table.default_decimal_mark or detect_decimal_mark(self.texts):
            return
        if isinstance(self.cells, TextCells) and any("," in text for text in self.texts):
            has_comma = np.array(["," in text for text in self.cells.texts])
            is_ambiguous = has_comma & ~np.isnan(self.numbers)
            if is_ambiguous.any():
                row = self.cells.find_first_row(is_ambiguous)
                raise self.table.create_error(
                    self.name,
                    row,
                    f"the comma in {quote_cell(self.cells.get_text(row))} could mark decimals or "
                    "thousands. Set the decimal mark with --decimal , or --decimal .",
                )
