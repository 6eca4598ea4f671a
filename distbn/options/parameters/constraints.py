"""Tuning constants of the searches and separators for a graph class and knowledge."""

from typing import NamedTuple


class ConstraintParameters(NamedTuple):
    # One call of the annealers gets `annealing_effort_per_family` per family, up to
    # `max_annealing_effort`. A call guided by an LP solution gets `guided_effort_fraction` of that.
    annealing_effort_per_family: int = 5000
    max_annealing_effort: int = 30_000_000
    guided_effort_fraction: float = 0.1
    # One call in this many ignores the incumbent.
    restart_period: int = 3
    # An initial temperature is the mean score gain per variable times 10^x. Successive calls spread
    # x over [min_exponent, min_exponent + exponent_range). A guided call divides the result.
    arc_temperature_min_exponent: float = -2.5
    arc_temperature_exponent_range: float = 1.8
    guided_arc_temperature_divisor: float = 10
    tree_temperature_min_exponent: float = -3.5
    tree_temperature_exponent_range: float = 2.5
    guided_tree_temperature_divisor: float = 30
    # A guided arc annealer first tries each variable's top-priority family this many times.
    guided_pass_count: int = 3
    # The tree annealer adds edges only to each variable's `tree_neighbour_count` best neighbours,
    # and tries up to `max_moves_per_root` moves after each rerooting.
    tree_neighbour_count: int = 16
    max_moves_per_root: int = 6
    # Limits of one separation round: clique rows in total, and order rows per required path.
    max_clique_rows: int = 150
    max_clique_row_size: int = 5
    max_order_rows: int = 6
    max_order_growth_steps: int = 30
    # The greedy search for order rows runs once for each weight of a new member's cost.
    order_cost_weights: tuple[float, ...] = (1.0, 0.3)
    # For each margin, blossom handles are the components of the edges in (margin, 1 - margin).
    blossom_margins: tuple[float, ...] = (1e-3, 0.1, 0.2, 0.3, 0.4)
    # Limits of the feasibility search, in estimated microseconds: for a starting DAG, for the check
    # before scoring, for confirming a conflict, and for each subset while minimising a conflict.
    max_start_effort: int = 100_000
    max_consistency_effort: int = 300_000
    max_conflict_effort: int = 3_000_000
    max_conflict_subset_effort: int = 150_000
    # In variables visited. Edges whose direction is undecided at this limit stay undirected.
    max_orientation_effort: int = 1_000_000
