"""An analysis claims the requested problem only if it covered every parent set of that problem."""

import math

import numpy as np
import pytest

import distbn
from distbn.analysis.margins import compute_margins
from distbn.cli.views.summary import format_summary
from distbn.learning.learner import create_learner
from distbn.model.scored_input import ScoredInput
from distbn.model.solution import Solution
from distbn.model.table_shape import TableShape
from distbn.options.limits import Limits
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from distbn.pipeline.analysis_context import PoolAnalysisContext
from distbn.pipeline.context import open_run_context
from distbn.pipeline.scoring_run import execute_scoring
from distbn.runtime.pool import open_pool
from tests.support.reference import list_subsets, solve_by_subset_dp
from tests.support.runs import create_new_run, execute_on_one_worker

NAMES = "abcde"
TABLE = dict(zip(NAMES, np.random.default_rng(0).integers(2, size=(5, 40)), strict=True))
RUNTIME = distbn.RuntimeOptions(1, "local")
USER_GRAPH = "[a][b|a]"
ANALYSES = distbn.Asked(top=3, margins=True, absent=2, audit=USER_GRAPH, resamples=2)
# `auto` then covers single parents only.
LOW_BUDGET = DEFAULT_PARAMETERS.override_values(
    enumeration={"limits": DEFAULT_PARAMETERS.enumeration.limits._replace(max_auto_seconds=0.0)}
)


def compute_local_score(child, parents):
    """No bound is known for a function, and no subset hints at the best parent set of `e`."""
    rewards = {("b", ("a",)): 3.0, ("e", ("a", "b", "c", "d")): 50.0}
    return rewards.get((child, parents), -float(len(parents)))


def compute_optimum(max_parents=None):
    return solve_by_subset_dp(
        [
            {
                parents: compute_local_score(child, tuple(NAMES[parent] for parent in parents))
                for parents in list_subsets(set(range(len(NAMES))) - {index}, max_parents)
            }
            for index, child in enumerate(NAMES)
        ]
    )


def create_run(max_parents, **options):
    return create_new_run(
        TABLE, score=compute_local_score, max_parents=max_parents, parameters=LOW_BUDGET, **options
    )


def run_analyses(max_parents):
    knowledge = {"forbidden": [("e", "a")]}
    return execute_on_one_worker(create_run(max_parents, asked=ANALYSES, knowledge=knowledge))


def list_scopes(result):
    answers = result.answers
    audit, bootstrap = answers.audit.to_json(), answers.bootstrap.to_json()
    parts = [*result.to_json()["alternatives"], answers.margins.to_json(), audit, bootstrap]
    return {part["scope"] for part in (*parts, audit["knowledge"], *bootstrap["resamples"])}


def test_analyses_claim_only_search_space_when_auto_limit_binds():
    result = run_analyses("auto")
    assert (result.status, result.bound, result.gap) == ("search_space_optimal", None, None)
    assert list_scopes(result) == {"search_space"}
    audit = result.answers.audit
    assert audit.gap == (result.score - audit.user_graph.score, math.inf)
    assert audit.search_space_gap.value == audit.gap.low
    lines = [*format_summary(result)]
    assert lines[0] == (
        "Best of all networks with up to 1 parent under --knowledge; "
        "larger parent sets are not ruled out."
    )
    assert sum("only for the search space" in line for line in lines) == 4
    assert {"Your graph against the best network found", "  bound   unknown"} <= set(lines)


def test_audit_does_not_call_graph_optimal_when_it_is_only_best_in_search_space():
    best_dag = execute_on_one_worker(create_run("auto")).dag
    result = execute_on_one_worker(create_run("auto", asked=distbn.Asked(audit=best_dag)))
    stored = result.answers.audit.to_json()
    assert (stored["gap"], stored["gap_interval"]) == (None, [0, None])
    assert stored["search_space_gap"] == 0


@pytest.mark.slow
@pytest.mark.parametrize(("max_parents", "limit"), [(2, 2), ("none", None), (None, None)])
def test_analyses_claim_requested_problem_when_it_is_covered(max_parents, limit):
    result, optimum = run_analyses(max_parents), compute_optimum(limit)
    assert (result.status, result.score) == ("optimal", optimum)
    assert list_scopes(result) == {"requested_problem"}
    audit = result.answers.audit
    assert audit.gap.value == audit.search_space_gap.value == optimum - audit.user_graph.score
    assert [entry.score for entry in result.answers.bootstrap.solved.values()] == [optimum] * 2
    limit_text = f" with up to {limit} parents" if limit else ""
    expected = f"Proved optimal among all networks{limit_text} under --knowledge."
    assert next(format_summary(result)) == expected


def test_margins_extend_search_space_when_incumbent_is_outside_it():
    """The incumbent has the rewarded parent set of `e`, and the search space that of `b`."""
    source = create_run("auto").input_source
    single_parents = distbn.score(TABLE, score=compute_local_score, max_parents=1)
    scored_input = ScoredInput(single_parents, table_shape=TableShape(40, dict.fromkeys(NAMES, 2)))
    with open_run_context(Limits(), RUNTIME) as run_context, open_pool(RUNTIME) as pool:
        context = PoolAnalysisContext(run_context, pool, lambda activity: None)
        learner = create_learner(scored_input, source.options, context.memory, "table")
        pool.run_work(learner.solver)
        learner.submit_solution(Solution(((), (), (), (), (0, 1, 2, 3)), 50.0))
        margins = compute_margins(learner, source.data, context, 0, None, lambda margins: None)
    assert (margins.status, margins.scope) == ("complete", "search_space")
    assert margins.score == learner.score == compute_optimum()
    assert [edge.adjacency.value for edge in margins.edges] == [3, 50, 50, 50, 50]


def test_score_covers_all_sizes_when_max_parents_is_none():
    with open_run_context(Limits(), RUNTIME) as context:
        scores = execute_scoring(create_run("none").input_source, context, None)
    assert scores.coverage.max_parents is None
    assert distbn.learn(scores, runtime=RUNTIME).score == compute_optimum()


def test_score_rejects_max_parents_none_when_no_bound_prunes_wide_table():
    table = np.random.default_rng(0).integers(2, size=(100, 80))
    with pytest.raises(distbn.InputError, match="too many parent sets"):
        distbn.score(table, score=lambda child, parents: 0.0, max_parents=None)
