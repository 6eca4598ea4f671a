"""Tuning constants of the separation algorithms."""

from typing import NamedTuple


class SeparationParameters(NamedTuple):
    min_cluster_violation: float = 0.02
    max_cluster_size: int = 100
    max_k_cluster_size: int = 14
    # A cluster with one more member is preferred only if its violation is this much larger.
    cluster_size_penalty: float = 0.01
    # Peeling starts from this many of a variable's nearest ancestors. It multiplies each removal
    # priority by a random factor between 1 and `1 + peeling_noise`.
    max_peeling_size: int = 160
    peeling_size_penalty: float = 0.002
    peeling_noise: float = 0.5
    # The lookahead and the dual ascent use the families of lowest reduced cost: on average, this
    # many per variable.
    lookahead_families_per_variable: int = 24
    ascent_families_per_variable: int = 8
    ascent_pass_count: int = 12
    ascent_steps_per_seed: int = 40
    # A local cut is generated if the objective of its covering LP exceeds 1 by more than this.
    min_local_violation: float = 0.003
    # The covering LP has at most this many rows: at least 3 per member of the largest support.
    max_local_entries: int = 160
    # Multipliers are converted exactly to integers if their common denominator is below this.
    max_local_denominator: int = 120
    # After its first improving order, pricing visits this many more states to find a better one.
    extra_pricing_states: int = 12
    # In support selection, a cut's weight is multiplied by `support_cut_decay` for each of its
    # members outside the support, and an arc's by a random factor up to `1 + support_arc_noise`.
    support_cut_decay: float = 0.5
    support_arc_noise: float = 2.5
