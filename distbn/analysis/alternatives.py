"""Finds the best equivalence classes of a run."""

from functools import partial

from distbn.analysis.analysis_problem import create_analysis_problem
from distbn.analysis.context import AnalysisContext
from distbn.analysis.solves.class_ranking import ClassRanking
from distbn.analysis.solves.shared_relaxation import exceeds_score
from distbn.learning.learner import Learner
from distbn.model.dataset import Dataset
from distbn.model.local_scores import LocalScores
from distbn.model.solution import Solution
from distbn.results.alternatives import Alternative, Alternatives
from distbn.results.scope import determine_scope


def find_alternatives(
    learner: Learner, data: Dataset | LocalScores, context: AnalysisContext, count: int
) -> Alternatives:
    """The first class is the incumbent's. A better DAG, if found, is submitted to `learner`."""
    assert learner.incumbent is not None
    if (problem := create_analysis_problem(learner, data, context)) is None:
        only_class = Alternative(
            learner.score, learner.search_space_bound, *learner.build_graphs(learner.incumbent)
        )
        scope = determine_scope(learner.covers_requested_problem)
        return Alternatives(context.determine_status(is_complete=False), scope, (only_class,))
    create_ranking = partial(
        ClassRanking, variables=data.variables, targets=learner.scored_input.targets
    )
    ranking = problem.run_ranking(count, "best classes", create_ranking)
    solutions = {
        cpdag: Solution(ranking.shared.families.get_parent_sets(entry.selection), entry.score)
        for cpdag, entry in ranking.entries.items()
    }
    first_cpdag, best_solution = next(iter(solutions.items()))
    if exceeds_score(best_solution.score, learner.score):
        learner.submit_solution(best_solution)
    else:
        first_cpdag = ranking.build_cpdag(ranking.incumbent)
    solutions.pop(first_cpdag, None)
    # The scores of tied classes can differ by rounding error, which must not exceed the optimum.
    others = [Solution(parents, min(score, learner.score)) for parents, score in solutions.values()]
    bound = min(ranking.open_bound, problem.upper_bound)
    classes = tuple(
        Alternative(
            solution.score,
            bound if exceeds_score(bound, solution.score) else solution.score,
            *learner.build_graphs(solution),
        )
        for solution in [learner.incumbent, *others][:count]
    )
    status = context.determine_status(ranking.is_complete)
    return Alternatives(status, problem.scope, classes, problem.notes)
