"""Runs the local search over variable orders on all of a component's families."""

from collections.abc import Iterator

from distbn.arrays import Ints
from distbn.heuristics.neighborhood_heuristic import NeighborhoodHeuristic
from distbn.heuristics.order_search import OrderSearch
from distbn.search.component_state import ComponentState


class OrderSearchHeuristic:
    def estimate_effort(self, state: ComponentState, effort_limit: int) -> int:
        return effort_limit - NeighborhoodHeuristic().estimate_effort(state, effort_limit)

    def find_solutions(self, state: ComponentState, effort_limit: int) -> Iterator[Ints]:
        order_search = state.get_plugin_state(create_order_search)
        if state.selection is not None and state.score > order_search.best_score:
            order_search.submit_selection(state.selection)
        order_search.continue_search(self.estimate_effort(state, effort_limit))
        if order_search.best_selection is not None:
            yield order_search.best_selection


def create_order_search(state: ComponentState) -> OrderSearch:
    return OrderSearch(state.families, state.seed, state.parameters.heuristics)
