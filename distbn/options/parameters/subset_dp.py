"""Tuning constants of the dynamic program over all parent sets of a continuous table."""

from typing import NamedTuple


class SubsetDpParameters(NamedTuple):
    max_variable_count: int = 30
    # A block has at least `min_inner_count` inner variables. Further variables are outer ones up to
    # `preferred_outer_count`, then inner ones up to `max_inner_count`, and then outer ones again.
    min_inner_count: int = 17
    preferred_outer_count: int = 5
    max_inner_count: int = 22
    # The DP starts once scoring and search have used its estimated effort, or are certain to, but
    # not before this effort.
    min_start_effort: int = 120_000_000
    # Without a number for `--max-parents`, solving the search space may not be a proof, so this
    # fraction of the estimated effort suffices for the start.
    unlimited_start_fraction: float = 0.3
    # The limit on the estimated effort for `--max-parents auto` without a time limit.
    max_auto_effort: int = 25_000_000_000
    # The DP also starts by the first fraction of a time limit. Its estimated effort must fit in the
    # second fraction of the remaining time.
    start_time_fraction: float = 0.1
    time_fraction: float = 0.6
    # The memory that scoring and search retain per kept family while the DP runs.
    bytes_per_family: int = 200
    # The enumeration's effort per set, which includes visiting the set's families.
    effort_per_scored_set: int = 400
    # The effort to compute a set's value, to score a family, and to process a table entry.
    set_effort: float = 7.0
    family_effort: float = 1.0
    entry_effort: float = 11.0
