"""Closes a node with the order graph, if the first layers of a search forecast a low cost."""

import math
from collections.abc import Generator

from distbn.exact.order_graph.layered_search import MAX_VARIABLES
from distbn.exact.order_graph.node_search import NodeSearch, estimate_database_effort
from distbn.search.component_state import ComponentState
from distbn.search.node_context import NODE_SOLVER, NodeContext
from distbn.search.plugins import NodeResult
from distbn.search.subtasks import SubtaskBatch

type _Results = Generator[NodeResult | SubtaskBatch | None]

# The excess of a forecast over its limit is measured in powers of ten, up to this many.
_MAX_EXCESS = 6
_EXCESS_WITHOUT_FORECAST = 3


class _ComponentHistory:
    """`backoff_effort` remains to be spent on cuts, at any node, before the next new search."""

    def __init__(self, state: ComponentState) -> None:
        self.cutting_effort = 0
        self.backoff_effort = 0.0


class OrderGraphNodeSolver:
    """Keeps the node's most promising search, and starts new ones as cuts improve the dual."""

    def __init__(self) -> None:
        self._best_search: NodeSearch | None = None
        self._charged_effort = 0
        self._is_finished = False

    def solve_node(self, node: NodeContext, effort_limit: float) -> _Results:
        state, parameters = node.state, node.parameters.order_graph_node
        variable_count = node.families.variable_count
        if node.relaxation is None:
            is_small = variable_count <= parameters.max_direct_dp_variables
            if not is_small or state.problem.constraint is not None:
                return
            effort_limit = math.inf
        if variable_count > MAX_VARIABLES or state.selection is None or self._is_finished:
            return
        history = state.get_plugin_state(_ComponentHistory)
        new_effort = node.cutting_effort - node.subproblem.effort - self._charged_effort
        self._charged_effort += new_effort
        history.backoff_effort -= new_effort
        history.cutting_effort += new_effort
        # In a large tree, closing a branch is worth a longer search.
        effort_limit += parameters.tree_effort_fraction * history.cutting_effort
        if history.backoff_effort <= 0 or effort_limit == math.inf:
            initial_effort = node.effort_by_role[NODE_SOLVER]
            yield from self._start_searches(node, effort_limit)
            effort = node.effort_by_role[NODE_SOLVER] - initial_effort
            excess = self._compute_excess(effort_limit)
            history.backoff_effort = effort * (1 + parameters.backoff_factor * excess**2)
        while self._best_search is not None and self._remaining_effort < effort_limit:
            yield from self._advance_search(node, self._best_search)

    @property
    def _remaining_effort(self) -> float:
        return math.inf if self._best_search is None else self._best_search.remaining_effort

    def _compute_excess(self, effort_limit: float) -> float:
        if self._best_search is None:
            return _EXCESS_WITHOUT_FORECAST
        return min(math.log10(max(1.0, self._remaining_effort / effort_limit)), _MAX_EXCESS)

    def _start_searches(self, node: NodeContext, effort_limit: float) -> _Results:
        """Forecast with small groups, then with larger ones while they are likely to pay off."""
        parameters = node.parameters.order_graph_node
        database_effort = effort_limit
        if effort_limit < math.inf:
            reference_effort = min(node.cutting_effort, effort_limit / 8)
            database_effort = parameters.base_database_effort
            database_effort += parameters.database_effort_fraction * reference_effort
        group_size = _select_group_size(node, database_effort)
        while True:
            yield from self._forecast_search(node, NodeSearch(node, group_size))
            remaining_effort = self._remaining_effort
            is_promising = remaining_effort <= parameters.max_forecast_ratio * effort_limit
            if self._best_search is None or not is_promising:
                return
            database_effort = parameters.database_effort_fraction * remaining_effort
            larger_size = _select_group_size(node, min(database_effort, effort_limit))
            if larger_size < group_size + 2:
                return
            group_size = larger_size

    def _forecast_search(self, node: NodeContext, search: NodeSearch) -> _Results:
        min_state_count = node.parameters.order_graph_node.states_before_forecast
        while search.layers.layer_end < min_state_count and not search.layers.is_finished:
            yield from self._advance_search(node, search)
        if not search.layers.is_finished and search.remaining_effort < self._remaining_effort:
            self._best_search = search

    def _advance_search(self, node: NodeContext, search: NodeSearch) -> _Results:
        result = yield from search.expand_states(node)
        is_too_large = search.layers.size_in_bytes > node.state.problem.memory // 4
        if search.layers.is_finished:
            # The node stays open only if a constraint rejects the best DAG, as it would again.
            self._best_search, self._is_finished = None, True
        elif is_too_large and search is self._best_search:
            self._best_search = None
        yield result


def _select_group_size(node: NodeContext, effort_limit: float) -> int:
    """Return the largest size whose pattern database fits in `effort_limit` and in memory."""
    parameters, variable_count = node.parameters.order_graph_node, node.families.variable_count
    best_size = min(variable_count, parameters.min_group_size)
    for size in range(best_size + 1, min(variable_count, parameters.max_group_size) + 1):
        fits_in_memory = (4 * size + 64) << size <= node.state.problem.memory // 2
        if fits_in_memory and estimate_database_effort(variable_count, size) <= effort_limit:
            best_size = size
    return best_size
