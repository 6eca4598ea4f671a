"""The two searches beyond the scored parent sets: for a better DAG, and for a global bound."""

from distbn.enumeration.enumerator import FamilyEnumerator
from distbn.enumeration.greedy.refinement import GreedyRefinement
from distbn.global_bound.search import GlobalBoundSearch
from distbn.learning.learner import Learner
from distbn.learning.refinement_schedule import RefinementSchedule
from distbn.model.problem import is_gap_closed


class UnscoredSearch:
    """Creates those works for the learner's current search space, and applies their results."""

    def __init__(self, learner: Learner, enumerator: FamilyEnumerator) -> None:
        self._learner, self._plan = learner, enumerator.shared
        self._parameters = learner.options.parameters.learning
        self._schedule = RefinementSchedule(self._parameters)
        # Without v-structures, a larger parent set is feasible only with its subsets as families.
        self._can_refine = not (learner.constraints and learner.constraints.constraint_set.is_moral)

    @property
    def is_refinement_pending(self) -> bool:
        learner = self._learner
        is_open = self._can_refine and not learner.is_proved
        return is_open and self._schedule.is_pending(learner.incumbent)

    def is_refinement_due(self) -> bool:
        return self.is_refinement_pending and self._schedule.is_due(
            self._learner.score, self._learner.solver
        )

    def create_refinement(self) -> GreedyRefinement | None:
        """Return None if the incumbent is known to be a fixed point."""
        learner, incumbent = self._learner, self._learner.incumbent
        if incumbent is None or not self.is_refinement_pending:
            return None
        max_parents = learner.options.requested_max_parents
        return GreedyRefinement(self._plan, incumbent, max_parents, learner.problem.families)

    def apply_refinement(self, refinement: GreedyRefinement, can_restart: bool) -> bool:
        """Return whether its families were added, which restarts the solver."""
        learner, solution = self._learner, refinement.solution
        learner.add_statistics(refinement.statistics)
        assert learner.incumbent
        self._schedule.record_refinement(learner.incumbent, solution, learner.solver)
        if not learner.is_satisfied_by(solution.parents):
            return False
        learner.submit_solution(solution)
        # Without larger sets, the reported search space would exclude the incumbent's family sizes.
        can_restart |= learner.scored_input.scores.coverage.larger_set_count == 0
        if not can_restart or is_gap_closed(solution.score, learner.solver.score):
            return False
        learner.add_families(refinement.families)
        return True

    def apply_bound_search(self, search: GlobalBoundSearch) -> None:
        """Adopt its bound, and any better DAG among the larger parent sets that it has scored."""
        self._learner.tracker.submit_global_bound(search.bound)
        if not is_gap_closed(search.incumbent.score, self._learner.score):
            self._learner.submit_solution(search.incumbent)

    def create_bound_search(self) -> GlobalBoundSearch | None:
        learner, parameters = self._learner, self._parameters
        if learner.incumbent is None or learner.is_proved:
            return None
        statistics = learner.statistics
        effort = statistics.effort + parameters.effort_per_scored_set * statistics.scored_set_count
        return GlobalBoundSearch(
            self._plan,
            learner.scored_input.scores,
            learner.incumbent,
            learner.options.requested_max_parents,
            learner.problem,
            max(
                int(parameters.global_bound_effort_fraction * effort),
                parameters.min_global_bound_effort,
            ),
        )
