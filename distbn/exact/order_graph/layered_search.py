"""A resumable breadth-first search of the order graph that forecasts its remaining size."""

import math

import numpy as np

from distbn.arrays import Ints, SmallInts
from distbn.exact.order_graph.expansion import StateLayer, create_layer
from distbn.exact.order_graph.layers import LayerBuilder
from distbn.model.families import Families
from distbn.options.parameters.order_graph import OrderGraphParameters

MAX_VARIABLES = 64


class LayeredSearch:
    """The caller repeats `pop_states`, `add_successors` with their successors, and `advance_layer`.

    No DAG scores above `bound`, except those that the caller's threshold pruned from the
    successors. Once `is_finished`, `selection` is the best DAG that was not pruned, if any.
    """

    def __init__(self, families: Families, parameters: OrderGraphParameters) -> None:
        self.bound = math.inf
        self.is_finished = False
        self.selection: Ints | None = None
        self.expanded_count = 0
        self._families, self._parameters = families, parameters
        self._layer = create_layer(1)
        self._layer.unplaced[0] = np.uint64(2**families.variable_count - 1).view(np.int64)
        self._layer.scores[0], self._layer.bounds[0], self._layer.origins[0] = 0.0, math.inf, 0
        self._history: list[tuple[SmallInts, SmallInts]] = []
        self._next_layer, self._position = LayerBuilder(1), 0

    @property
    def size_in_bytes(self) -> int:
        return 2 * self._next_layer.size_in_bytes + 8 * self.layer_end

    @property
    def layer_end(self) -> int:
        """The value of `expanded_count` once the current layer is fully expanded."""
        return self.expanded_count + len(self._layer.unplaced) - self._position

    @property
    def remaining_state_estimate(self) -> float:
        """The number of unexpanded states, extrapolated from the last three layers' widths."""
        widths = [1, 1, 1, *(len(origins) for origins, _ in self._history)]
        first_width, second_width, width = widths[-3:]
        growth = math.log(width / second_width)
        deceleration = max(math.log(second_width / first_width) - growth, 0.1 * growth)
        total, size = float(width - self._position), float(width)
        for _ in range(self._families.variable_count - len(self._history)):
            deceleration = max(
                self._parameters.deceleration_decay * deceleration,
                self._parameters.min_deceleration,
            )
            growth -= deceleration
            size *= math.exp(growth)
            total += size
        return total

    def pop_states(self, max_count: int) -> StateLayer:
        states = self._layer.slice_states(self._position, self._position + max_count)
        self._position += len(states.unplaced)
        self.expanded_count += len(states.unplaced)
        return states

    def add_successors(self, successors: StateLayer) -> None:
        self._next_layer.add_states(successors)

    def advance_layer(self) -> None:
        """Start the next layer if all states of the current one have been popped."""
        if self._position < len(self._layer.unplaced):
            return
        layer = self._layer = self._next_layer.layer
        self._next_layer, self._position = LayerBuilder(len(layer.unplaced)), 0
        self.bound = float(layer.bounds.max(initial=-math.inf))
        self._history.append((layer.origins.copy(), layer.family_indices.copy()))
        layer.origins[:] = np.arange(len(layer.origins))
        is_complete = len(self._history) == self._families.variable_count
        self.is_finished = is_complete or not len(layer.unplaced)
        if is_complete and len(layer.unplaced):
            self.bound = float(layer.scores[0])
            self.selection, state = np.empty(len(self._history), np.int64), 0
            for origins, family_indices in reversed(self._history):
                self.selection[self._families.child[family_indices[state]]] = family_indices[state]
                state = origins[state]
