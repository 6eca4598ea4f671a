"""One pass of greedy parent selection, in which each child has a fixed set of candidates."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from distbn.arrays import Bools
from distbn.enumeration.greedy.family_search import FamilyScores, FamilySearch
from distbn.enumeration.greedy.selection import (
    BEST_STEP,
    GROW_SHRINK,
    MIN_GAIN,
    SHRINK_FIRST,
)
from distbn.enumeration.plan import EnumerationPlan
from distbn.enumeration.stage import EnumerationStage
from distbn.enumeration.workspace import ScoringWorkspace
from distbn.options.parameters.enumeration import RefinementParameters


class SelectionRequest(NamedTuple):
    """Select among the bits of `candidates`: from no optional parent, and from `parents` if set."""

    child: int
    candidates: bytes
    parents: tuple[int, ...] | None


class SelectionResult(NamedTuple):
    """At most one improvement per child, and a job with the requests that were not reached."""

    improvements: FamilyScores
    seconds: float
    next_job: SelectionJob | None


@dataclass(frozen=True, slots=True)
class SelectionJob:
    """Each request comes with the score that an improvement must exceed."""

    requests: tuple[tuple[SelectionRequest, float], ...]
    max_parents: int | None

    def run(self, workspace: ScoringWorkspace) -> SelectionResult:
        plan, improvements, remaining = workspace.plan, {}, self.requests
        with FamilySearch.open_search(workspace, self.max_parents) as search:
            search.reset_effort()
            while remaining and search.seconds < plan.parameters.refinement.task_seconds:
                (request, min_score), remaining = remaining[0], remaining[1:]
                parents, score = _select_best_parents(search, plan, request, min_score)
                if score > min_score:
                    improvements[request.child, parents] = score
        next_job = replace(self, requests=remaining) if remaining else None
        return SelectionResult(improvements, search.seconds, next_job)


class RefinementPass(EnumerationStage):
    """Collects the `improvements` of all requests, and their estimated `seconds`."""

    def __init__(
        self,
        requests: dict[SelectionRequest, float],
        max_parents: int | None,
        parameters: RefinementParameters,
    ) -> None:
        super().__init__()
        self.improvements: FamilyScores = {}
        self._job_seconds: list[float] = []
        items = tuple(requests.items())
        job_count = math.ceil(len(items) / parameters.children_per_task)
        self._pending_jobs = [
            SelectionJob(items[start::job_count], max_parents) for start in range(job_count)
        ]

    @property
    def seconds(self) -> float:
        return math.fsum(self._job_seconds)

    @property
    def progress(self) -> float:
        return len(self._job_seconds) / (self._issued_count + len(self._pending_jobs))

    def _record_result(self, index: int, result: SelectionResult) -> None:
        self.improvements |= result.improvements
        self._job_seconds.append(result.seconds)
        if result.next_job:
            self._pending_jobs.append(result.next_job)

    def _create_next_job(self) -> SelectionJob | None:
        return self._pending_jobs.pop() if self._pending_jobs else None


def _select_best_parents(
    search: FamilySearch, plan: EnumerationPlan, request: SelectionRequest, min_score: float
) -> tuple[tuple[int, ...], float]:
    """Return the best result of all starts; its score is -inf unless it can exceed `min_score`."""
    child, required, table = request.child, plan.required[request.child], search.table
    bits = np.unpackbits(np.frombuffer(request.candidates, np.uint8), count=len(plan.required))
    ranks, row = 1 - bits.astype(np.int64), np.empty(search.max_size, np.int32)
    best: tuple[tuple[int, ...], float] = (required, -math.inf)
    for optional, strategy in _iterate_starts(search, plan, request, bits.view(np.bool_)):
        size = len(required) + len(optional)
        if size <= table.max_sizes[child]:
            row[:size] = (*required, *optional)
            size, slot = search.select_parents(child, row, size, ranks, strategy, len(row))
            if table.scores[slot] > max(min_score, best[1]) - MIN_GAIN / 2:
                rescored = search.rescore_family(child, row[:size].tolist())
                best = max(best, rescored, key=lambda family: family[1])
    return best


def _iterate_starts(
    search: FamilySearch, plan: EnumerationPlan, request: SelectionRequest, is_candidate: Bools
) -> Iterator[tuple[list[int], int]]:
    """Yield the optional parents from which a selection starts, and its strategy."""
    child, parameters = request.child, plan.parameters.refinement
    current = [v for v in request.parents or () if v not in plan.required[child]]
    for strategy in (GROW_SHRINK, BEST_STEP, SHRINK_FIRST):
        yield [], strategy
        if current:
            yield current, strategy
    if len(current) <= parameters.max_exchange_size:
        # Removing a parent first lets a better substitute enter.
        yield from (([v for v in current if v != removed], GROW_SHRINK) for removed in current)
    max_count = parameters.max_scorer_elimination_size
    if search.table.is_regressed[child]:
        max_count = parameters.max_regression_elimination_size
    if 1 < np.count_nonzero(is_candidate) <= max_count:
        yield np.flatnonzero(is_candidate).tolist(), SHRINK_FIRST
