"""The open subproblems of all components, and the incumbent and bound that they add up to."""

import math

import numpy as np

from distbn.arrays import Ints
from distbn.model.families import Families
from distbn.model.problem import find_acyclic_selection
from distbn.model.solution import compute_selection_score
from distbn.search.components import Component, create_root_component
from distbn.search.decomposition import Split
from distbn.search.frontier import Frontier
from distbn.search.state_codec import SearchState
from distbn.search.subproblem import Subproblem


class SearchTree:
    """`frontiers` maps the name of each unsolved component to its search. `bound` never rises.

    Call `update_bounds` after changing a frontier.
    """

    def __init__(self, families: Families, root: Subproblem) -> None:
        self.incumbent: Ints | None = None
        self.score = -math.inf
        self.bound = root.bound
        self.frontiers: dict[tuple[int, ...], Frontier] = {}
        # One family per variable: final in solved components, and the best so far in open ones.
        self.combined_selection = find_acyclic_selection(families)
        self._families = families
        self._open_component(create_root_component(families), [root], has_incumbent=False)

    @property
    def open_count(self) -> int:
        return sum(len(each.leased) + each.queued_count for each in self.frontiers.values())

    @property
    def queued_bytes(self) -> int:
        return sum(frontier.queued_bytes for frontier in self.frontiers.values())

    def submit_selection(self, selection: Ints) -> None:
        """Submit a feasible DAG, also to each component that has the families which it needs."""
        for frontier in self.frontiers.values():
            component = frontier.component
            if np.isin(selection[component.variables], component.family_indices).all():
                frontier.submit_selection(_convert_selection(component, selection))
        self._update_incumbent(selection)
        self.update_bounds()

    def apply_split(self, frontier: Frontier, split: Split) -> None:
        del self.frontiers[frontier.component.name]
        self.combined_selection[frontier.component.variables] = split.selection
        for component, root in split.roots:
            self._open_component(component, [root], has_incumbent=True)

    def update_bounds(self) -> None:
        """Combine the components' incumbents, remove solved components, and sum the open gaps."""
        frontiers = list(self.frontiers.values())
        if frontiers and frontiers[0].selection is None:
            self.bound = min(self.bound, frontiers[0].bound)
            self.frontiers = {} if frontiers[0].is_solved else self.frontiers
            return
        if not frontiers and self.incumbent is None:
            return
        for frontier in frontiers:
            component = frontier.component
            family_indices = component.family_indices[frontier.selection]
            self.combined_selection[component.variables] = family_indices
            if frontier.is_solved:
                del self.frontiers[component.name]
        score = self._update_incumbent(self.combined_selection)
        gap = math.fsum(frontier.bound - frontier.score for frontier in self.frontiers.values())
        self.bound = max(self.score, min(self.bound, score + gap))

    def export_state(self) -> SearchState:
        components = [(each.component, each.subproblems) for each in self.frontiers.values()]
        return SearchState(self.bound, self.incumbent, self.combined_selection, components)

    def import_state(self, state: SearchState) -> None:
        self.bound, self.combined_selection = state.bound, state.combined_selection
        self.incumbent, self.score, self.frontiers = None, -math.inf, {}
        if state.incumbent is not None:
            self._update_incumbent(state.incumbent)
        for component, subproblems in state.components:
            self._open_component(component, subproblems, state.incumbent is not None)
        self.update_bounds()

    def _update_incumbent(self, selection: Ints) -> float:
        score = compute_selection_score(self._families, selection)
        if score > self.score:
            self.incumbent, self.score = selection.copy(), score
        return score

    def _open_component(
        self, component: Component, subproblems: list[Subproblem], has_incumbent: bool
    ) -> None:
        self.frontiers[component.name] = frontier = Frontier(self._families, component)
        if has_incumbent:
            frontier.submit_selection(_convert_selection(component, self.combined_selection))
        for subproblem in subproblems:
            frontier.push_subproblem(subproblem)


def _convert_selection(component: Component, selection: Ints) -> Ints:
    """Convert a selection of the problem's families to one of the component's."""
    return np.searchsorted(component.family_indices, selection[component.variables])
