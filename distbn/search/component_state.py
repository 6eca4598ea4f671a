"""One worker's state for one component. Losing it costs time, and nothing else."""

import math
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from distbn.arrays import Ints
from distbn.compiled.random import create_random_state
from distbn.model.families import Families
from distbn.model.lru_cache import get_or_build
from distbn.model.problem import Problem, compute_infeasibility_cutoff, compute_tolerance
from distbn.model.solution import compute_selection_score
from distbn.model.statistics import Statistics
from distbn.search.components import Component, project_families


class ComponentState:
    """Holds the component's `families`, and the best `selection` of them that is known."""

    def __init__(self, problem: Problem, component: Component, seed: int) -> None:
        self.problem, self.component, self.seed = problem, component, seed
        self.parameters = problem.parameters
        self.families = project_families(
            problem.families, component.variables, component.family_indices
        )
        self.selection: Ints | None = None
        self.score = -math.inf
        self.random = create_random_state(seed)
        self.idle_worker_count = 0
        self.statistics = Statistics()
        self._cache: dict[Hashable, Any] = {}
        self._plugin_states: dict[Hashable, Any] = {}
        self._variable_fraction = len(component.variables) / problem.families.variable_count
        self._infeasibility_cutoff = compute_infeasibility_cutoff(self.families)

    @property
    def cutoff(self) -> float:
        """A node whose bound is at most this is closed."""
        if self.selection is None:
            return self._infeasibility_cutoff
        return self.score + compute_tolerance(self.score, self._variable_fraction)

    def get_plugin_state[State](self, create: Callable[[ComponentState], State]) -> State:
        """Return the one object that `create` builds for this component, which outlives nodes."""
        if create not in self._plugin_states:
            self._plugin_states[create] = create(self)
        return self._plugin_states[create]

    def get_cached[Value](self, key: Hashable, build: Callable[[], Value]) -> Value:
        """Cache the few large objects that recent subtasks needed, such as a node's families."""
        return get_or_build(self._cache, key, build, self.parameters.scheduling.max_cached_objects)

    def select_families(self, active_families: Ints) -> Families:
        if len(active_families) == self.families.family_count:
            return self.families
        return self.get_cached(
            active_families.tobytes(), lambda: self.families.select_families(active_families)
        )

    def find_incumbent_indices(self, active_families: Ints) -> Ints:
        """Return the indices in `active_families` of the incumbent's families that are active."""
        if self.selection is None:
            return np.zeros(0, np.int64)
        last_index = len(active_families) - 1
        indices = np.searchsorted(active_families, self.selection).clip(max=last_index)
        return indices[active_families[indices] == self.selection]

    def submit_selection(self, selection: Ints | None) -> bool:
        """Keep an acyclic selection if it is feasible and better. Return whether it was kept."""
        if selection is None:
            return False
        score = compute_selection_score(self.families, selection)
        if score <= self.score or not self.problem.is_feasible(self.families, selection):
            return False
        self.selection, self.score = selection.copy(), score
        return True

    def pop_statistics(self) -> Statistics:
        statistics, self.statistics = self.statistics, Statistics()
        return statistics
