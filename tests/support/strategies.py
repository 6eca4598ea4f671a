"""Solvers that close the nodes of small problems in one given way, in many short tasks."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

from distbn.exact.order_graph.node_solver import OrderGraphNodeSolver
from distbn.search.branch_and_cut import BranchAndCutSolver
from distbn.separators.local_cut_separator import LocalCutSeparator
from distbn.solvers.defaults import DEFAULT_PLUGINS
from tests.support.reference import is_acyclic

STRATEGIES = ["default", "cuts", "branching", "order graph"]

_OVERRIDES = {
    "branching": {
        "cut_loop": {
            "max_root_support_size": 4,
            "growth_round_count": 1,
            "root_effort_fraction": 0.0,
            "min_root_gain": 2.0,
            "tree_round_count": 1,
            "min_tree_gain": 2.0,
        }
    },
    "order graph": {
        "order_graph_node": {
            "min_group_size": 4,
            "max_group_size": 4,
            "states_before_forecast": 0,
        }
    },
}


class DelayedOrderGraphSolver(OrderGraphNodeSolver):
    """Waits for some cuts, so that its pattern databases use multipliers."""

    call_count = 0

    def solve_node(self, node, effort_limit):
        self.call_count += 1
        if self.call_count > 3:
            yield from super().solve_node(node, 1e12)


def create_plugin_set(strategy, heuristics=False):
    if strategy == "default":
        return DEFAULT_PLUGINS
    node_solvers = (DelayedOrderGraphSolver,) if strategy == "order graph" else ()
    plugins = DEFAULT_PLUGINS._replace(node_solvers=node_solvers)
    if strategy == "branching":
        separators = tuple(each for each in plugins.separators if each is not LocalCutSeparator)
        plugins = plugins._replace(separators=separators)
    if heuristics:
        return plugins
    # With heuristics the optimum is known at once, and a false bound would go undetected.
    return plugins._replace(rounding_heuristics=(), improvement_heuristics=())


def create_forced_solver(problem, strategy, heuristics=False, **overrides):
    parameters = (
        problem.parameters.override_values(scheduling={"max_task_effort": 2_000_000})
        .override_values(**_OVERRIDES.get(strategy, {}))
        .override_values(**overrides)
    )
    problem = replace(problem, parameters=parameters)
    return BranchAndCutSolver(problem, create_plugin_set(strategy, heuristics))


def assert_optimal(solver, bounds, optimum):
    assert solver.score == pytest.approx(optimum, abs=1e-6)
    assert is_acyclic(solver.incumbent.parents)
    assert min(bounds) >= optimum - 1e-6
    assert np.diff(bounds, prepend=math.inf).max() < 1e-6
    assert solver.bound == solver.score


def list_step_kinds(solver):
    nodes = json.loads(solver.export_proof()["nodes"].tobytes())
    return {step["kind"] for node in nodes for step in node["steps"]}
