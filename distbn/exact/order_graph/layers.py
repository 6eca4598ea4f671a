"""Expansion of states in batches, and merging of their successors into a layer."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from distbn.exact.order_graph.expansion import (
    StateLayer,
    build_best_family_lookup,
    create_layer,
    expand_states,
    merge_states,
)
from distbn.exact.order_graph.pattern_database import PatternDatabase
from distbn.model.families import Families
from distbn.options.parameters.order_graph import OrderGraphParameters

if TYPE_CHECKING:
    from distbn.exact.order_graph.determinant_bound import DeterminantBound

_NO_ACTIVITY_BOUNDS = np.zeros((0, 0))


class LayerBuilder:
    """Collects states, keeping the best score of each distinct state."""

    def __init__(self, expected_size: int) -> None:
        self._states, self._hash_table = create_layer(0), np.zeros(2, np.int32)
        self._size, self._expected_size = 0, expected_size

    @property
    def layer(self) -> StateLayer:
        return self._states.slice_states(0, self._size)

    @property
    def size_in_bytes(self) -> int:
        return sum(column.nbytes for column in self._states) + self._hash_table.nbytes

    def add_states(self, states: StateLayer) -> None:
        if self._size + len(states.unplaced) > len(self._states.unplaced):
            capacity = 2 * max(self._size, self._expected_size) + len(states.unplaced)
            old_states, self._states = self.layer, create_layer(capacity)
            self._hash_table = np.zeros(1 << (3 * capacity // 2).bit_length(), np.int32)
            merge_states(old_states, self._states, 0, self._hash_table)
        self._size = merge_states(states, self._states, self._size, self._hash_table)


class StateExpander:
    """Generates the successors of states on `families`, with bounds from `database`.

    With a `determinant_bound`, `database` must be built from its adjusted scores.
    """

    def __init__(
        self,
        families: Families,
        database: PatternDatabase,
        parameters: OrderGraphParameters,
        determinant_bound: DeterminantBound | None = None,
    ) -> None:
        self.determinant_bound = determinant_bound
        self._batch_size = parameters.expansion_batch_size
        self.families, self.database = families, database
        self._lookup = build_best_family_lookup(families)
        self._successors = create_layer(self._batch_size * families.variable_count)

    def generate_successors(self, states: StateLayer, threshold: float) -> Iterator[StateLayer]:
        """Yield the successors with a bound above `threshold`. Each batch overwrites the last."""
        for first in range(0, len(states.unplaced), self._batch_size):
            batch = states.slice_states(first, first + self._batch_size)
            activity_bounds = _NO_ACTIVITY_BOUNDS
            if self.determinant_bound is not None:
                activity_bounds = self.determinant_bound.compute_activity_bounds(batch.unplaced)
            successor_count = expand_states(
                self.families,
                self._lookup,
                self.database,
                activity_bounds,
                batch,
                threshold,
                self._successors,
            )
            yield self._successors.slice_states(0, successor_count)
