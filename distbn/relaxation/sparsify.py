"""Rewriting of rows into equivalent ones with fewer nonzero coefficients.

A variable's families sum to 1, so a constant may be subtracted from all their coefficients and from
the right-hand side. The row of a large cluster then lists the few families outside the cluster
instead of the many inside.
"""

import numpy as np

from distbn.arrays import Bools, Ints, SmallInts
from distbn.compiled.kernel import kernel
from distbn.model.families import Families
from distbn.relaxation.rows import SparseRows


def sparsify_rows(
    families: Families, rows: SparseRows, is_integer: Bools, columns: Ints
) -> tuple[SparseRows, SparseRows]:
    """Return equivalent rows over `families`, and over an LP whose `columns` are family indices.

    The LP's first columns are artificial, with coefficient 0 in `rows`. Only rows marked in
    `is_integer` are rewritten, because float32 subtraction is not exact for the others.
    """
    column_positions = np.full(families.family_count + 1, -1, np.int32)
    column_positions[columns] = np.arange(len(columns))
    column_counts = np.bincount(
        families.child[columns[columns >= 0]], minlength=families.variable_count
    )
    # A variable is rewritten only if a row has at least one entry for it.
    is_first = np.ones(len(rows.columns), np.bool_)
    children = families.child[rows.columns]
    is_first[1:] = children[1:] != children[:-1]
    is_first[rows.starts[:-1]] = True
    capacity = int(np.diff(families.offsets)[children[is_first]].sum())
    lp_capacity = int(column_counts[children[is_first]].sum() + is_first.sum())
    family_rows, lp_rows = (
        SparseRows(
            np.zeros_like(rows.starts), np.empty(size, np.int32), np.empty(size, np.float32), rhs
        )
        for size, rhs in ((capacity + 1, rows.rhs.copy()), (lp_capacity + 1, rows.rhs))
    )
    _rewrite_rows(families, rows, is_integer, column_positions, column_counts, family_rows, lp_rows)
    return _trim_rows(family_rows), _trim_rows(lp_rows._replace(rhs=family_rows.rhs))


def _trim_rows(rows: SparseRows) -> SparseRows:
    end = rows.starts[-1]
    return rows._replace(columns=rows.columns[:end], values=rows.values[:end])


@kernel
def _rewrite_rows(
    families: Families,
    rows: SparseRows,
    is_integer: Bools,
    column_positions: SmallInts,
    column_counts: Ints,
    family_rows: SparseRows,
    lp_rows: SparseRows,
) -> None:
    offsets, child, _, _, _ = families
    starts, family_indices, values, _ = rows
    _, new_families, new_values, rhs = family_rows
    _, lp_columns, lp_values, _ = lp_rows
    entry_count, lp_entry_count = 0, 0
    for row in range(len(rhs)):
        first = starts[row]
        while first < starts[row + 1]:
            variable, last = child[family_indices[first]], first
            max_value, max_value_count, nonzero_count = np.float32(0), 0, 0
            while last < starts[row + 1] and family_indices[last] < offsets[variable + 1]:
                if column_positions[family_indices[last]] >= 0:
                    if values[last] > max_value:
                        max_value, max_value_count = values[last], 0
                    max_value_count += values[last] == max_value
                    nonzero_count += 1
                last += 1
            begin = entry_count
            if is_integer[row] and max_value_count > column_counts[variable] - nonzero_count + 1:
                rhs[row] -= max_value
                lp_columns[lp_entry_count], lp_values[lp_entry_count] = variable, -max_value
                lp_entry_count += 1
                for family in range(offsets[variable], offsets[variable + 1]):
                    has_entry = first < last and family_indices[first] == family
                    new_families[entry_count] = family
                    new_values[entry_count] = values[first] - max_value if has_entry else -max_value
                    entry_count += new_values[entry_count] != 0
                    first += has_entry
            for slot in range(first, last):
                new_families[entry_count] = family_indices[slot]
                new_values[entry_count] = values[slot]
                entry_count += 1
            for slot in range(begin, entry_count):
                lp_columns[lp_entry_count] = column_positions[new_families[slot]]
                lp_values[lp_entry_count] = new_values[slot]
                lp_entry_count += lp_columns[lp_entry_count] >= 0
            first = last
        family_rows.starts[row + 1], lp_rows.starts[row + 1] = entry_count, lp_entry_count
