"""The debug mode: given an optimal DAG, fail at the first step that would exclude it."""

from collections.abc import Iterable

import numpy as np

from distbn.arrays import Ints
from distbn.model.cuts import Cut
from distbn.model.solution import compute_selection_score
from distbn.search.component_state import ComponentState


class DebugSolution:
    """Checks one node. Every check passes if the node does not contain `Problem.known_optimum`."""

    def __init__(self, state: ComponentState) -> None:
        self._state = state
        self._selection: Ints | None = None
        self._score = -np.inf
        if state.problem.known_optimum is not None:
            family_indices = state.problem.known_optimum[state.component.variables]
            if np.isin(family_indices, state.component.family_indices).all():
                self._selection = np.searchsorted(state.component.family_indices, family_indices)
                self._score = compute_selection_score(state.families, self._selection)

    def check_cuts(self, cuts: Iterable[Cut]) -> None:
        if self._selection is not None:
            for cut in cuts:
                indices, values = cut.compute_coefficients(self._state.families)
                if values[np.isin(indices, self._selection)].sum(dtype=np.float64) > cut.rhs:
                    raise AssertionError(f"{cut} cuts off the known optimum")

    def check_bound(self, active_families: Ints, bound: float) -> None:
        min_bound = self._score - 1e-9 * (1 + abs(self._score))
        if self._contains_optimum(active_families) and bound < min_bound:
            raise AssertionError(f"the bound {bound} is below the known optimum, {self._score}")

    def check_fixing(self, active_families: Ints, kept_families: Ints) -> None:
        if self._contains_optimum(active_families) and not self._contains_optimum(kept_families):
            raise AssertionError("fixing removes a family of the known optimum")

    def _contains_optimum(self, active_families: Ints) -> bool:
        """An optimum that does not beat the cutoff may be excluded."""
        if self._selection is None or self._score <= self._state.cutoff:
            return False
        return bool(np.isin(self._selection, active_families).all())
