"""Tuning constants of the dynamic program for chordal graphs."""

from typing import NamedTuple


class ChordalParameters(NamedTuple):
    # The search yields after this much effort.
    step_effort: int = 60_000_000
    # The threshold step is adapted so that each pass builds this multiple of the blocks of the
    # previous one. Block counts below `min_block_count` are treated as equal to it.
    block_growth_factor: float = 15.0
    min_block_count: int = 3000
    # The constraint's primal heuristic runs this many times at the start, and then at an interval.
    initial_heuristic_call_count: int = 6
    steps_per_heuristic_call: int = 3
