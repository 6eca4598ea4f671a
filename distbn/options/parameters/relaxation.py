"""Tuning constants of the LP relaxation."""

from typing import NamedTuple


class RelaxationParameters(NamedTuple):
    # Each pricing round adds at most this many columns per variable.
    max_entering_families_per_variable: int = 6
    # A row or column is deleted after this many consecutive solves in which it was inactive. Only
    # solves that change the objective by more than `min_progress_fraction` of the cost of an
    # artificial column are counted.
    max_row_age: int = 5
    max_column_age: int = 10
    min_progress_fraction: float = 1e-7
    # The cuts may have this many nonzero coefficients, however small the memory limit is.
    min_entry_capacity: int = 100_000
    # One solve stops at about this effort, and the next one continues from its basis.
    max_solve_effort: int = 400_000_000
    # The simplex method is considered stalled after this many iterations per row.
    max_iterations_per_row: int = 10
