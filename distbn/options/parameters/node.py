"""Tuning constants of the node loop."""

from typing import NamedTuple


class NodeParameters(NamedTuple):
    # Pricing stops once the families outside the LP account for less than this fraction of its gap.
    pricing_gap_fraction: float = 0.3
    initial_columns_per_variable: int = 3
    # An artificial column costs this multiple of the node's gap, up to `max_artificial_cost`.
    artificial_cost_factor: float = 100
    max_artificial_cost: float = 1e8
    # Rounding heuristics get this fraction of the effort of the preceding LP solves.
    rounding_effort_fraction: float = 0.03
    # Branching is postponed while the fractional variables are below this fraction of their
    # recent peak.
    min_fractionality_fraction: float = 0.6
    max_branch_postponements: int = 50
    # Fixing rebuilds the node's families, so it applies only if at most this fraction remains.
    max_fraction_after_fixing: float = 0.9
    # A split restarts the LP, so each component must hold at most this fraction of the variables.
    max_component_fraction: float = 0.8
    ascent_effort_per_family: int = 60
    ascent_effort_per_variable: int = 30_000


class CutLoopParameters(NamedTuple):
    """A gain is the fraction of the LP's gap that a number of rounds has closed."""

    # The number of variables in the support of a local cut.
    min_support_size: int = 4
    max_tree_support_size: int = 8
    max_root_support_size: int = 14
    support_size_step: int = 2
    # At a root, supports grow when `growth_round_count` rounds gain less than `min_growth_gain`.
    # Larger supports cost more, so that threshold decays with each additional variable.
    growth_round_count: int = 3
    min_growth_gain: float = 0.2
    growth_gain_decay: float = 0.8
    # A root branches when the last `root_effort_fraction` of its effort gains less than
    # `min_root_gain`, and any other node when `tree_round_count` rounds gain less than
    # `min_tree_gain`.
    root_effort_fraction: float = 0.4
    min_root_gain: float = 0.1
    tree_round_count: int = 2
    min_tree_gain: float = 0.04
    # Above this many fractional variables, the stall thresholds decrease.
    tree_fractional_count: int = 60
    root_fractional_count: int = 120
    # A node solver may use `base_node_solver_effort` plus the forecast effort of further cuts,
    # which is capped at `max_node_solver_factor` times the effort so far.
    base_node_solver_effort: int = 300_000_000
    max_node_solver_factor: float = 8.0


class CoreParameters(NamedTuple):
    """The family counts are averages over the variables."""

    # A node with continuous variables separates on a core if it has more families than this.
    min_families_per_variable: int = 800
    families_per_variable: int = 400
    # The rounds on a core get this multiple of the effort of the node's own last round.
    effort_factor: float = 1.0
    # Further rounds would fit the cuts to the core, and gain little for the node.
    max_round_count: int = 3
