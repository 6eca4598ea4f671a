"""The cache of neighbourhoods that the greedy kernels read, and the count of their effort.

A family's *neighbourhood* is its score, and the gain from adding or removing each single variable.
It is a function of the family alone, so a result does not depend on the contents of the cache.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from distbn.arrays import Bools, Floats, Ints, SmallInts, Words
from distbn.compiled.callback import invoke_callback
from distbn.compiled.kernel import subroutine
from distbn.compiled.random import mix_bits
from distbn.enumeration.greedy.regression import Regression, compute_regression_gains

# The indices of `NeighbourhoodTable.control`.
CALLBACK_ADDRESS, HAS_FAILED = 0, 1
# The regression kernel takes more parents unsorted: fewer cache hits, but longer common prefixes.
_MAX_SORTED_SIZE = 16


class EffortModel(NamedTuple):
    """Estimates the `seconds[0]` of one job, as if no other job had used the cache.

    `keys` is the directory of that hypothetical cache, and `factored[:factored_count[0]]` the
    parents in its Cholesky factor. `scorer_seconds[v, k]` is the scorer's time for a neighbourhood
    of child v with k parents; the last column applies to larger k too.
    """

    seconds: Floats
    keys: Words
    factored: SmallInts
    factored_count: Ints
    scorer_seconds: Floats


class NeighbourhoodTable(NamedTuple):
    """A direct-mapped cache. Slot s holds `scores[s]` and `gains[s]` for the family with `keys[s]`.

    A list of parents starts with the child's `required_counts` required ones. If the regression
    kernel does not apply, the callback gets the child, the size and the slot, reads the parents
    from `request`, and fills the slot. After it has set `HAS_FAILED`, all results are invalid.
    """

    is_allowed: Bools
    required_counts: Ints
    max_sizes: Ints
    is_regressed: Bools
    keys: Words
    scores: Floats
    gains: NDArray[np.float32]
    is_from_scorer: Bools
    request: SmallInts
    control: Ints
    regression: Regression
    effort: EffortModel


@subroutine
def _compute_family_key(child: int, parents: SmallInts, size: int, is_ordered: bool) -> np.uint64:
    """Hash the child and the sequence of its parents or, unless `is_ordered`, their set."""
    key = mix_bits(~np.uint64(child))
    for index in range(size):
        key += mix_bits(np.uint64(parents[index] + 1 + (index << 32) * is_ordered))
    return mix_bits(key) | np.uint64(1 << 63)


@subroutine
def _write_request(request: SmallInts, parents: SmallInts, size: int, is_ordered: bool) -> None:
    """Copy the parents, by insertion sort unless `is_ordered`."""
    for source in range(size):
        index = source
        while index > 0 and not is_ordered and request[index - 1] > parents[source]:
            request[index] = request[index - 1]
            index -= 1
        request[index] = parents[source]


@subroutine
def _estimate_regression_seconds(
    effort: EffortModel, parents: SmallInts, size: int, variable_count: int
) -> float:
    start = 0
    while start < min(size, effort.factored_count[0]) and effort.factored[start] == parents[start]:
        start += 1
    for index in range(start, size):
        effort.factored[index], effort.factored_count[0] = parents[index], index + 1
    row_operation_count = 2 * size + (size - start) * (size + start + 7) / 2
    return 1e-9 * (400 + 5 * variable_count + row_operation_count * (8 + 0.14 * variable_count))


@subroutine
def look_up_neighbourhood(
    table: NeighbourhoodTable, child: int, parents: SmallInts, size: int
) -> int:
    """Return the slot of the family's neighbourhood, which is valid until the next call."""
    is_regressed, variable_count = table.is_regressed[child], len(table.max_sizes)
    is_ordered, effort, request = (
        is_regressed and size > _MAX_SORTED_SIZE,
        table.effort,
        table.request,
    )
    key = _compute_family_key(child, parents, size, is_ordered)
    slot = np.int64(key % np.uint64(len(table.keys)))
    modelled_slot = key % np.uint64(len(effort.keys))
    if table.keys[slot] != key or effort.keys[modelled_slot] != key:
        _write_request(request, parents, size, is_ordered)
    if table.keys[slot] != key:
        score = math.nan
        if is_regressed:
            is_allowed, can_grow = table.is_allowed[child], size < table.max_sizes[child]
            score = compute_regression_gains(
                table.regression, child, request, size, is_allowed, can_grow, table.gains[slot]
            )
        table.keys[slot], table.scores[slot] = key, score
        table.is_from_scorer[slot] = math.isnan(score)
        if math.isnan(score) and not table.control[HAS_FAILED]:
            invoke_callback(table.control[CALLBACK_ADDRESS], child, size, slot)
    effort.seconds[0] += 1e-9 * (250 + 1.5 * variable_count)
    if effort.keys[modelled_slot] != key:
        effort.keys[modelled_slot] = key
        if is_regressed:
            effort.seconds[0] += _estimate_regression_seconds(effort, request, size, variable_count)
        if table.is_from_scorer[slot]:
            column = min(size, effort.scorer_seconds.shape[1] - 1)
            growth = (size + 1) / (column + 1)
            effort.seconds[0] += effort.scorer_seconds[child, column] * growth * growth
    return slot  # type: ignore[return-value]
