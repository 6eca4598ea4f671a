"""The single owner of a run's incumbent and of its two dual bounds."""

import math

from distbn.model.global_bound import GlobalBound
from distbn.model.problem import is_gap_closed
from distbn.model.scope import Scope
from distbn.model.solution import Solution
from distbn.model.solver import Solver


class BoundTracker:
    """Combines the current solver's bounds with those from outside it.

    `external_incumbent` and `global_bound` stay valid when the solver is replaced. A solver's bound
    holds only for its families, and is dropped with it. Invariant: `score` <= the search space's
    bound <= the requested problem's bound, and the latter never increases.
    """

    def __init__(self) -> None:
        self.external_incumbent: Solution | None = None
        self.global_bound = GlobalBound(math.inf, {})
        self._solver: Solver | None = None
        self._solver_scope = Scope.SEARCH_SPACE
        self._initial_solver_bound = math.inf

    @property
    def score(self) -> float:
        """The primal bound: the incumbent's score, or minus infinity."""
        solver_score = self._solver.score if self._solver else -math.inf
        return float(max(solver_score, self._external_score))

    @property
    def incumbent(self) -> Solution | None:
        """The best DAG. The current solver's DAG wins a tie."""
        solution = self._solver.incumbent if self._solver else None
        if solution is None or solution.score < self._external_score:
            return self.external_incumbent
        return solution

    def get_bound(self, scope: Scope) -> float:
        """Return the dual bound for `scope`, which is `score` once the gap is closed."""
        bound, score = self.global_bound.value, self.score
        if self._solver and scope in (Scope.SEARCH_SPACE, self._solver_scope):
            bound = min(bound, self._solver.bound, self._initial_solver_bound)
        return score if is_gap_closed(bound, score) else float(bound)

    def submit_solution(self, solution: Solution | None) -> None:
        """Keep a feasible DAG unless `external_incumbent` scores higher."""
        if solution is not None and solution.score >= self._external_score:
            self.external_incumbent = solution

    def submit_global_bound(self, bound: GlobalBound) -> None:
        if bound.value < self.global_bound.value:
            self.global_bound = bound

    def replace_solver(self, solver: Solver, scope: Scope, known_bound: float = math.inf) -> None:
        """Track `solver`, whose bound holds for `scope`, as `known_bound` does too."""
        self.submit_solution(self.incumbent)
        self._solver, self._solver_scope, self._initial_solver_bound = solver, scope, known_bound

    @property
    def _external_score(self) -> float:
        return self.external_incumbent.score if self.external_incumbent else -math.inf
