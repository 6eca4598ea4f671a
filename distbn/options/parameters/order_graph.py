"""Tuning constants of the order graph."""

from typing import NamedTuple


class OrderGraphParameters(NamedTuple):
    # Local cuts share a lookup table as long as it covers at most this many variables.
    max_cut_table_variables: int = 13
    # The weight of a cut that crosses the first partition is multiplied by this factor for the
    # second, so that the two partitions differ.
    crossing_weight_factor: float = 4.0
    # Annealing a partition initially accepts a loss of this fraction of its internal weight.
    partition_loss_fraction: float = 0.03
    partition_steps_per_variable: int = 150
    # The number of states expanded per kernel call.
    expansion_batch_size: int = 1024
    # The forecast assumes that the logarithmic growth rate of the layers decreases, by an amount
    # that is multiplied by `deceleration_decay` per layer, down to `min_deceleration`.
    deceleration_decay: float = 0.8
    min_deceleration: float = 0.06
