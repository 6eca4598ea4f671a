"""Compares the user's graph with a run's incumbent."""

import math
from collections.abc import Iterator

from distbn.analysis.analysis_problem import create_analysis_problem
from distbn.analysis.constraint_costs import compute_constraint_costs
from distbn.analysis.context import AnalysisContext
from distbn.analysis.evaluation import GraphEvaluator
from distbn.analysis.solves.shared_relaxation import exceeds_score
from distbn.errors import InputError
from distbn.graphs.dag import Dag, Edge
from distbn.graphs.extension import extend_to_dag
from distbn.graphs.mixed import MixedGraph
from distbn.graphs.orientation import Orientation
from distbn.learning.learner import Learner
from distbn.model.dataset import Dataset
from distbn.model.local_scores import LocalScores
from distbn.options.knowledge import Knowledge
from distbn.results.audit import ArcEdit, Audit, EditAction
from distbn.results.evaluation import Evaluation
from distbn.results.interval import Interval
from distbn.results.scope import determine_scope


def audit_graph(
    learner: Learner,
    data: Dataset | LocalScores,
    context: AnalysisContext,
    evaluator: GraphEvaluator,
    user_graph: Evaluation,
) -> Audit:
    has_knowledge = learner.options.knowledge != Knowledge()
    problem = create_analysis_problem(learner, data, context) if has_knowledge else None
    costs = compute_constraint_costs(problem, user_graph.violations) if problem else None
    best = _evaluate_closest_equivalent(learner, evaluator, user_graph.dag)
    gap = _compute_gap(learner.score, learner.bound, user_graph.score)
    search_space_gap = _compute_gap(learner.score, learner.search_space_bound, user_graph.score)
    notes = costs.notes if costs else ()
    if exceeds_score(user_graph.score, learner.search_space_bound):
        notes += (
            "Your graph scores above the search-space bound, so it is outside the search space: it "
            "exceeds the covered parent set size, or violates the graph class or the knowledge.",
        )
    is_global = learner.is_proved or learner.covers_requested_problem
    is_search_done = learner.is_search_complete or learner.is_within_gap(context.gap)
    is_complete = learner.is_proved or (is_search_done and not learner.scored_input.is_truncated)
    edits = sorted(
        _list_edits(user_graph, best.dag, evaluator),
        key=lambda edit: math.inf if edit.gain is None else -edit.gain,
    )
    # A cost is the difference of two optima, each of which is known to within the gap.
    is_complete &= costs is None or costs.is_within(2 * context.gap)
    status = context.determine_status(is_complete)
    scope = determine_scope(is_global)
    return Audit(status, scope, user_graph, best, gap, search_space_gap, tuple(edits), costs, notes)


def _compute_gap(best_score: float, bound: float, user_score: float) -> Interval:
    """Bound the optimum minus `user_score`. A tie with a proved optimum is exactly 0."""
    is_tied = not (exceeds_score(best_score, user_score) or exceeds_score(user_score, best_score))
    if is_tied and bound <= best_score:
        return Interval(0.0, 0.0)
    return Interval(best_score - user_score, bound - user_score)


def _evaluate_closest_equivalent(
    learner: Learner, evaluator: GraphEvaluator, user_dag: Dag
) -> Evaluation:
    """Orient the incumbent's undirected edges as in `user_dag`, so that they cause no shortfall.

    Fall back to the incumbent if that DAG is infeasible or has a different score.
    """
    assert learner.incumbent is not None
    dag, cpdag = learner.build_graphs(learner.incumbent)
    incumbent = evaluator.evaluate_dag(dag)
    orientation = Orientation.from_graph(cpdag)
    for arc in (*cpdag.oriented_by_knowledge, *user_dag.arcs):
        tail, head = (orientation.indices[name] for name in arc)
        if head in orientation.undirected[tail]:
            orientation.orient_edge(tail, head)
            orientation.apply_meek_rules()
    pdag = MixedGraph(
        cpdag.variables, orientation.list_directed_edges(), orientation.list_undirected_edges()
    )
    try:
        closest = evaluator.evaluate_dag(extend_to_dag(pdag))
    except InputError:
        return incumbent
    lower_score, higher_score = sorted((incumbent.score, closest.score))
    is_tied = not exceeds_score(higher_score, lower_score)
    return closest if is_tied and learner.is_satisfied_by(closest.dag.parents) else incumbent


def _list_edits(
    user_graph: Evaluation, best_dag: Dag, evaluator: GraphEvaluator
) -> Iterator[ArcEdit]:
    user_arcs, best_arcs = set(user_graph.dag.arcs), set(best_dag.arcs)

    def evaluate_edit(action: EditAction, arc: Edge, edited_arcs: set[Edge]) -> ArcEdit:
        try:
            edited_dag = Dag.from_arcs(edited_arcs, best_dag.variables)
            families = [(v, edited_dag.parents[v]) for v in map(best_dag.variables.index, arc)]
            new_score = math.fsum(evaluator.score_families(families))
        except InputError:
            return ArcEdit(action, arc, None)
        old_score = math.fsum(user_graph.local_scores[name] for name in arc)
        return ArcEdit(action, arc, new_score - old_score)

    for arc in sorted(user_arcs - best_arcs):
        if arc[::-1] in best_arcs:
            yield evaluate_edit("reverse", arc, user_arcs - {arc} | {arc[::-1]})
        else:
            yield evaluate_edit("remove", arc, user_arcs - {arc})
    for arc in sorted(best_arcs - user_arcs):
        if arc[::-1] not in user_arcs:
            yield evaluate_edit("add", arc, user_arcs | {arc})
