"""One search of the order graph at a node, under one dual and one group size."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from distbn.exact.order_graph.expansion import StateLayer
from distbn.exact.order_graph.layered_search import LayeredSearch
from distbn.exact.order_graph.layers import LayerBuilder, StateExpander
from distbn.exact.order_graph.pattern_database import Partitions, build_pattern_database
from distbn.relaxation.dual import Dual
from distbn.search.bitset import FamilyBitset, pack_indices, unpack_indices
from distbn.search.component_state import ComponentState
from distbn.search.node_context import NodeContext
from distbn.search.plugins import NodeResult
from distbn.search.proof_steps import OrderGraphStep
from distbn.search.subtasks import Steps, run_subtasks


@dataclass(frozen=True, slots=True)
class _DatabaseSpec:
    """What any worker needs to build the same pattern database; `cache_key` identifies it."""

    cache_key: int
    active_bitset: FamilyBitset
    dual: Dual
    group_size: int

    def build_expander(self, state: ComponentState) -> tuple[StateExpander, Partitions]:
        families = state.select_families(unpack_indices(self.active_bitset))
        parameters = state.parameters.order_graph
        adjusted_families, determinant_bound = families, None
        if not all(cut.has_integer_coefficients for cut in self.dual.cuts):
            # Only a run on continuous columns imports these kernels.
            from distbn.exact.order_graph.determinant_bound import DeterminantBound

            determinant_bound = DeterminantBound(families, self.dual)
            adjusted_families = families._replace(scores=determinant_bound.adjusted_scores)
        database, partitions = build_pattern_database(
            adjusted_families, self.dual, self.group_size, parameters
        )
        return StateExpander(families, database, parameters, determinant_bound), partitions


@dataclass(frozen=True, slots=True)
class ExpansionSubtask:
    """Returns the merged successors of `states` that may score above `threshold`."""

    spec: _DatabaseSpec
    states: StateLayer
    threshold: float

    def run(self, state: ComponentState) -> StateLayer:
        expander, _ = state.get_cached(self.spec.cache_key, lambda: self.spec.build_expander(state))
        builder = LayerBuilder(len(self.states.unplaced))
        for successors in expander.generate_successors(self.states, self.threshold):
            builder.add_states(successors)
        return builder.layer


class NodeSearch:
    """Stays valid while the node's dual changes and its families are fixed."""

    def __init__(self, node: NodeContext, group_size: int) -> None:
        families, dual, costs = node.families, node.dual, node.parameters.order_graph_node
        self._active_families = node.active_families
        self._spec = _DatabaseSpec(
            hash((node.active_families.tobytes(), dual.multipliers.tobytes(), group_size)),
            pack_indices(node.active_families),
            replace(dual, reduced_costs=np.zeros(0)),
            group_size,
        )
        self._expander, self._partitions = self._spec.build_expander(node.state)
        self.layers = LayeredSearch(families, node.parameters.order_graph)
        node.add_effort(
            costs.setup_effort
            + estimate_database_effort(families.variable_count, group_size)
            + len(dual.cuts) * (costs.effort_per_cut + families.family_count)
        )
        table_count = len(self._expander.database.table_partition)
        self._effort_per_state = (
            families.variable_count * (costs.effort_per_successor + 2 * table_count)
            + families.family_count // costs.families_per_effort
        )
        if (determinant_bound := self._expander.determinant_bound) is not None:
            self._effort_per_state += determinant_bound.effort_per_state

    @property
    def remaining_effort(self) -> float:
        return self.layers.remaining_state_estimate * self._effort_per_state

    def expand_states(self, node: NodeContext) -> Steps[NodeResult]:
        """Expand the next states, and return the bound so far."""
        state, layers, parameters = node.state, self.layers, node.parameters.order_graph_node
        threshold, initial_count = state.cutoff, layers.expanded_count
        worker_count = state.idle_worker_count + 1
        state_count = (layers.layer_end - initial_count) // worker_count + 1
        state_count = min(state_count, parameters.max_states_per_subtask)
        successor_layers: Iterable[StateLayer]
        if worker_count > 1 and state_count >= parameters.min_states_per_subtask:
            state.get_cached(self._spec.cache_key, lambda: (self._expander, self._partitions))
            subtasks = [
                ExpansionSubtask(self._spec, layers.pop_states(state_count), threshold)
                for _ in range(worker_count)
            ]
            successor_layers = yield from run_subtasks(state, subtasks)
        else:
            states = layers.pop_states(parameters.states_per_step)
            successor_layers = self._expander.generate_successors(states, threshold)
        for successors in successor_layers:
            layers.add_successors(successors)
        layers.advance_layer()
        expanded_count = layers.expanded_count - initial_count
        node.add_effort(parameters.effort_per_step + expanded_count * self._effort_per_state)
        dual, bound = self._spec.dual, max(layers.bound, threshold)
        return NodeResult(
            OrderGraphStep(dual.cuts, dual.multipliers, self._partitions, bound),
            None if layers.selection is None else self._active_families[layers.selection],
        )


def estimate_database_effort(variable_count: int, group_size: int) -> int:
    """A group of k variables has k * 2^k entries. More than one group needs two partitions."""
    group_count, last_size = divmod(variable_count, group_size)
    entry_count = (group_count * group_size << group_size) + (last_size << last_size)
    return (1 if variable_count <= group_size else 2) * 3 * entry_count
