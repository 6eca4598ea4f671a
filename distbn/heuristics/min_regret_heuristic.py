"""Rounds family priorities to a variable order, and improves that order by local search."""

from collections.abc import Iterator

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.heuristics.decoding import compute_min_regret_order
from distbn.heuristics.order_search import OrderSearch
from distbn.heuristics.order_search_heuristic import create_order_search
from distbn.relaxation.dual import select_by_reduced_cost
from distbn.search.component_state import ComponentState
from distbn.search.node_context import NodeContext


class MinRegretHeuristic:
    def round_priorities(
        self, node: NodeContext, family_priorities: Floats, effort_limit: int
    ) -> Iterator[Ints]:
        families, parameters = node.families, node.parameters.primal
        node.add_effort(effort_limit + parameters.base_rounding_effort)
        candidates = select_by_reduced_cost(
            families, -family_priorities, parameters.rounded_families_per_variable
        )
        order = compute_min_regret_order(
            families.select_families(candidates), family_priorities[candidates]
        )
        cache = node.state.get_plugin_state(_OrderSearchCache)
        family_indices, order_search = cache.get_search(node, candidates)
        order_search.improve_order(order, effort_limit // 2)
        order_search.continue_search(effort_limit // 2)
        if order_search.best_selection is not None:
            yield family_indices[order_search.best_selection]


class _OrderSearchCache:
    """An order search on the active families of a recent node, which are few."""

    def __init__(self, state: ComponentState) -> None:
        self._entry: tuple[Ints, OrderSearch] | None = None

    def get_search(self, node: NodeContext, candidates: Ints) -> tuple[Ints, OrderSearch]:
        """Return a search that has the families `candidates`, and the indices of its families."""
        state, active_families = node.state, node.active_families
        if (
            self._entry is None
            or not np.isin(active_families[candidates], self._entry[0]).all()
            or 2 * len(active_families) < len(self._entry[0])
        ):
            if node.families is state.families:
                order_search = state.get_plugin_state(create_order_search)
            else:
                order_search = OrderSearch(node.families, state.seed, node.parameters.heuristics)
            self._entry = active_families, order_search
        return self._entry
