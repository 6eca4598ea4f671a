"""Decides when the subset DP of a continuous table runs, and applies its result."""

import math
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from distbn.enumeration.cost_model import CostModel
from distbn.enumeration.enumerator import FamilyEnumerator
from distbn.learning.learner import Learner
from distbn.model.families import build_families
from distbn.model.family_batch import build_batch
from distbn.model.global_bound import GlobalBound
from distbn.model.solution import Solution
from distbn.model.statistics import Statistics

if TYPE_CHECKING:
    from distbn.global_bound.subset_dp.plan import SubsetDpPlan
    from distbn.global_bound.subset_dp.search import SubsetDpSearch

_PROOF_KEY = "global_subset_dp"
_EFFORT_PER_SECOND = 1e9


class SubsetDpSchedule:
    """The DP is due once scoring and search have used effort in proportion to its own, or if
    scoring alone will exceed that. A much quicker proof thus comes first. It runs at most once.

    `exceeds_auto_budget` is true if the run continues until a proof or its `time_limit`.
    """

    def __init__(
        self,
        learner: Learner,
        enumerator: FamilyEnumerator,
        time_limit: float,
        exceeds_auto_budget: bool,
    ) -> None:
        self._learner, self._enumeration_plan = learner, enumerator.shared
        self._parameters = parameters = learner.options.parameters.subset_dp
        self._has_run = self.has_bound
        # Under a global constraint the DP may give only a bound, which is worth less effort.
        has_constraint = bool(
            learner.constraints and learner.constraints.constraint_set.has_global_constraints
        )
        is_unlimited = exceeds_auto_budget and not has_constraint
        self._max_effort = math.inf if is_unlimited else parameters.max_auto_effort
        self._time_limit = time_limit

    @property
    def has_bound(self) -> bool:
        """Whether the learner's global bound is the DP's, which may come from a checkpoint."""
        return _PROOF_KEY in self._learner.tracker.global_bound.proof

    @property
    def is_within_auto_budget(self) -> bool:
        return self._effort <= self._parameters.max_auto_effort

    def can_run(self, remaining_seconds: float) -> bool:
        if self._has_run or self._learner.is_proved or self._plan is None:
            return False
        available_effort = self._parameters.time_fraction * remaining_seconds * _EFFORT_PER_SECOND
        has_memory = self._plan.required_bytes <= self._free_memory
        return has_memory and self._effort <= min(self._max_effort, available_effort)

    def is_due(self, remaining_seconds: float) -> bool:
        statistics, parameters = self._learner.statistics, self._parameters
        effort = statistics.effort + parameters.effort_per_scored_set * statistics.scored_set_count
        return (
            effort >= parameters.min_start_effort
            and effort >= self._start_effort
            and self.can_run(remaining_seconds)
        )

    def create_search(self) -> SubsetDpSearch:
        from distbn.global_bound.subset_dp.search import SubsetDpSearch

        assert self._plan
        self._has_run = True
        return SubsetDpSearch(replace(self._plan, memory=self._free_memory))

    def apply_search(self, search: SubsetDpSearch) -> bool:
        """Adopt the bound and, if it is feasible, the DAG. Return whether families were added."""
        learner, scorer_set = self._learner, self._enumeration_plan.scorer_set
        learner.add_statistics(Statistics(effort=int(search.progress * self._effort)))
        if not search.is_finished or not search.parents:
            return False
        parents = tuple(search.parents.get(v, ()) for v in range(len(scorer_set.variables)))
        families = list(enumerate(parents))
        scores = scorer_set.compute_finite_scores(families)
        solution = Solution(parents, math.fsum(scores.tolist()))
        proof = {_PROOF_KEY: np.ones(1, np.int64)}
        learner.tracker.submit_global_bound(GlobalBound(max(search.optimum, solution.score), proof))
        if not learner.is_satisfied_by(parents):
            return False
        learner.submit_solution(solution)
        if learner.covers_requested_problem:
            return False
        learner.add_families(build_families(len(parents), *build_batch(families, scores)))
        return True

    @property
    def _free_memory(self) -> int:
        family_bytes = self._parameters.bytes_per_family * self._learner.statistics.kept_set_count
        return self._enumeration_plan.memory_bytes - family_bytes

    @cached_property
    def _plan(self) -> SubsetDpPlan | None:
        # A run that ends before `min_start_effort` does not import the DP.
        from distbn.global_bound.subset_dp.plan import create_plan

        plan, max_parents = self._enumeration_plan, self._learner.options.requested_max_parents
        return create_plan(plan, max_parents, plan.memory_bytes, self._parameters)

    @cached_property
    def _effort(self) -> float:
        return self._plan.estimate_effort(self._parameters) if self._plan else math.inf

    @cached_property
    def _start_effort(self) -> float:
        plan, parameters = self._enumeration_plan, self._parameters
        max_parents = self._learner.options.requested_max_parents
        last_level = (
            len(plan.required) if max_parents is None else plan.clamp_max_parents(max_parents)
        )
        scoring_seconds = CostModel(plan).estimate_total_seconds(last_level, math.inf)
        if max_parents is None:
            scoring_seconds = min(scoring_seconds, plan.parameters.limits.max_auto_seconds)
        if scoring_seconds * _EFFORT_PER_SECOND >= self._effort:
            return 0.0
        max_seconds = parameters.start_time_fraction * self._time_limit
        fraction = parameters.unlimited_start_fraction if max_parents is None else 1.0
        return min(fraction * self._effort, max_seconds * _EFFORT_PER_SECOND)
