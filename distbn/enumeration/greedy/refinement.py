"""The `Work` that improves a DAG by greedy parent selection over all parent sets."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np

from distbn.arrays import Bools
from distbn.enumeration.greedy.family_search import FamilyScores
from distbn.enumeration.greedy.refinement_pass import RefinementPass, SelectionRequest
from distbn.enumeration.greedy.selection import MIN_GAIN
from distbn.enumeration.greedy.topological_orders import (
    STANDARD_SORTS,
    compute_reachability,
    sort_randomly,
)
from distbn.enumeration.plan import EnumerationPlan
from distbn.enumeration.stage import ScoringTask, ScoringTaskResult
from distbn.model.families import Families, build_families
from distbn.model.family_batch import build_batch
from distbn.model.family_lookup import find_family
from distbn.model.solution import Solution
from distbn.model.statistics import Statistics

# A pass selects among the non-descendants, or among the predecessors in the order of its index:
# first `STANDARD_SORTS`, then random orders.
_NON_DESCENDANTS, _PRIMARY_ORDER = -1, 0


class GreedyRefinement:
    """Repeats passes of parent selection for every child, until no pass improves `solution`.

    `solution` is acyclic, and legal under the plan's rules, at any moment. It may violate a global
    constraint. The result does not depend on the workers. The scores of `solution` are read from
    `known_families` if they are there, since a nearly exact fit is slow to score.
    """

    phase: Literal["scoring"] = "scoring"

    def __init__(
        self,
        plan: EnumerationPlan,
        solution: Solution,
        requested_max_parents: int | None,
        known_families: Families | None = None,
    ) -> None:
        self.shared, self.solution, self.statistics = plan, solution, Statistics()
        self._max_parents, self._parameters = requested_max_parents, plan.parameters.refinement
        self._scores = _score_solution(plan, solution, known_families)
        # The requests that cannot improve their child any more, since its score only increases.
        self._exhausted_requests: set[SelectionRequest] = set()
        self._seconds, self._pass_number, self._pass_index = 0.0, 0, _PRIMARY_ORDER
        self._passes = self._iterate_passes()
        self._pass = next(self._passes, None)

    @property
    def is_finished(self) -> bool:
        return self._pass is None

    @property
    def families(self) -> Families:
        """The families of every `solution` so far, and the improvements that closed a cycle."""
        families = sorted(self._scores)
        batch = build_batch(families, (self._scores[family] for family in families))
        return build_families(len(self.solution.parents), *batch)

    def lease_task(self, worker_id: int) -> ScoringTask | None:
        if self._pass and self._pass.has_job:
            return ScoringTask(self._pass_number, *self._pass.lease_job(), worker_id)
        return None

    def accept_result(self, task: ScoringTask, result: ScoringTaskResult | None) -> None:
        if result is None:
            self.release_task(task)
        elif self._pass and task.stage_number == self._pass_number:
            self.statistics.scored_set_count += result.scored_set_count
            self._pass.accept_result(task.job_index, result.value)
            if self._pass_index != _NON_DESCENDANTS:
                # Families in one order close no cycle, so an interrupted pass keeps them too.
                self._apply_improvements(result.value.improvements)
            if self._pass.is_finished:
                self._pass_number += 1
                self._pass = next(self._passes, None)

    def release_task(self, task: ScoringTask) -> None:
        if self._pass and task.stage_number == self._pass_number:
            self._pass.release_job(task.job_index)

    def _iterate_passes(self) -> Iterator[RefinementPass]:
        """Yield each pass, and apply its result when it is finished."""
        parameters = self._parameters
        order_count = len(STANDARD_SORTS) + parameters.random_order_count
        pass_indices = [_PRIMARY_ORDER, _NON_DESCENDANTS, *range(1, order_count)]
        unchanged_indices = set[int]()
        while self._seconds < parameters.max_total_seconds:
            if self._seconds >= parameters.max_seconds:
                pass_indices = [_PRIMARY_ORDER]
            if unchanged_indices.issuperset(pass_indices):
                return
            index, previous_solution = pass_indices[0], self.solution
            pass_indices = [*pass_indices[1:], index]
            if requests := self._list_requests(index):
                self._pass_index = index
                yield (stage := RefinementPass(requests, self._max_parents, parameters))
                self._seconds += stage.seconds
                deferred = self._apply_improvements(stage.improvements)
                self._exhausted_requests.update(r for r in requests if r.child not in deferred)
            unchanged_indices.add(index)
            if self.solution is not previous_solution:
                unchanged_indices.clear()

    def _list_requests(self, pass_index: int) -> dict[SelectionRequest, float]:
        """Return the requests of a pass, each with the score that it must exceed."""
        dag, allowed = self.solution.parents, self.shared.rules.allowed
        is_candidate = self._mask_candidates(pass_index) & allowed
        masks, requests = np.packbits(is_candidate, axis=1), {}
        for child in np.flatnonzero(allowed.any(axis=1)).tolist():
            # A family that no single step improves among the non-descendants has none in any order.
            parents = dag[child] if pass_index == _NON_DESCENDANTS else None
            request = SelectionRequest(child, masks[child].tobytes(), parents)
            if self._seconds >= self._parameters.max_seconds:
                request = request._replace(parents=dag[child])
            if request not in self._exhausted_requests:
                requests[request] = self._scores[child, dag[child]] + MIN_GAIN
        return requests

    def _mask_candidates(self, pass_index: int) -> Bools:
        dag = self.solution.parents
        if pass_index == _NON_DESCENDANTS:
            return ~compute_reachability(dag)
        is_standard = pass_index < len(STANDARD_SORTS)
        order = STANDARD_SORTS[pass_index](dag) if is_standard else sort_randomly(dag, pass_index)
        ranks = np.argsort(order)
        return ranks < ranks[:, None]

    def _apply_improvements(self, improvements: FamilyScores) -> set[int]:
        """Apply `improvements` by descending gain. Return the children skipped to avoid a cycle."""
        dag, deferred_children = list(self.solution.parents), set()
        can_cycle = self._pass_index == _NON_DESCENDANTS
        # Arcs are never removed from it, so it includes every path.
        has_path = compute_reachability(tuple(dag)) if can_cycle and improvements else None
        losses = {f: self._scores[f[0], dag[f[0]]] - score for f, score in improvements.items()}
        for child, parents in sorted(improvements, key=lambda family: (losses[family], family)):
            self._scores.setdefault((child, parents), improvements[child, parents])
            if has_path is not None:
                if has_path[child, list(parents)].any():
                    deferred_children.add(child)
                    continue
                has_path[has_path[:, list(parents)].any(axis=1)] |= has_path[child]
            dag[child] = parents
        if tuple(dag) != self.solution.parents:
            score = math.fsum(self._scores[family] for family in enumerate(dag))
            self.solution = Solution(tuple(dag), score)
        return deferred_children


def _score_solution(
    plan: EnumerationPlan, solution: Solution, known_families: Families | None
) -> FamilyScores:
    scores: FamilyScores = {}
    for child, parents in enumerate(solution.parents):
        if known_families and (index := find_family(known_families, child, parents)) is not None:
            scores[child, parents] = float(known_families.scores[index])
    missing = [family for family in enumerate(solution.parents) if family not in scores]
    missing_scores = plan.scorer_set.compute_finite_scores(missing).tolist()
    return scores | dict(zip(missing, missing_scores, strict=True))
