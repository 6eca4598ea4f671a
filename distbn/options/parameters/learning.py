"""Tuning constants for combining scoring and search in one run."""

from typing import NamedTuple


class LearningParameters(NamedTuple):
    # Chordal graphs allow no pruning, so `auto` limits the family count. This value covers all
    # parent sets of 17 variables.
    max_auto_chordal_families: int = 1_200_000
    # A search pauses for the first refinement of its incumbent after this effort, and for each
    # later one once its effort has grown by this factor.
    first_refinement_effort: int = 500_000_000
    refinement_interval_growth: int = 4
    # The search for a global bound gets this fraction of the effort of scoring and search.
    global_bound_effort_fraction: float = 0.2
    min_global_bound_effort: int = 300_000_000
    effort_per_scored_set: int = 100


class PipelineParameters(NamedTuple):
    # Fractions of the remaining time: for a round's scoring, and for the refinement and the global
    # bound after a search that does not finish.
    scoring_time_fraction: float = 0.6
    closing_time_fraction: float = 0.1
    min_round_seconds: float = 1.0
    # While its progress is below `max_preview_progress`, scoring pauses for a search of
    # `preview_seconds`. The interval between these previews grows geometrically.
    first_preview_interval_seconds: float = 5.0
    preview_interval_growth: float = 4.0
    preview_seconds: float = 0.5
    max_preview_progress: float = 0.4
    # Shorter scoring computes no bound while it runs, since that costs time.
    min_seconds_before_scoring_bound: float = 1.0
    # After a signal during scoring, the search runs this long to find an incumbent.
    search_seconds_after_signal: float = 0.4
    # After the time limit or a signal, the last refinement may take this long.
    refinement_seconds_after_stop: float = 0.4
    # The interval grows for a large checkpoint, so that writing takes at most this time fraction.
    min_checkpoint_interval_seconds: float = 2.0
    max_checkpoint_time_fraction: float = 0.02
