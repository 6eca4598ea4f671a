"""Computes the score lost by removing, reversing or adding each edge of the incumbent."""

import math
from collections.abc import Callable

import numpy as np

from distbn.analysis.analysis_problem import AnalysisProblem, create_analysis_problem
from distbn.analysis.context import AnalysisContext
from distbn.analysis.solves.absent_edge_ranking import AbsentEdgeRanking
from distbn.analysis.solves.edge_changes import EdgeChange, EdgeChangeBatch
from distbn.graphs.dag import Edge
from distbn.graphs.mixed import EdgeType
from distbn.graphs.variable_index import VariableIndex
from distbn.learning.learner import Learner
from distbn.model.dataset import Dataset
from distbn.model.local_scores import LocalScores
from distbn.results.interval import Interval
from distbn.results.margins import AbsentEdge, EdgeMargin, Margins


def compute_margins(
    learner: Learner,
    data: Dataset | LocalScores,
    context: AnalysisContext,
    absent_count: int,
    previous: Margins | None,
    save_margins: Callable[[Margins], None],
) -> Margins | None:
    """Return None if `create_analysis_problem` does.

    The intervals of `previous` are reused if they refer to the same DAG and search space.
    `save_margins` receives intermediate results and the final one.
    """
    if (problem := create_analysis_problem(learner, data, context)) is None:
        return None
    analysis = _MarginAnalysis(problem, absent_count, save_margins)
    if previous is not None:
        analysis.import_margins(previous)
    analysis.solve_margins()
    margins = analysis.build_margins(is_final=True)
    save_margins(margins)
    return margins


class _MarginAnalysis:
    """Solves adjacencies, reversals and then absent edges. Its intervals are always valid."""

    def __init__(
        self, problem: AnalysisProblem, absent_count: int, save_margins: Callable[[Margins], None]
    ) -> None:
        self._problem, self._absent_count, self._save_margins = problem, absent_count, save_margins
        learner = problem.learner
        assert learner.incumbent is not None
        self._dag, self._cpdag = learner.build_graphs(learner.incumbent)
        self._parent_set_count = learner.search_space.parent_sets
        self._indices = VariableIndex(self._dag.variables)
        trivial_loss = problem.compute_loss(-math.inf, problem.upper_bound)
        self._losses = {
            self._create_change((tail, head), is_reversal): trivial_loss
            for tail, head, edge_type in self._cpdag.edges()
            for is_reversal in (False, True)
            if edge_type is EdgeType.DIRECTED or not is_reversal
        }
        self._absent_edges: tuple[AbsentEdge, ...] = ()
        self._min_other_loss = trivial_loss.low
        self._is_ranking_complete = not absent_count

    def import_margins(self, previous: Margins) -> None:
        is_same_space = previous.parent_sets in (None, self._parent_set_count)
        if not is_same_space or (previous.score, previous.dag) != (self._problem.score, self._dag):
            return
        self._problem.scorer.limit_coverage(previous.max_parents)
        previous_edges = {edge.between: edge for edge in previous.edges}
        names = self._dag.variables
        for change in self._losses:
            edge = previous_edges.get((names[change.tail], names[change.head]))
            if edge and (loss := edge.reversal if change.is_reversal else edge.adjacency):
                self._losses[change] = loss

    def solve_margins(self) -> None:
        problem = self._problem
        if not problem.restore_pruned_families():
            return
        self._solve_changes("adjacencies", is_reversal=False)
        is_reversed_arc = np.zeros((len(self._indices),) * 2, np.bool_)
        for tail, head in self._dag.arcs:
            is_reversed_arc[self._indices[tail], self._indices[head]] = True
        if problem.increase_slack(problem.parameters.initial_slack, protected=is_reversed_arc):
            self._solve_changes("reversals", is_reversal=True)
            if self._absent_count and not problem.context.should_stop:
                self._rank_absent_edges()

    def build_margins(self, is_final: bool) -> Margins:
        problem, losses = self._problem, self._losses
        edges = [
            EdgeMargin(
                (tail, head),
                edge_type,
                losses[self._create_change((tail, head), is_reversal=False)],
                losses.get(self._create_change((tail, head), is_reversal=True)),
            )
            for tail, head, edge_type in self._cpdag.edges()
        ]
        edges.sort(key=lambda edge: (edge.adjacency.high, edge.adjacency.low))
        is_complete = self._is_ranking_complete and all(loss.is_exact for loss in losses.values())
        return Margins(
            status=problem.context.determine_status(is_complete, is_final),
            scope=problem.scope,
            score=problem.score,
            dag=self._dag,
            edges=tuple(edges),
            absent=self._absent_edges,
            others_at_least=self._min_other_loss,
            max_parents=problem.scorer.max_parents,
            parent_sets=self._parent_set_count,
            notes=problem.notes,
        )

    def _create_change(self, edge: Edge, is_reversal: bool) -> EdgeChange:
        return EdgeChange(self._indices[edge[0]], self._indices[edge[1]], is_reversal)

    def _solve_changes(self, label: str, is_reversal: bool) -> None:
        problem, losses = self._problem, self._losses
        changes = [
            change
            for change, loss in losses.items()
            if change.is_reversal == is_reversal and not loss.is_exact
        ]
        if not changes or problem.context.should_stop:
            return
        batch = EdgeChangeBatch(problem.build_batch_input(), changes)

        def save_progress() -> None:
            for change, solve in batch.solves_by_change.items():
                loss = problem.compute_loss(solve.score, solve.bound)
                losses[change] = _tighten_interval(losses[change], loss)
            self._save_margins(self.build_margins(is_final=False))

        problem.run_batch(batch, label, save_progress)
        save_progress()

    def _rank_absent_edges(self) -> None:
        problem, names = self._problem, self._dag.variables
        ranking = problem.run_ranking(self._absent_count, "absent edges", AbsentEdgeRanking)
        bound = ranking.open_bound
        self._absent_edges = tuple(
            AbsentEdge((names[first], names[second]), problem.compute_loss(entry.score, bound))
            for (first, second), entry in ranking.entries.items()
        )
        self._min_other_loss = problem.compute_loss(-math.inf, bound).low
        self._is_ranking_complete = ranking.is_complete


def _tighten_interval(previous: Interval, current: Interval) -> Interval:
    """Return the intersection, or `current` if it is exact or the intersection is empty."""
    intersection = Interval(max(current.low, previous.low), min(current.high, previous.high))
    return current if current.is_exact or intersection.low > intersection.high else intersection
