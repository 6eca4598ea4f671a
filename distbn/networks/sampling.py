"""Ancestral sampling of independent rows from a network, one column at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from distbn.arrays import Floats, Ints
from distbn.errors import InputError
from distbn.networks.network import DiscreteNode, Network

MAX_CELLS = 200_000_000
# Probabilities are scaled to integers. With at most 2**24 configurations, offsets fit in 63 bits.
_PROBABILITY_SCALE = 1 << 38
_MAX_LINEAR_SEARCH_ARITY = 12
_BLOCK_ROWS = 1 << 14


def draw_columns(network: Network, row_count: int, seed: int) -> list[NDArray[Any]]:
    """Return one array per variable: label indices if it is discrete, and floats otherwise."""
    max_rows = MAX_CELLS // len(network.nodes)
    if not 1 <= row_count <= max_rows:
        raise InputError(f"--rows is {row_count}. For this network, choose from 1 to {max_rows:,}.")
    if seed < 0:
        raise InputError(f"--seed is {seed}. Give an integer of at least 0.")
    generator, layout = np.random.default_rng(seed), network.build_layout()
    columns: list[NDArray[Any]] = [np.empty(row_count, np.uint8)] * len(network.nodes)
    for child in network.dag.sort_topologically():
        node = network.nodes[child]
        configurations = layout.compute_configuration_indices(child, columns)
        if isinstance(node, DiscreteNode):
            columns[child] = _draw_categories(node.probabilities, configurations, generator)
        else:
            selector = configurations if len(node.intercepts) > 1 else 0
            values = generator.normal(
                node.intercepts[selector], node.deviations[selector], row_count
            )
            for index, parent in enumerate(layout.get_continuous_parents(child)):
                values += node.coefficients[selector, index] * columns[parent]
            columns[child] = values
    return columns


def _draw_categories(
    probabilities: Floats, configurations: Ints, generator: np.random.Generator
) -> NDArray[Any]:
    """Each category has an integer interval, so one with probability 0 is never drawn."""
    configuration_count, arity = probabilities.shape
    cumulative = np.cumsum(probabilities, axis=1)
    ends = np.rint(cumulative / cumulative[:, -1:] * _PROBABILITY_SCALE).astype(np.int64)
    offsets = np.arange(configuration_count)[:, None] * _PROBABILITY_SCALE
    # A low arity uses linear search; a high one, binary search over all configurations.
    thresholds = (
        ends.T[:-1].copy() if arity <= _MAX_LINEAR_SEARCH_ARITY else (ends + offsets).ravel()
    )
    codes = np.zeros(len(configurations), np.min_scalar_type(arity))
    for start in range(0, len(configurations), _BLOCK_ROWS):
        block_configurations = configurations[start : start + _BLOCK_ROWS]
        drawn = codes[start : start + _BLOCK_ROWS]
        variates = generator.integers(_PROBABILITY_SCALE, size=len(block_configurations))
        if arity <= _MAX_LINEAR_SEARCH_ARITY:
            for category_ends in thresholds:
                drawn += variates >= category_ends.take(block_configurations)
        else:
            drawn[:] = (
                thresholds.searchsorted(
                    block_configurations * _PROBABILITY_SCALE + variates, "right"
                )
                - block_configurations * arity
            )
    return codes
