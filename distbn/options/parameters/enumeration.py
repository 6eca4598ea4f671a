"""Tuning constants of parent set enumeration.

Every duration is an estimate for one core, computed from the data and never read from a clock.
"""

from typing import NamedTuple

from distbn.options.parameters.scorers import ScorerParameters


class LimitParameters(NamedTuple):
    # `max_parents="auto"` adds levels while all of them together stay within these limits.
    max_auto_seconds: float = 5.0
    max_auto_families: int = 600_000
    max_auto_store_bytes: float = 600e6
    # A level stores its entries if `auto` would reach the next level when only this fraction of
    # the sets is scored.
    min_scored_fraction: float = 0.02
    # For `auto`, the order search descends at once if all levels together take longer than this,
    # and its chains start before the first level that does.
    long_level_seconds: float = 1.0
    # An integer `max_parents` is rejected above this duration, or if the subset store, which is
    # rebuilt whenever it is full, would exceed this multiple of the memory limit.
    max_seconds: float = 30 * 86400.0
    max_store_memory_ratio: float = 4.0
    default_memory_bytes: int = 4 << 30


class LevelParameters(NamedTuple):
    # Workers wait for the last task of a level, so even a short level is split into many tasks.
    min_task_count: int = 40
    min_task_seconds: float = 0.01
    max_task_seconds: float = 0.15
    range_overhead_seconds: float = 3e-4
    max_batch_size: int = 8192
    batch_seconds: float = 0.02
    sets_per_replay_task: int = 1_000_000
    # A child that may have less than this fraction of a group's parents is scored separately.
    min_parent_fraction: float = 0.25
    # Set counts are estimated from a histogram of the log arities of a sample of variables.
    sampled_variable_count: int = 64
    bins_per_doubling: int = 12
    max_binned_limit: float = 2.0**40


class NeighbourhoodParameters(NamedTuple):
    # The size of each worker's cache of neighbourhoods.
    max_bytes: int = 64_000_000
    max_slots: int = 65_521
    max_optional_parents: int = 256
    scorer_overhead_seconds: float = 1.5e-4
    selection_overhead_seconds: float = 1.5e-5


class OrderSearchParameters(NamedTuple):
    task_seconds: float = 0.2
    kernel_seconds: float = 0.02
    step_overhead_seconds: float = 6e-5
    # With more variables than rows, or with no penalty, the first descent can take hours.
    max_descent_seconds: float = 15.0
    # The first network has up to this many parents per variable.
    early_parent_count: int = 3
    # A variable is moved in one direction only as far as this effort allows.
    max_slide_seconds: float = 0.25
    # The effort of iterated local search, which is divided into chains of about `chain_seconds`.
    total_seconds: float = 1.6
    chain_seconds: float = 2.0
    # The effort is reduced in proportion if fewer families exceed the covered size.
    full_effort_family_count: int = 8
    min_chain_count: int = 2
    max_chain_count: int = 32
    # A chain ends after this many perturbations per variable that find no better DAG.
    stall_count_per_variable: int = 10
    max_perturbed_variables: int = 5
    neighbour_move_fraction: float = 0.5
    # The mean loss of score at which a local optimum is still accepted.
    temperature: float = 4.0
    # A job keeps up to this many families from its local optima.
    max_families_per_task: int = 1000
    # Larger families of the best DAG are kept without their subsets.
    max_subset_parents: int = 24
    # The latest DAGs of each chain seed the parent pools.
    retained_dag_count: int = 3
    # Under an integer `max_parents`, the search runs only if the levels take longer than
    # `min_level_seconds`. The descent and the chains then each take `level_time_fraction` of that.
    min_level_seconds: float = 10.0
    level_time_fraction: float = 0.02


class RefinementParameters(NamedTuple):
    task_seconds: float = 0.1
    children_per_task: int = 16
    random_order_count: int = 6
    # Backward elimination from all candidates runs for up to this many: with the regression
    # kernel, and with the scorer.
    max_regression_elimination_size: int = 40
    max_scorer_elimination_size: int = 8
    # In families of up to this size, each parent is exchanged for the best substitutes.
    max_exchange_size: int = 24
    # Beyond `max_seconds`, only the order of `Dag.sort_topologically` is refined.
    max_seconds: float = 5.0
    max_total_seconds: float = 90.0


class WideningParameters(NamedTuple):
    # A level is added if its estimate is at most this multiple of the available time.
    max_time_ratio: float = 2.0
    # The effort of the order search and of the pools grows by this factor with each widening, up to
    # `max_effort_factor` in total and to `greedy_time_fraction` of the available time for each.
    effort_growth: float = 2.0
    max_effort_factor: float = 256.0
    greedy_time_fraction: float = 0.25
    # The n-th widening gives each at least n times this.
    min_seconds: float = 0.005
    # Larger sets use at most this fraction of the memory limit.
    larger_set_memory_fraction: float = 0.25


class ParentPoolParameters(NamedTuple):
    task_seconds: float = 0.15
    total_seconds: float = 2.0
    min_seconds_per_child: float = 0.003
    max_seconds_per_child: float = 1.0
    min_pool_size: int = 8
    # At most 63, since a subset of a pool is one signed 64-bit mask.
    max_pool_size: int = 48
    greedy_step_count: int = 10
    # A larger family of the best DAG fills its pool, so its extensions are not ranked.
    max_extended_size: int = 32
    # With more candidate parents, only the first greedy step scores all of them.
    max_candidates: int = 300
    store_bytes: int = 1 << 26
    # Each child keeps an equal part of `total_families`, within these limits.
    total_families: int = 60_000
    min_families_per_child: int = 50
    max_families_per_child: int = 1000
    # Families are ranked on random subsets of the pool, each excluding up to this fraction of it.
    samples_per_family: int = 8
    max_excluded_fraction: float = 0.8


class EnumerationParameters(NamedTuple):
    scorers: ScorerParameters = ScorerParameters()
    limits: LimitParameters = LimitParameters()
    level: LevelParameters = LevelParameters()
    neighbourhoods: NeighbourhoodParameters = NeighbourhoodParameters()
    order_search: OrderSearchParameters = OrderSearchParameters()
    refinement: RefinementParameters = RefinementParameters()
    widening: WideningParameters = WideningParameters()
    parent_pools: ParentPoolParameters = ParentPoolParameters()
