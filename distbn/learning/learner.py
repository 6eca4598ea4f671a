"""Scoring and solving of one input. The caller runs the works, and decides when to stop them."""

import dataclasses
import math
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from distbn.errors import InputError
from distbn.graphs.dag import Dag
from distbn.graphs.essential import EssentialGraph, essential_graph
from distbn.learning.bound_tracker import BoundTracker
from distbn.learning.constraint_compiler import compile_constraints
from distbn.model.dataset import Dataset
from distbn.model.families import Families, ParentSets
from distbn.model.local_scores import Coverage, LocalScores
from distbn.model.problem import NoAcyclicSelectionError, Problem
from distbn.model.scope import Scope
from distbn.model.scored_input import ScoredInput
from distbn.model.solution import Solution
from distbn.model.solver import Solver, WarmStart
from distbn.model.statistics import Statistics
from distbn.options.learn_options import LearnOptions
from distbn.results.result import SearchSpace
from distbn.search.proof_log import encode_families
from distbn.solvers.defaults import create_solver
from distbn.solvers.incremental_search import IncrementalSearch
from distbn.text import format_names

if TYPE_CHECKING:
    from distbn.enumeration.enumerator import FamilyEnumerator
    from distbn.learning.compiled_constraints import CompiledConstraints
    from distbn.learning.dataset_scoring import DatasetScoring


class _Search(NamedTuple):
    """`enumerated_coverage` excludes the families that were added to `incremental` later."""

    scored_input: ScoredInput
    problem: Problem
    incremental: IncrementalSearch
    enumerated_coverage: Coverage


class Learner:
    """Holds two works for a pool: `enumerator` scores families, and `solver` searches them.

    `solver`, `problem`, `scored_input` and what derives from them need `has_solver`. Invariant: no
    DAG of the requested problem scores above `bound`, nor any of the search space above
    `search_space_bound`.
    """

    def __init__(
        self,
        options: LearnOptions,
        memory: int,
        name: str,
        constraints: CompiledConstraints | None,
        scoring: DatasetScoring | None = None,
    ) -> None:
        self.options, self.name, self.constraints = options, name, constraints
        self._memory, self._scoring = memory, scoring
        self._search: _Search | None = None
        self.tracker = BoundTracker()
        self._previous_statistics = Statistics()

    @property
    def enumerator(self) -> FamilyEnumerator | None:
        """None if the input was already scored."""
        return self._scoring.enumerator if self._scoring else None

    @property
    def scoring_progress(self) -> float:
        """The completed fraction of scoring."""
        return self._scoring.enumerator.progress if self._scoring else 1.0

    @property
    def has_solver(self) -> bool:
        return self._search is not None

    @property
    def solver(self) -> Solver:
        return self._get_search().incremental.solver

    @property
    def problem(self) -> Problem:
        return self._get_search().problem

    @property
    def scored_input(self) -> ScoredInput:
        return self._get_search().scored_input

    @property
    def incumbent(self) -> Solution | None:
        return self.tracker.incumbent

    @property
    def score(self) -> float:
        return self.tracker.score

    @property
    def bound(self) -> float:
        return self.tracker.get_bound(Scope.REQUESTED_PROBLEM)

    @property
    def search_space_bound(self) -> float:
        return self.tracker.get_bound(Scope.SEARCH_SPACE)

    @property
    def covers_requested_problem(self) -> bool:
        return self.has_solver and self.scored_input.covers_problem(
            self.options.requested_max_parents
        )

    @property
    def is_search_complete(self) -> bool:
        """Whether `incumbent` is optimal in the search space, or no DAG there is feasible."""
        return self.search_space_bound <= self.score

    @property
    def is_proved(self) -> bool:
        """Whether `incumbent` is optimal for the requested problem, or no DAG is feasible."""
        return self.bound <= self.score

    @property
    def is_out_of_memory(self) -> bool:
        """Whether the memory limit stopped scoring or search."""
        enumerator = self.enumerator
        return self.solver.is_out_of_memory or bool(enumerator and enumerator.is_out_of_memory)

    @property
    def search_space(self) -> SearchSpace:
        scores = self.scored_input.scores
        return SearchSpace(
            score=scores.score,
            graph_class=self.options.graph_class.name,
            max_parents=scores.coverage.max_parents,
            larger_sets=scores.coverage.larger_set_count,
            parent_sets=scores.families.family_count,
            restricted_by=self.constraints.option_descriptions if self.constraints else (),
            bound=self.search_space_bound,
            gap=self.search_space_bound - self.score,
        )

    @property
    def notes(self) -> tuple[str, ...]:
        if self._search:
            return self.scored_input.scores.notes
        return self._scoring.notes if self._scoring else ()

    @property
    def statistics(self) -> Statistics:
        """The sum over the enumerator and every solver started so far."""
        works = (self.enumerator, self._search.incremental if self._search else None)
        return sum((work.statistics for work in works if work), self._previous_statistics)

    def add_statistics(self, statistics: Statistics) -> None:
        self._previous_statistics = self._previous_statistics + statistics

    def collect_scores(self) -> ScoredInput:
        """Return what `enumerator` has scored so far, for `start_solver`."""
        assert self._scoring
        self.update_incumbent()
        bound = self.tracker.global_bound.value
        return dataclasses.replace(
            self._scoring.collect_scores(),
            previous_incumbent=self.incumbent,
            upper_bound=bound if math.isfinite(bound) else None,
        )

    def update_incumbent(self) -> None:
        """Adopt the best DAG that `enumerator` has found."""
        assert self._scoring
        self.tracker.submit_solution(self._scoring.find_incumbent())

    def update_global_bound(self) -> None:
        """Adopt the bound that follows from what `enumerator` has scored."""
        assert self._scoring
        # A certificate has no proof for the part of a level that is scored so far.
        bound = self._scoring.enumerator.bound.compute_global_bound(
            uses_partial_level=not self.options.certificate
        )
        self.tracker.submit_global_bound(bound)

    def is_widened_by(self, scored_input: ScoredInput) -> bool:
        return not self._search or scored_input.has_more_coverage_than(
            self._search.enumerated_coverage
        )

    def start_solver(self, scored_input: ScoredInput, memory: int | None = None) -> None:
        """Replace `solver` by one for `scored_input`, and keep the incumbent.

        `memory` overrides the learner's limit per worker, in bytes.
        """
        options, scores = self.options, scored_input.scores
        problem = Problem(
            families=scores.families,
            constraint=self.constraints.constraint if self.constraints else None,
            seed=options.seed,
            memory=self._memory if memory is None else memory,
            keep_proof=options.certificate,
            parameters=options.parameters,
            correlation=scored_input.correlation,
        )
        incremental = IncrementalSearch(problem, None, partial(self._create_solver, scores))
        if self._search:
            self.add_statistics(self._search.incremental.statistics)
        self.tracker.submit_solution(scored_input.previous_incumbent)
        self._set_search(_Search(scored_input, problem, incremental, scores.coverage))

    def add_families(self, families: Families) -> None:
        """Widen the search space, which restarts `solver` if any of `families` is new."""
        scored_input, problem, incremental, enumerated_coverage = self._get_search()
        incremental.add_families(families)
        union, coverage = incremental.store.view.families, scored_input.scores.coverage
        larger_count = int((np.diff(union.starts) > (coverage.max_parents or 0)).sum())
        coverage = dataclasses.replace(coverage, larger_set_count=larger_count)
        scores = dataclasses.replace(scored_input.scores, families=union, coverage=coverage)
        scored_input = dataclasses.replace(
            scored_input, scores=scores, previous_incumbent=self.incumbent, upper_bound=None
        )
        problem = dataclasses.replace(problem, families=union)
        self._set_search(_Search(scored_input, problem, incremental, enumerated_coverage))

    def submit_solution(self, solution: Solution) -> None:
        """Adopt a better feasible DAG, which may use families that `solver` lacks."""
        self.tracker.submit_solution(solution)

    def is_within_gap(self, gap: float, scope: Scope = Scope.SEARCH_SPACE) -> bool:
        """A `gap` of 0 requests a proof, so it is never reached in this sense."""
        if gap <= 0 or self.score == -math.inf:
            return False
        return self.tracker.get_bound(scope) - self.score <= gap

    def is_satisfied_by(self, parents: ParentSets) -> bool:
        return self.constraints is None or self.constraints.is_satisfied_by(parents)

    def validate_feasibility(self) -> None:
        """Raise `InputError` if the search has proved that no DAG satisfies the constraints."""
        is_infeasible = self.incumbent is None and self.is_search_complete
        if self.constraints and is_infeasible and not self.scored_input.is_truncated:
            self.constraints.raise_infeasibility_error(self.scored_input.scores)

    def build_graphs(self, solution: Solution) -> tuple[Dag, EssentialGraph]:
        """Return the DAG and its CPDAG, oriented by the interventions and the knowledge."""
        dag = Dag(self.scored_input.scores.variables, solution.parents)
        graph = essential_graph(dag, self.scored_input.targets)
        return dag, self.constraints.orient_known_edges(graph, dag) if self.constraints else graph

    def export_certificate(self) -> dict[str, np.ndarray]:
        proof = {**self.solver.export_proof(), **self.tracker.global_bound.proof}
        return encode_families(self.problem.families) | proof

    def _get_search(self) -> _Search:
        assert self._search, "start_solver has not been called"
        return self._search

    def _set_search(self, search: _Search) -> None:
        self._search, known_bound = search, search.scored_input.upper_bound
        scope = Scope.REQUESTED_PROBLEM if self.covers_requested_problem else Scope.SEARCH_SPACE
        self.tracker.replace_solver(
            self.solver, scope, math.inf if known_bound is None else known_bound
        )
        if (solution := self.tracker.external_incumbent) is not None:
            self.solver.submit_solution(solution)

    def _create_solver(
        self, scores: LocalScores, problem: Problem, warm_start: WarmStart | None
    ) -> Solver:
        constraints = self.constraints
        if warm_start is None and constraints and problem.constraint is not None:
            warm_start = WarmStart(constraints.find_initial_solution(problem.families))
        constraint_set = constraints.constraint_set if constraints else None
        try:
            return create_solver(problem, warm_start, constraint_set)
        except NoAcyclicSelectionError as error:
            if constraints:
                constraints.raise_infeasibility_error(scores)
            names = format_names(scores.variables[variable] for variable in error.variables)
            raise InputError(
                f"{self.name}: these scores admit no DAG, as every parent set of {names} leads "
                "into a cycle. List more parent sets, such as the empty one."
            ) from None


def create_learner(
    data: Dataset | LocalScores | ScoredInput, options: LearnOptions, memory: int, name: str
) -> Learner:
    """A learner of a `Dataset` starts with an enumerator, and any other with a solver.

    `memory` is the limit per worker in bytes. `name` identifies the input in error messages.
    """
    if isinstance(data, Dataset):
        # A run on local scores does not import the scoring kernels.
        from distbn.learning.dataset_scoring import DatasetScoring

        scoring = DatasetScoring(data, options, memory)
        return Learner(options, memory, name, scoring.constraints, scoring)
    scored_input = data if isinstance(data, ScoredInput) else ScoredInput(data)
    variables = scored_input.scores.variables
    constraints = compile_constraints(options, variables, scored_input.column_types)
    if constraints and isinstance(data, LocalScores):
        scored_input = ScoredInput(constraints.presolve_local_scores(data))
    learner = Learner(options, memory, name, constraints)
    learner.start_solver(scored_input)
    return learner
