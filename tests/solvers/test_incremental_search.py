import pytest

from distbn.model.problem import Problem
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from distbn.options.runtime_options import RuntimeOptions
from distbn.runtime.pool import Pool, open_pool
from distbn.search.branch_and_cut import BranchAndCutSolver
from distbn.solvers.incremental_search import IncrementalSearch
from tests.support.reference import (
    create_families,
    create_random_scores,
    run_search,
    solve_by_subset_dp,
)
from tests.support.strategies import create_plugin_set
from tests.support.virtual_executors import FaultyExecutor


def limit_parents(scores, max_parents):
    return [{p: score for p, score in local.items() if len(p) <= max_parents} for local in scores]


def create_search(scores):
    parameters = DEFAULT_PARAMETERS.override_values(scheduling={"max_task_effort": 1_000_000})
    plugins = create_plugin_set("cuts", heuristics=True)
    return IncrementalSearch(
        Problem(create_families(scores), parameters=parameters),
        solver_factory=lambda problem, start: BranchAndCutSolver(problem, plugins, start),
    )


def run_with_added_families(pool, seed):
    scores = create_random_scores(seed, 9, set_count=40, max_parents=4)
    search = create_search(limit_parents(scores, 2))
    optima = {limit: solve_by_subset_dp(limit_parents(scores, limit)) for limit in (2, 3, 4)}
    limits, primal_bounds = [2], []

    def check_and_add_families():
        assert search.solver.bound >= optima[limits[-1]] - 1e-6
        primal_bounds.append(search.solver.score)
        if (len(primal_bounds) % 3 == 0 or search.is_finished) and limits[-1] < 4:
            limits.append(limits[-1] + 1)
            search.add_families(create_families(limit_parents(scores, limits[-1])))

    pool.run_work(search, on_result=check_and_add_families)
    assert search.store.view.version == 2
    assert search.solver.bound == search.solver.score == pytest.approx(optima[4])
    assert primal_bounds == sorted(primal_bounds)
    assert optima[2] < optima[4]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_families_added_during_search_reach_faulty_workers(seed):
    run_with_added_families(Pool(FaultyExecutor(seed)), seed)


@pytest.mark.parametrize("runtime", ["local", pytest.param("ray", marks=pytest.mark.ray)])
def test_families_added_during_search_reach_real_workers(runtime):
    with open_pool(RuntimeOptions(2, runtime)) as pool:
        run_with_added_families(pool, seed=4)


def test_restart_keeps_incumbent_and_cuts():
    scores = create_random_scores(0, 9, set_count=40)
    search = create_search(limit_parents(scores, 2))
    run_search(search.shared, search.solver)
    expected = search.solver.export_warm_start()
    search.add_families(create_families(scores))
    assert expected.cuts
    assert search.solver.export_warm_start() == expected
    assert not search.is_finished
