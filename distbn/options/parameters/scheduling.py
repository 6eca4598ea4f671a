"""Tuning constants for dividing a search among workers and solvers."""

from typing import NamedTuple


class SchedulingParameters(NamedTuple):
    # A node task gets half the effort spent so far, clamped to these limits.
    min_task_effort: int = 100_000_000
    max_task_effort: int = 100_000_000
    # Per this many leased nodes, tasks grow by their base effort, which relieves the driver.
    task_scaling_node_count: int = 16
    max_task_scaling: int = 6
    # Whether a node may send subtasks to idle workers.
    uses_subtasks: bool = True
    # With an incumbent, heuristic tasks start only after this much effort on nodes.
    min_effort_before_heuristics: int = 0
    # Heuristics get `base_heuristic_effort` plus a fraction of the effort on nodes: the minimum
    # fraction, plus `improvement_factor` times their effort up to their last improvement.
    base_heuristic_effort: int = 2_000_000
    min_heuristic_fraction: float = 0.04
    max_heuristic_fraction: float = 0.35
    improvement_factor: float = 2.0
    # An idle worker returns from heuristics after this effort, in case a subtask is ready.
    idle_task_effort: int = 4_000_000
    # Once heuristics have stalled, further idle workers wait for subtasks and nodes.
    max_stalled_heuristic_tasks: int = 3
    max_shared_cuts: int = 800
    max_shared_trials: int = 8000
    max_cached_components: int = 8
    max_cached_objects: int = 3


class PortfolioParameters(NamedTuple):
    max_chordal_variables: int = 24
    chordal_steps_per_task: int = 2
    chordal_task_effort: int = 240_000_000
    # On one worker, branch and cut first gets the cost of the chordal tables, and then
    # `tree_effort_fraction` of the chordal solver's effort. It gets equal effort if there is less
    # than one family per `subsets_per_family` subsets, since cliques must then be small.
    chordal_effort_per_entry: int = 25
    tree_effort_fraction: float = 0.05
    subsets_per_family: int = 64
    min_tree_effort: int = 100_000_000
    # The forest solver is one uninterruptible task, quadratic in the variables.
    max_forest_variables: int = 1000
    max_root_cut_effort: int = 1_500_000_000
