"""Tuning constants of the search for a bound that covers the unscored parent sets."""

from typing import NamedTuple


class GlobalBoundParameters(NamedTuple):
    # Fractions of the effort limit. The partition trees grow in rounds up to the first, and beyond
    # it only while the relaxed problems are solved. The last is kept for a solver after a round.
    tree_effort_fraction: float = 0.5
    round_effort_fraction: float = 0.125
    min_solver_effort_fraction: float = 0.3
    # The limit is multiplied once if the trees cut the estimated gap to this fraction.
    extension_gap_fraction: float = 0.05
    extension_factor: int = 5
    # A task takes several steps, since the first splits of a tree gain little.
    min_task_effort: int = 2_500_000
    max_task_effort: int = 500_000_000
    max_step_effort: int = 20_000_000
    # The trees stop growing after a round that leaves more than this fraction of the estimated gap.
    max_remaining_gap_fraction: float = 0.9
    # One step splits this fraction of a tree's leaves, but at least `min_split_count`.
    split_fraction: float = 0.3
    min_split_count: int = 24
    # The multipliers are 1, and `1 - multiplier_ratio ** i` for i below `multiplier_count`.
    multiplier_count: int = 30
    multiplier_ratio: float = 0.7
    # A solver is replaced if another multiplier estimates a gap below this fraction of its gap.
    switch_gap_fraction: float = 0.95
    # The latest orders of relaxed solutions that estimate the gaps after the trees have grown.
    max_order_count: int = 6
    # The effort of one step on the driver or of a tree, and its terms per leaf and per family.
    step_effort: int = 600_000
    leaf_effort: int = 60
    order_effort_per_family: int = 100
    solver_effort_per_family: int = 500
