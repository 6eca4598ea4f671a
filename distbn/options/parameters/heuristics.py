"""Tuning constants of the local search over variable orders."""

from typing import NamedTuple


class HeuristicParameters(NamedTuple):
    # The number of sweeps in the first annealing run. Each later run has one more.
    min_sweep_count: int = 10
    # The capacity of the queue of solutions that await crossover with the incumbent.
    max_pending_selections: int = 4
    # Initial temperatures are drawn log-uniformly from these ranges, as fractions of a variable's
    # typical gain from its parents. They apply to runs that start from a random order, from the
    # incumbent, and from an order that the caller supplies.
    restart_temperature_range: tuple[float, float] = (1 / 64, 1 / 4)
    reheat_temperature_range: tuple[float, float] = (1 / 128, 1 / 8)
    improvement_temperature_range: tuple[float, float] = (1 / 64, 1 / 2)
