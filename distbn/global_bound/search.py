"""The `Work` that lowers the bound on the requested problem. docs/method.md has the method."""

import math
from collections import deque
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from typing import Any, Literal

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.enumeration.dual_bound import EnumerationBound, encode_proof
from distbn.enumeration.plan import EnumerationPlan
from distbn.global_bound.partition_tree import TreeInput
from distbn.global_bound.tree_growth import TreeGrowth
from distbn.global_bound.unscored_sets import UnscoredSets
from distbn.model.families import Families
from distbn.model.family_batch import FamilyBatch, build_batch, concatenate_batches
from distbn.model.global_bound import GlobalBound
from distbn.model.local_scores import LocalScores
from distbn.model.problem import Problem, is_gap_closed
from distbn.model.solution import Solution
from distbn.model.solver import Solver, WarmStart
from distbn.model.statistics import Statistics
from distbn.model.work import Task, Workspace
from distbn.search.proof_log import encode_families
from distbn.solvers.defaults import create_solver


@dataclass(frozen=True, slots=True)
class _StageTask:
    stage_number: int
    task: Task

    def run(self, workspace: Workspace) -> Any:
        return self.task.run(workspace)


class GlobalBoundSearch:
    """Alternates two kinds of stage: growing the partition trees, and solving a relaxed problem.

    `bound` holds at every moment. `incumbent` improves if the search meets a better feasible DAG,
    whose families `scores` may lack. Of `problem`, the families are not used. The search ends after
    about `effort_limit`, which is extended once if the trees come close to a proof.
    """

    phase: Literal["search"] = "search"

    def __init__(
        self,
        plan: EnumerationPlan,
        scores: LocalScores,
        incumbent: Solution,
        requested_max_parents: int | None,
        problem: Problem,
        effort_limit: int,
    ) -> None:
        self.incumbent, self._problem, self._effort_limit = incumbent, problem, effort_limit
        self._parameters = parameters = problem.parameters.global_bound
        self._variable_count = len(scores.variables)
        if (covered_size := scores.coverage.max_parents) is None:
            covered_size = self._variable_count - 1
        scored = _add_required_families(plan, scores.families)
        initial = EnumerationBound(plan, requested_max_parents)
        initial.add_families(scored)
        initial.mark_covered(covered_size)
        self._bound = initial.compute_global_bound()
        self._statistics = Statistics()
        self._stage: TreeGrowth | Solver | None = None
        self._stage_number = 0
        if self._bound.value == math.inf or is_gap_closed(self._bound.value, incumbent.score):
            return
        self._score_bound = initial.score_bound
        shared = TreeInput(
            plan.scorer_set, self._score_bound, covered_size, initial.max_sizes, parameters
        )
        self._unscored = UnscoredSets(plan, scored, shared)
        self._multipliers = np.zeros(1)
        if math.isfinite(self._score_bound.joint):
            powers = parameters.multiplier_ratio ** np.arange(parameters.multiplier_count)
            self._multipliers = 1 - np.append(powers, 0.0)
        self._multiplier_index, self._is_growth_effective = 0, True
        self._orders = deque([_compute_positions(incumbent)], parameters.max_order_count)
        self._last_relaxed_solution: Solution | None = None
        self._solver_effort_limit: float = effort_limit
        self._rebuild_families()
        self._extension_gap = parameters.extension_gap_fraction * float(self._estimated_gaps[0])
        self._start_next_stage()

    @property
    def shared(self) -> Any:
        return self._stage.shared if self._stage else None

    @property
    def is_finished(self) -> bool:
        return self._stage is None

    @property
    def statistics(self) -> Statistics:
        return self._statistics + (self._stage.statistics if self._stage else Statistics())

    @property
    def bound(self) -> GlobalBound:
        self._record_solver_bound()
        return self._bound

    def lease_task(self, worker_id: int) -> _StageTask | None:
        task = self._stage.lease_task(worker_id) if self._stage else None
        return None if task is None else _StageTask(self._stage_number, task)

    def accept_result(self, task: _StageTask, result: Any) -> None:
        if task.stage_number != self._stage_number or (stage := self._stage) is None:
            return
        stage.accept_result(task.task, result)  # type: ignore[arg-type]
        if isinstance(stage, TreeGrowth):
            if stage.is_finished:
                self._end_stage()
                self._finish_growth()
                self._start_next_stage()
        elif self._should_end_solver(stage):
            self._end_stage()
            self._extend_effort_near_proof()
            self._start_next_stage()

    def release_task(self, task: _StageTask) -> None:
        if task.stage_number == self._stage_number and self._stage:
            self._stage.release_task(task.task)  # type: ignore[arg-type]

    def has_reserved_task(self, worker_id: int) -> bool:
        return self._stage is not None and self._stage.has_reserved_task(worker_id)

    def clear_reservation(self, worker_id: int) -> None:
        if self._stage:
            self._stage.clear_reservation(worker_id)

    @property
    def _estimated_gaps(self) -> Floats:
        """For each multiplier, a lower bound on the gap that its relaxed problem can prove."""
        return self._estimates - self.incumbent.score

    @property
    def _may_close_gap(self) -> bool:
        return is_gap_closed(float(self._estimates[0]), self.incumbent.score)

    def _should_grow_trees(self, effort_fraction: float) -> bool:
        has_effort = self.statistics.effort < effort_fraction * self._effort_limit
        can_grow = self._is_growth_effective and self._unscored.has_leaves
        return has_effort and can_grow and not self._may_close_gap

    def _start_next_stage(self) -> None:
        """Start no stage if the gap is closed, or if none is expected to lower the bound."""
        while not is_gap_closed(self._bound.value, self.incumbent.score):
            self._multiplier_index = 0 if self._may_close_gap else int(self._estimates.argmin())
            estimate = float(self._estimates[self._multiplier_index])
            is_solved = is_gap_closed(self._bound.value, estimate)
            if self._should_grow_trees(1 if is_solved else self._parameters.tree_effort_fraction):
                effort = int(self._parameters.round_effort_fraction * self._effort_limit)
                trees = self._unscored.trees
                self._stage = TreeGrowth(self._unscored.shared, trees, self._orders, effort)
                return
            if is_solved or self._statistics.effort >= self._solver_effort_limit:
                return
            self._stage = solver = self._create_solver()
            if not self._should_end_solver(solver):
                return
            self._end_stage()

    def _end_stage(self) -> None:
        self._record_solver_bound()
        self._statistics, self._stage = self.statistics, None
        self._stage_number += 1

    def _extend_effort_near_proof(self) -> None:
        """Call it after a solver, since the trees fit the known orders better than others."""
        if self._estimated_gaps[0] < self._extension_gap:
            self._effort_limit *= self._parameters.extension_factor
            self._solver_effort_limit = max(self._solver_effort_limit, self._effort_limit)
            self._extension_gap = -math.inf

    def _finish_growth(self) -> None:
        previous_gap = self._estimated_gaps[0]
        self._rebuild_families()
        max_gap = self._parameters.max_remaining_gap_fraction * previous_gap
        self._is_growth_effective = bool(self._estimated_gaps[0] <= max_gap)

    def _rebuild_families(self) -> None:
        self._families = self._unscored.build_relaxed_families()
        self._estimates = np.full(len(self._multipliers), -np.inf)
        for positions in self._orders:
            self._evaluate_order(positions)
        # The new surrogates lower the bound only through a solver, so one always gets some effort.
        min_effort = self._parameters.min_solver_effort_fraction * self._effort_limit
        self._solver_effort_limit = max(self._effort_limit, self._statistics.effort + min_effort)

    def _evaluate_order(self, positions: Ints) -> None:
        """The best DAG in an order bounds each relaxed optimum from below."""
        families, count = self._families.select_by_order(positions), self._variable_count
        values = [
            self._score_bound.compute_dual_bound(m, families.sum_best_scores(count, m))
            for m in self._multipliers.tolist()
        ]
        self._estimates = np.maximum(self._estimates, values)
        solution, constraint = families.select_best_scored_families(count), self._problem.constraint
        if not is_gap_closed(solution.score, self.incumbent.score) and (
            constraint is None or constraint.is_satisfied_by(solution.parents)
        ):
            self.incumbent = solution
        self._add_family_effort(self._parameters.order_effort_per_family)

    def _create_solver(self) -> Solver:
        multiplier = float(self._multipliers[self._multiplier_index])
        families = self._families.build_families(self._variable_count, multiplier)
        self._add_family_effort(self._parameters.solver_effort_per_family)
        problem = replace(self._problem, families=families, constraint=None, known_optimum=None)
        return create_solver(problem, WarmStart(self.incumbent))

    def _add_family_effort(self, effort_per_family: int) -> None:
        family_effort = effort_per_family * self._families.batch.family_count
        self._statistics.effort += self._parameters.step_effort + family_effort

    def _should_end_solver(self, solver: Solver) -> bool:
        solution, index = solver.incumbent, self._multiplier_index
        if solution is not None and solution is not self._last_relaxed_solution:
            self._last_relaxed_solution = solution
            self._orders.append(_compute_positions(solution))
            self._evaluate_order(self._orders[-1])
        if solver.is_finished:
            # This also excludes the multiplier if the solver has run out of memory.
            self._estimates[index] = max(self._estimates[index], self._convert_bound(solver))
            return True
        gaps = self._estimated_gaps
        has_better_multiplier = gaps.min() < self._parameters.switch_gap_fraction * gaps[index]
        return (
            self.statistics.effort >= self._solver_effort_limit
            or self._should_grow_trees(self._parameters.tree_effort_fraction)
            or (has_better_multiplier and not self._may_close_gap)
            or is_gap_closed(self._convert_bound(solver), self.incumbent.score)
        )

    def _convert_bound(self, solver: Solver) -> float:
        multiplier = float(self._multipliers[self._multiplier_index])
        return self._score_bound.compute_dual_bound(multiplier, solver.bound)

    def _record_solver_bound(self) -> None:
        solver = self._stage
        if solver is None or isinstance(solver, TreeGrowth):
            return
        if (value := self._convert_bound(solver)) < self._bound.value:
            proof = self._export_proof(solver) if self._problem.keep_proof else {}
            self._bound = GlobalBound(value, proof)

    def _export_proof(self, solver: Solver) -> dict[str, np.ndarray]:
        arrays = encode_families(solver.shared.families) | solver.export_proof()
        arrays["splits"] = self._unscored.encode_splits()
        multiplier = float(self._multipliers[self._multiplier_index])
        proof = encode_proof(self._unscored.shared.covered_size, multiplier)
        return proof | {f"global_{key}": array for key, array in arrays.items()}


def _add_required_families(plan: EnumerationPlan, families: Families) -> FamilyBatch:
    """Presolving may have removed a variable's family of only its required parents."""
    sizes = np.diff(families.starts)
    is_required = sizes == plan.rules.required.sum(axis=1)[families.child]
    children = np.setdiff1d(np.arange(families.variable_count), families.child[is_required])
    missing = [(child, plan.required[child]) for child in children.tolist()]
    return concatenate_batches(
        [
            FamilyBatch(families.child, families.scores, sizes, families.parents),
            build_batch(missing, plan.scorer_set.compute_finite_scores(missing)),
        ]
    )


def _compute_positions(solution: Solution) -> Ints:
    order = TopologicalSorter(dict(enumerate(solution.parents))).static_order()
    return np.argsort(list(order))
