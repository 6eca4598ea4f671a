"""Options for reading a table. The CLI imports this module at start-up, so it avoids numpy."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from distbn.errors import InputError

# The column types that the score supports; "inferred" allows both.
type TypePolicy = Literal["inferred", "categorical", "continuous"]
type ColumnSelection = str | Sequence[str]

MAX_BINS = 1000
_ROLES = ("categorical", "continuous", "ignore")


@dataclass(frozen=True, slots=True)
class TableOptions:
    """Options for reading a table. Anything not set is inferred.

    `categorical`, `continuous` and `ignore` each take a sequence of names, one string of
    comma-separated names, or "all" for every column that no other option names. `missing` is "drop"
    or "category"; by default a missing cell raises `InputError`. `discretize` is "quantile:K" or
    "uniform:K". `weights` and `interventions` each name a column.

    `header` says whether the first row contains names, `sheet` selects a worksheet, and `decimal`
    is "." or ","; each is needed only if the file is ambiguous.
    """

    categorical: ColumnSelection = ()
    continuous: ColumnSelection = ()
    ignore: ColumnSelection = ()
    missing: str | None = None
    discretize: str | None = None
    weights: str | None = None
    interventions: str | None = None
    header: bool | None = None
    sheet: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        for role in _ROLES:
            columns = getattr(self, role)
            if not isinstance(columns, str):
                names = () if columns is None else tuple(str(name) for name in columns)
                object.__setattr__(self, role, names)
        for role in ("weights", "interventions"):
            if getattr(self, role) is not None:
                object.__setattr__(self, role, str(getattr(self, role)))
        all_flags = [f"--{role}" for role in _ROLES if getattr(self, role) == "all"]
        if len(all_flags) > 1:
            raise InputError(f"{' and '.join(all_flags)} cannot both be 'all'. Name the columns.")
        if self.missing not in (None, "drop", "category"):
            raise InputError(f"--missing must be 'drop' or 'category', not {self.missing!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        self.parse_discretize()

    def parse_discretize(self) -> tuple[str, int] | None:
        """Split `discretize` into its method and its number of bins."""
        if self.discretize is None:
            return None
        match = re.fullmatch(r"(quantile|uniform):([0-9]{1,9})", str(self.discretize))
        if not match or not 2 <= int(match[2]) <= MAX_BINS:
            raise InputError(
                f"--discretize must be quantile:K or uniform:K, with K from 2 to {MAX_BINS} bins, "
                f"not {self.discretize!r}."
            )
        return match[1], int(match[2])
