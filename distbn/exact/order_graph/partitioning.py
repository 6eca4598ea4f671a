"""Partitions of the variables that maximize the weight of the cuts contained in one group."""

import numpy as np

from distbn.arrays import Bools, Floats, Ints, Words
from distbn.compiled.bits import popcount
from distbn.compiled.kernel import inlined, kernel
from distbn.compiled.random import create_random_state, draw_integer
from distbn.options.parameters.order_graph import OrderGraphParameters


def compute_partitions(
    cut_masks: Ints,
    weights: Floats,
    variable_count: int,
    group_size: int,
    parameters: OrderGraphParameters,
) -> list[list[int]]:
    """Return one or two partitions, each a list of masks of at most `group_size` variables."""
    group_count = -(-variable_count // group_size)
    partitions: list[list[int]] = []
    for partition_index in range(min(group_count, 2)):
        groups = np.zeros(group_count, np.int64)
        # Integer addition is associative, so the compiler can vectorize the kernel's sums.
        integer_weights = (weights * (2**40 / (weights.sum() or 1.0))).astype(np.int64)
        _anneal_partition(
            cut_masks,
            integer_weights,
            groups,
            variable_count,
            group_size,
            create_random_state(partition_index),
            parameters.partition_steps_per_variable,
            parameters.partition_loss_fraction,
        )
        partitions.append([mask for mask in groups.tolist() if mask])
        is_crossing = mark_crossing_cuts(cut_masks, partitions[-1])
        weights = np.where(is_crossing, parameters.crossing_weight_factor, 1.0) * weights
    return partitions


def mark_crossing_cuts(cut_masks: Ints, groups: list[int]) -> Bools:
    return ((cut_masks[:, None] & ~np.array(groups)) != 0).all(axis=1)


@kernel
def _anneal_partition(
    cut_masks: Ints,
    weights: Ints,
    best_groups: Ints,
    variable_count: int,
    group_size: int,
    random: Words,
    steps_per_variable: int,
    loss_fraction: float,
) -> None:
    """Swap the contents, possibly empty, of random slots. Slot s is in group `s // group_size`.

    A cut with most of its members in one group contributes a fraction of its weight, which guides
    the search toward containing it.
    """
    slots = np.zeros(len(best_groups) * group_size, np.int64)
    groups = np.zeros(len(best_groups), np.int64)
    for variable in range(variable_count):
        slots[variable] = 1 << variable
        groups[variable // group_size] |= 1 << variable
    step_count = steps_per_variable * variable_count if len(best_groups) > 1 else 1
    current_weight, best_weight = -1.0, -1.0
    for step in range(step_count):
        first, second = draw_integer(random, len(slots)), draw_integer(random, len(slots))
        swapped = slots[first] ^ slots[second]
        if step and first // group_size == second // group_size:
            continue
        groups[first // group_size] ^= swapped
        groups[second // group_size] ^= swapped
        weight = _compute_internal_weight(cut_masks, weights, groups)
        if weight >= current_weight * (1.0 - loss_fraction * (1.0 - step / step_count) ** 2):
            current_weight, slots[first], slots[second] = weight, slots[second], slots[first]
            if weight > best_weight:
                best_weight = weight
                for group in range(len(groups)):
                    best_groups[group] = groups[group]
        else:
            groups[first // group_size] ^= swapped
            groups[second // group_size] ^= swapped


@inlined
def _compute_internal_weight(cut_masks: Ints, weights: Ints, groups: Ints) -> float:
    total = 0
    for group in groups:
        for cut in range(len(cut_masks)):
            total += weights[cut] >> min(2 * popcount(cut_masks[cut] & ~group), 62)
    return float(total)
