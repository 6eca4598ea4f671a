"""One chain of an iterated local search over variable orders, as a sequence of short jobs."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from distbn.arrays import Bools, Ints, SmallInts, Words
from distbn.compiled.random import create_random_state
from distbn.enumeration.greedy.family_search import Family, FamilyScores, FamilySearch
from distbn.enumeration.greedy.insert_moves import TIE_TOLERANCE, OrderState, run_moves
from distbn.enumeration.greedy.selection import BEST_STEP, NO_STEPS
from distbn.enumeration.greedy.topological_orders import sort_randomly
from distbn.enumeration.workspace import ScoringWorkspace
from distbn.model.families import ParentSets
from distbn.model.solution import Solution

_NO_MOVES = np.empty((0, 2), np.int64)

#: The ascending parents and the score that each child and ascending parents were rescored to.
type RescoredFamilies = dict[Family, tuple[tuple[int, ...], float]]


class OrderedDag(NamedTuple):
    """A copy of the same fields of an `OrderState`, with `parents` padded by -1."""

    order: Ints
    parents: SmallInts
    sizes: Ints
    score: float

    def list_parents(self, child: int) -> list[int]:
        parents: list[int] = self.parents[child, : self.sizes[child]].tolist()
        return parents

    def list_changed_children(self, other: OrderedDag) -> list[int]:
        width = min(self.parents.shape[1], other.parents.shape[1])
        is_changed = (self.parents[:, :width] != other.parents[:, :width]).any(axis=1)
        children: list[int] = np.flatnonzero(is_changed | (self.sizes != other.sizes)).tolist()
        return children


class ChainState(NamedTuple):
    """`accepted` is the local optimum that is perturbed, and `current` the descent in progress.

    The first `2 * len(order)` steps select parents in the initial order: up to a small size, which
    gives an early network, and then with no limit.
    """

    current: OrderedDag
    best: OrderedDag
    is_queued: Bools
    modelled_keys: Words | None = None
    accepted: OrderedDag | None = None
    selection_count: int = 0
    stall_count: int = 0


class ChainResult(NamedTuple):
    """The chain's best DAG if it has changed, its latest DAG, and the families that it keeps."""

    next_job: OrderChainJob | None
    solution: Solution | None
    latest_parents: ParentSets
    families: FamilyScores


@dataclass(frozen=True, slots=True)
class OrderChainJob:
    """Step `step` of a chain that starts from `initial_parents`, or from the required arcs.

    The chain ends after `max_seconds`, or after `max_stall_count` perturbations that find no better
    DAG. If that is 0, it ends at the first local optimum. `rescored` holds the families of the
    latest best DAG, since a nearly exact fit is slow to score.
    """

    seed: tuple[int, ...]
    max_parents: int | None
    initial_parents: ParentSets | None
    max_seconds: float
    max_stall_count: int
    rescored: RescoredFamilies = field(default_factory=dict)
    step: int = 0
    seconds: float = 0.0
    state: ChainState | None = None

    def run(self, workspace: ScoringWorkspace) -> ChainResult:
        with FamilySearch.open_search(workspace, self.max_parents) as search:
            return _ChainRunner(self, workspace, search).run_step()


class _ChainRunner:
    """Runs one job. Its result does not depend on the worker's cache."""

    def __init__(
        self, job: OrderChainJob, workspace: ScoringWorkspace, search: FamilySearch
    ) -> None:
        self._job, self._workspace, self._search = job, workspace, search
        self._parameters = workspace.plan.parameters.order_search
        self._variable_count = len(workspace.plan.required)
        self._rng = np.random.default_rng((*job.seed, job.step))
        # An interrupted job can leave the state inconsistent, so only a finished job caches it.
        self._cache_key = ("order state", job.max_parents)
        cached_state = workspace.cache.pop(self._cache_key, None)
        self._state = cached_state or _create_order_state(self._variable_count, search.max_size)
        self._state.random_state[:] = create_random_state(int(self._rng.integers(2**63)))
        # The families of accepted local optima, each with the best score of such a DAG.
        self._visited: FamilyScores = {}
        self._chain = job.state or self._create_chain()
        self._restore_dag(self._chain.current)
        self._state.is_queued[:] = self._chain.is_queued
        search.reset_effort(self._chain.modelled_keys)

    def run_step(self) -> ChainResult:
        job, search, is_finished = self._job, self._search, False
        while not is_finished and search.seconds < self._parameters.task_seconds:
            if self._chain.selection_count < 2 * self._variable_count:
                self._select_next_parents()
            elif self._state.is_queued.any():
                self._run_moves(_NO_MOVES)
            else:
                self._accept_or_reject()
                is_finished = self._chain.stall_count >= job.max_stall_count
                if not is_finished:
                    self._run_moves(self._draw_perturbation())
            search.add_effort(self._parameters.step_overhead_seconds)
            search.check_interruption()
            is_finished |= job.seconds + search.seconds >= job.max_seconds
        self._workspace.cache[self._cache_key] = self._state
        return self._build_result(is_finished)

    def _create_chain(self) -> ChainState:
        required, initial = self._workspace.plan.required, self._job.initial_parents
        sequences = [
            [*members, *(v for v in (initial[child] if initial else ()) if v not in members)]
            for child, members in enumerate(required)
        ]
        parents = np.full_like(self._state.parents, -1)
        for row, sequence in zip(parents, sequences, strict=True):
            del sequence[len(row) :]
            row[: len(sequence)] = sequence
        sizes, variables = np.array([*map(len, sequences)]), np.arange(self._variable_count)
        self._restore_dag(OrderedDag(variables, parents, sizes, 0.0))
        if initial:
            self._assign_order(np.array(sort_randomly(initial, self._job.seed)))
        else:
            self._assign_order(self._sort_by_gains())
        dag = self._copy_dag()
        is_queued = np.ones(self._variable_count, np.bool_)
        return ChainState(dag, dag, is_queued, selection_count=len(variables) if initial else 0)

    def _sort_by_gains(self) -> Ints:
        """Append the variable that gains most from one earlier variable, as Prim's algorithm does.

        The first variables then tend to be the parents of the later ones, or adjacent to them.
        """
        gains, required = self._state.gains, self._workspace.plan.rules.required
        blocker_counts = required.sum(axis=1)
        # Variables with no earlier parent are taken by their greatest gain as a parent.
        priorities = np.arctan(gains.max(axis=0).astype(np.float64)) - 4
        order = np.empty(self._variable_count, np.int64)
        for index in range(self._variable_count):
            variable = np.where(blocker_counts == 0, priorities, -np.inf).argmax()
            order[index], blocker_counts[variable] = variable, -1
            blocker_counts -= required[:, variable]
            np.maximum(priorities, gains[:, variable], out=priorities, where=gains[:, variable] > 0)
        return order

    def _assign_order(self, order: Ints) -> None:
        self._state.order[:], self._state.ranks[order] = order, 2 * np.arange(len(order))

    def _copy_dag(self) -> OrderedDag:
        state, width = self._state, max(0, self._state.sizes.max())
        parents = np.where(np.arange(width) < state.sizes[:, None], state.parents[:, :width], -1)
        return OrderedDag(
            state.order.copy(), parents, state.sizes.copy(), float(state.scores.sum())
        )

    def _restore_dag(self, dag: OrderedDag) -> None:
        state, changed_children = self._state, dag.list_changed_children(self._copy_dag())
        self._assign_order(dag.order)
        state.parents[:, : dag.parents.shape[1]], state.sizes[:] = dag.parents, dag.sizes
        for child in changed_children:
            self._update_family(child, NO_STEPS, 0)

    def _update_family(self, child: int, strategy: int, max_size: int) -> None:
        state, table = self._state, self._search.table
        state.sizes[child], slot = self._search.select_parents(
            child, state.parents[child], int(state.sizes[child]), state.ranks, strategy, max_size
        )
        state.scores[child], state.gains[child] = table.scores[slot], table.gains[slot]

    def _select_next_parents(self) -> None:
        is_unlimited, index = divmod(self._chain.selection_count, self._variable_count)
        max_size = self._search.max_size if is_unlimited else self._parameters.early_parent_count
        self._update_family(int(self._state.order[index]), BEST_STEP, max_size)
        self._chain = self._chain._replace(selection_count=self._chain.selection_count + 1)

    def _run_moves(self, forced_moves: Ints) -> None:
        search, parameters = self._search, self._parameters
        max_seconds = search.seconds + parameters.kernel_seconds
        run_moves(
            self._state, search.table, forced_moves, max_seconds, parameters.max_slide_seconds
        )

    def _accept_or_reject(self) -> None:
        """Accept the local optimum, or return to the previous one if it is much better."""
        chain, dag = self._chain, self._copy_dag()
        is_first = chain.accepted is None
        is_new_best = is_first or dag.score > chain.best.score + TIE_TOLERANCE
        accepted = chain.accepted or dag
        max_loss = self._parameters.temperature * self._rng.exponential()
        if dag.score >= accepted.score - max_loss:
            for child in dag.list_changed_children(accepted):
                family = child, tuple(dag.list_parents(child))
                self._visited[family] = max(self._visited.get(family, -math.inf), dag.score)
            accepted = dag
        else:
            self._restore_dag(accepted)
        self._chain = chain._replace(
            accepted=accepted,
            best=dag if is_new_best else chain.best,
            stall_count=0 if is_new_best else chain.stall_count + 1,
        )

    def _draw_perturbation(self) -> Ints:
        """Draw moves of the variables on a random walk, each to a random or a neighbour's index."""
        state, rng, dag = self._state, self._rng, self._chain.accepted
        assert dag
        variable, moves = int(rng.integers(self._variable_count)), []
        for _ in range(rng.integers(1, self._parameters.max_perturbed_variables + 1)):
            children = np.nonzero(dag.parents == variable)[0].tolist()
            neighbours = [*dag.list_parents(variable), *children]
            if neighbours and rng.random() < self._parameters.neighbour_move_fraction:
                other = neighbours[rng.integers(len(neighbours))]
            else:
                other = int(rng.integers(self._variable_count))
            moves.append((variable, state.ranks[other] // 2))
            variable = neighbours[rng.integers(len(neighbours))] if neighbours else other
        return np.array(moves, np.int64)

    def _build_result(self, is_finished: bool) -> ChainResult:
        job, search, chain, current = self._job, self._search, self._chain, self._copy_dag()
        best = current if current.score > chain.best.score + TIE_TOLERANCE else chain.best
        variables, families, solution = range(self._variable_count), {}, None
        visited = sorted(self._visited, key=self._visited.__getitem__, reverse=True)
        for child, sequence in visited[: self._parameters.max_families_per_task]:
            parents, score = search.rescore_family(child, sequence)
            families[child, parents] = score
        rescored = job.rescored
        if is_finished or job.state is None or best is not job.state.best:
            rescored = self._rescore_dag(best)
            parent_sets, scores = zip(*rescored.values(), strict=True)
            solution = Solution(parent_sets, math.fsum(scores))
            families |= zip(enumerate(parent_sets), scores, strict=True)
            if is_finished:
                families |= self._score_subsets(parent_sets)
        state = chain._replace(
            current=current,
            best=best,
            is_queued=self._state.is_queued.copy(),
            modelled_keys=search.table.effort.keys,
        )
        seconds = job.seconds + search.seconds
        next_job = replace(job, step=job.step + 1, seconds=seconds, state=state, rescored=rescored)
        latest = chain.accepted or current
        latest_parents = tuple(tuple(latest.list_parents(v)) for v in variables)
        return ChainResult(None if is_finished else next_job, solution, latest_parents, families)

    def _rescore_dag(self, dag: OrderedDag) -> RescoredFamilies:
        rescored = {}
        for child in range(self._variable_count):
            family = child, tuple(sorted(sequence := dag.list_parents(child)))
            known = self._job.rescored.get(family)
            rescored[family] = known or self._search.rescore_family(child, sequence)
        return rescored

    def _score_subsets(self, parent_sets: ParentSets) -> FamilyScores:
        """Score each family without one parent, which the reversal of that arc needs."""
        families: FamilyScores = {}
        for child, parents in enumerate(parent_sets):
            if 1 < len(parents) <= self._parameters.max_subset_parents:
                self._search.check_interruption()
                removable, scores = self._workspace.neighbour_scorer.score_removals(child, parents)
                for removed, score in zip(removable, scores.tolist(), strict=True):
                    if math.isfinite(score):
                        families[child, tuple(v for v in parents if v != removed)] = score
        return families


def _create_order_state(variable_count: int, max_size: int) -> OrderState:
    return OrderState(
        order=np.arange(variable_count),
        ranks=2 * np.arange(variable_count),
        parents=np.zeros((variable_count, max_size), np.int32),
        # No family has this size, so every one is loaded.
        sizes=np.full(variable_count, -1),
        scores=np.zeros(variable_count),
        gains=np.empty((variable_count, variable_count), np.float32),
        is_queued=np.zeros(variable_count, np.bool_),
        random_state=create_random_state(0),
        trial_parents=np.zeros((2, max_size), np.int32),
        trial_gains=np.empty(variable_count, np.float32),
    )
