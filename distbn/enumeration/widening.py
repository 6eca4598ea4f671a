"""The choice of what a finished enumeration adds to its search space."""

from collections.abc import Sequence
from typing import NamedTuple

from distbn.enumeration.cost_model import CostModel
from distbn.enumeration.lattice.lattice import LevelCounts
from distbn.options.parameters.enumeration import EnumerationParameters


class Widening(NamedTuple):
    """The `number`-th widening covers up to `last_level` parents.

    The order search and the parent pools get `effort_factor` times their default effort.
    """

    number: int
    last_level: int
    effort_factor: float


def plan_widening(
    number: int,
    level_counts: Sequence[LevelCounts],
    max_seconds: float,
    fits_memory: bool,
    cost_model: CostModel,
    parameters: EnumerationParameters,
) -> Widening:
    """Add the next level if it `fits_memory` and is not far beyond `max_seconds` of one core."""
    widening, level_seconds = parameters.widening, cost_model.estimate_cold_seconds(level_counts)
    max_level_seconds = min(widening.max_time_ratio * max_seconds, parameters.limits.max_seconds)
    has_level = fits_memory and level_seconds <= max_level_seconds
    # Short levels may soon complete the enumeration, so the greedy stages must not delay them.
    available_seconds = min(max_seconds, level_seconds) if has_level else max_seconds
    seconds = max(widening.greedy_time_fraction * available_seconds, widening.min_seconds * number)
    effort_factor = min(
        widening.effort_growth ** min(number, 64),
        widening.max_effort_factor,
        seconds / parameters.order_search.total_seconds,
    )
    return Widening(number, len(level_counts) + has_level, effort_factor)
