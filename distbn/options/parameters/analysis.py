"""Tuning constants of margins, rankings, audits and the bootstrap."""

from typing import NamedTuple


class AnalysisParameters(NamedTuple):
    # The pruning slack is in units of score. A small one keeps few families, and covers near ties.
    initial_slack: float = 4.0
    slack_growth_factor: float = 4.0
    # Beyond this slack, the next step goes directly to the slack that the ranking requires.
    max_incremental_slack: float = 1e6
    # With at most this many variables, parent sets are scored again without pruning.
    max_unpruned_variables: int = 8
    # Below this many families, scoring again costs less than solving with too small a slack.
    rescoring_family_count: int = 50_000
    # The local search before each solve.
    local_search_effort_per_family: int = 2_000
    max_local_search_effort: int = 3_000_000
    # The local search replaces the solver's heuristics up to this effort; most solves end sooner.
    min_effort_before_heuristics: int = 100_000_000
    # Short first tasks let a batch drop a solve as soon as its bound reaches the cutoff.
    min_task_effort: int = 15_000_000
    # A solve's time slice ends at twice its effort so far, plus this effort.
    base_slice_effort: int = 200_000_000
    # The number of solves whose warm state a worker keeps.
    max_cached_workspaces: int = 3
    # A class ranking is seeded with this many neighbors of the optimum per requested class.
    neighbors_per_class: int = 4
    resample_task_seconds: float = 0.5
    # A solver's path depends on its memory limit, whose default depends on the worker count. So a
    # resample is first solved within this fixed limit.
    resample_memory_bytes: int = 1 << 29
