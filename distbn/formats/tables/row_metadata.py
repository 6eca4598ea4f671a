"""Reads the weight and intervention columns, which describe rows and are not variables."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from distbn.arrays import Bools, Floats, Ints
from distbn.formats.tables.cells import RawTable, TextCells, is_missing, quote_cell
from distbn.formats.tables.profile import ColumnProfile
from distbn.formats.tables.roles import suggest_column
from distbn.text import format_list

# Larger counts are not exact in float64.
_MAX_WEIGHT = 1e15


def read_weights(table: RawTable, name: str, decimal: str | None) -> Floats:
    """Read column `name` as non-negative weights, of which at least one is positive."""
    profile = ColumnProfile(table, table.names.index(name), decimal)
    cells = profile.cells
    weights = profile.numbers[cells.codes] if isinstance(cells, TextCells) else cells.values
    is_invalid = ~((weights >= 0) & (weights <= _MAX_WEIGHT))
    if is_invalid.any():
        row = int(is_invalid.argmax())
        cause = (
            f"the weight {quote_cell(cells.get_text(row))} is not a number from 0 to "
            f"{_MAX_WEIGHT:g}."
        )
        raise table.create_error(name, row, f"{cause} Correct it; a weight of 0 excludes a row.")
    if not weights.any():
        raise table.create_error(name, None, "every weight is 0. Give some rows a positive weight.")
    profile.validate_decimal_mark()
    return weights


def read_intervention_targets(
    table: RawTable, name: str, variables: Sequence[str]
) -> dict[str, Bools]:
    """Map each intervention target to a mask of the rows in which it was intervened on."""
    cells = table.get_column(name).to_text_cells()
    columns = set(table.names) - {name}
    codes_by_target: dict[str, list[int]] = defaultdict(list)
    for code, text in enumerate(cells.texts):
        for target in [text] if text in columns else map(str.strip, text.split(";")):
            if target in columns:
                codes_by_target[target].append(code)
            elif not is_missing(target):
                raise table.create_error(
                    name,
                    int((cells.codes == code).argmax()),
                    f"{quote_cell(target)} is not a variable. A cell must list the intervention "
                    "targets, separated by ;, or be empty. "
                    f"{_suggest_target_remedy(target, table, variables)}",
                )
    return {v: np.isin(cells.codes, codes_by_target[v]) for v in variables if v in codes_by_target}


def _suggest_target_remedy(target: str, table: RawTable, variables: Sequence[str]) -> str:
    if not target.isdecimal():
        return suggest_column(target, list(variables))
    numbering = format_list(
        f"{column_number} by {name}"
        for column_number, name in enumerate(table.names, 1)
        if name in variables
    )
    return (
        "A number could be an experiment ID, or a 0-based or 1-based column index. If it is "
        f"1-based, clear each 0 and replace {numbering}."
    )


def collect_intervened_rows(
    targets: dict[str, Bools], variables: Sequence[str], row_mask: Bools
) -> dict[int, Ints]:
    rows = {
        v: np.flatnonzero(targets[name][row_mask])
        for v, name in enumerate(variables)
        if name in targets
    }
    return {v: row_indices for v, row_indices in rows.items() if len(row_indices)}
