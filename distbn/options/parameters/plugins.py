"""Tuning constants of the default plug-ins of the node loop."""

from typing import NamedTuple


class CutRoundParameters(NamedTuple):
    # Every second round separates a point that is moved this far toward the incumbent.
    incumbent_weight: float = 0.5
    # Cuts of other nodes are tested in a node's first `pool_round_count` rounds.
    pool_round_count: int = 4
    min_pool_violation_ratio: float = 1.003
    effort_per_pooled_cut: int = 10_000
    cluster_step_count: int = 30
    # The effort limits of a round are a base plus a fraction of the effort of its LP solves.
    base_cluster_effort: int = 1_000_000
    lookahead_effort_fraction: float = 0.2
    lookahead_members_per_variable: int = 15
    peeling_effort_fraction: float = 0.08
    perturbation_weight: float = 0.2
    perturbed_families_per_variable: int = 6
    base_local_cut_effort: int = 10_000_000
    local_cut_lp_factor: float = 2.5
    # Local cuts also get this fraction of the node's effort on LP solves and separation.
    local_cut_node_fraction: float = 0.02
    local_cut_effort_per_variable: int = 50_000
    # Below this effort, sending local cuts to an idle worker costs more than it saves.
    min_subtask_effort: int = 8_000_000


class PrimalParameters(NamedTuple):
    rounded_families_per_variable: int = 12
    base_rounding_effort: int = 300_000
    # One neighborhood, at `neighborhood_effort`, is solved per `neighborhood_interval` of effort.
    neighborhood_effort: int = 4_000_000
    neighborhood_interval: int = 25_000_000
    neighborhood_size: int = 15
    # A neighborhood grows through the parents in this many best families of each member.
    neighborhood_families_per_variable: int = 6


class BranchingParameters(NamedTuple):
    # Strong branching tries `max_trial_count` arcs, and one more per `idle_workers_per_trial`.
    max_trial_count: int = 8
    idle_workers_per_trial: int = 2
    max_trial_iterations: int = 60
    # A pseudo-cost replaces strong branching after this many trials.
    min_reliable_trials: int = 3


class OrderGraphNodeParameters(NamedTuple):
    # Up to this size, one pattern database solves a node, at less cost than any LP.
    max_direct_dp_variables: int = 18
    min_group_size: int = 12
    max_group_size: int = 24
    states_before_forecast: int = 9000
    base_database_effort: int = 30_000_000
    database_effort_fraction: float = 0.3
    # A sweep's effort limit grows by this fraction of the effort spent on the whole tree.
    tree_effort_fraction: float = 0.1
    # Larger groups are tried while a sweep's forecast is within this multiple of its limit.
    max_forecast_ratio: float = 30
    backoff_factor: float = 0.4
    states_per_step: int = 4096
    min_states_per_subtask: int = 8_000
    max_states_per_subtask: int = 100_000
    # The cost model of a search.
    setup_effort: int = 3_000_000
    effort_per_cut: int = 20_000
    effort_per_step: int = 30_000
    effort_per_successor: int = 25
    families_per_effort: int = 40
