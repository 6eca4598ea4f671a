"""Decides when the incumbent is refined by greedy selection among all parent sets."""

from distbn.model.families import ParentSets
from distbn.model.problem import is_gap_closed
from distbn.model.solution import Solution
from distbn.model.solver import Solver
from distbn.options.parameters.learning import LearningParameters


class RefinementSchedule:
    """An improvement restarts the search, so refinements come early and then ever more rarely.

    It counts the solver's effort, so a run on one worker stays repeatable.
    """

    def __init__(self, parameters: LearningParameters) -> None:
        self._parameters = parameters
        self._refined_dags: tuple[ParentSets, ...] = ()
        self._next_effort = parameters.first_refinement_effort

    def is_pending(self, incumbent: Solution | None) -> bool:
        return incumbent is not None and incumbent.parents not in self._refined_dags

    def is_due(self, incumbent_score: float, solver: Solver) -> bool:
        """Whether to pause `solver`: at once, if it lacks families of the incumbent."""
        lacks_families = not is_gap_closed(incumbent_score, solver.score)
        return lacks_families or solver.statistics.effort >= self._next_effort

    def record_refinement(self, initial: Solution, refined: Solution, solver: Solver) -> None:
        self._refined_dags = initial.parents, refined.parents
        growth = self._parameters.refinement_interval_growth
        self._next_effort = max(self._next_effort, growth * solver.statistics.effort)
