"""The state that one worker keeps between scoring tasks."""

from collections.abc import Callable, Hashable
from typing import Any

from distbn.enumeration.greedy.neighbours import NeighbourScorer
from distbn.enumeration.lattice.group import ChildGroup
from distbn.enumeration.lattice.lattice import SubsetLattice
from distbn.enumeration.lattice.store import SubsetStore
from distbn.enumeration.plan import EnumerationPlan
from distbn.model.work import Workspace

_SCRATCH_KEY = "scoring"


class ScoringWorkspace:
    """One worker's copy of the scorers, and a `cache` in which jobs keep state between tasks."""

    def __init__(self, plan: EnumerationPlan, should_stop: Callable[[], bool]) -> None:
        self.plan, self.should_stop = plan, should_stop
        self.scorer_set = plan.scorer_set.create_copy()
        self.neighbour_scorer = NeighbourScorer(plan, self.scorer_set)
        self.cache: dict[Hashable, Any] = {}

    @classmethod
    def get_or_create(cls, workspace: Workspace) -> ScoringWorkspace:
        if _SCRATCH_KEY not in workspace.scratch:
            # The lambda follows later assignments to `workspace.should_stop`.
            workspace.scratch[_SCRATCH_KEY] = cls(workspace.shared, lambda: workspace.should_stop())
        return workspace.scratch[_SCRATCH_KEY]

    def create_lattice(
        self, group: ChildGroup, store: SubsetStore, root_index: int
    ) -> SubsetLattice:
        parameters = self.plan.parameters.level
        return SubsetLattice(
            group, self.scorer_set, self.should_stop, store, root_index, parameters
        )
