"""Runs the heuristics of the problem's `Constraint`, for rounding and for improvement."""

from collections.abc import Iterable

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.search.component_state import ComponentState
from distbn.search.node_context import NodeContext


class ConstraintHeuristic:
    def estimate_effort(self, state: ComponentState, effort_limit: int) -> int:
        """A constraint limits its own effort, which is not charged to the task."""
        return 0

    def find_solutions(self, state: ComponentState, effort_limit: int) -> Iterable[Ints]:
        if (constraint := state.problem.constraint) is None:
            return ()
        return constraint.find_solutions(state.families, state.families.scores, state.selection)

    def round_priorities(
        self, node: NodeContext, family_priorities: Floats, effort_limit: int
    ) -> Iterable[Ints]:
        state = node.state
        if (constraint := state.problem.constraint) is None:
            return ()
        component_priorities = np.full(state.families.family_count, -np.inf)
        component_priorities[node.active_families] = family_priorities
        return constraint.find_solutions(state.families, component_priorities, state.selection)
