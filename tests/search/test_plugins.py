from dataclasses import replace
from itertools import combinations

import pytest

from distbn.model.problem import Problem
from distbn.relaxation.cuts.cluster import ClusterCut
from distbn.search.branch_and_cut import BranchAndCutSolver
from distbn.search.plugins import Fixing, PluginSet
from distbn.search.proof_steps import LeafStep
from distbn.solvers.defaults import DEFAULT_PLUGINS
from tests.support.reference import (
    create_families,
    create_random_scores,
    run_search,
    solve_by_subset_dp,
)
from tests.support.strategies import assert_optimal

SCORES = create_random_scores(0, 4, set_count=4)
SINGLE_PLUGINS = [
    pytest.param(role, plugin, id=f"{role}-{plugin.__name__}")
    for role, plugins in DEFAULT_PLUGINS._asdict().items()
    for plugin in plugins
]


class PairSeparator:
    """A complete separator, as docs/architecture.md shows it."""

    def separate_cuts(self, node, cut_round):
        return [ClusterCut(pair) for pair in combinations(range(node.families.variable_count), 2)]


class InvalidSeparator:
    def separate_cuts(self, node, cut_round):
        return [ClusterCut((0, 1), k=3)]


class InvalidPropagator:
    def propagate_node(self, node):
        return Fixing(node.families.offsets[1:] - 1, LeafStep())


def solve_with_known_optimum(plugins):
    problem = Problem(create_families(SCORES))
    known_optimum = problem.find_feasible_selection(run_search(problem)[0].incumbent.parents)
    # Without separators, postponing a branch only repeats the same round.
    parameters = problem.parameters.override_values(node={"max_branch_postponements": 0})
    problem = replace(problem, known_optimum=known_optimum, parameters=parameters)
    return run_search(problem, BranchAndCutSolver(problem, plugins))


@pytest.mark.slow
@pytest.mark.parametrize(("role", "plugin"), SINGLE_PLUGINS)
def test_each_default_plugin_keeps_optimum_when_alone(role, plugin):
    solver, bounds = solve_with_known_optimum(PluginSet(**{role: (plugin,)}))
    assert_optimal(solver, bounds, solve_by_subset_dp(SCORES))
    assert list(solver.statistics.plugins) == [plugin.__name__]


@pytest.mark.slow
def test_new_separator_is_counted_and_reduces_nodes():
    plain, _ = solve_with_known_optimum(PluginSet())
    solver, bounds = solve_with_known_optimum(PluginSet(separators=(PairSeparator,)))
    assert_optimal(solver, bounds, solve_by_subset_dp(SCORES))
    counters = solver.statistics.plugins["PairSeparator"]
    assert (counters.kind, counters.found_count) == ("separator", 6 * counters.call_count)
    assert solver.statistics.node_count < plain.statistics.node_count


@pytest.mark.parametrize(
    ("plugins", "message"),
    [
        (PluginSet(separators=(InvalidSeparator,)), "cuts off the known optimum"),
        (PluginSet(propagators=(InvalidPropagator,)), "removes a family of the known optimum"),
    ],
)
def test_debug_solution_detects_invalid_plugin(plugins, message):
    with pytest.raises(AssertionError, match=message):
        solve_with_known_optimum(plugins)
