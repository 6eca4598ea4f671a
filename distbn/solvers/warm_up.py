"""Runs every default plug-in on a small problem, so that all of their kernels are compiled."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from distbn.exact.order_graph.pattern_database import build_pattern_database
from distbn.model.families import build_families_from_mappings
from distbn.model.problem import Problem
from distbn.model.work import Workspace
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from distbn.relaxation.cuts.local import LocalCut
from distbn.relaxation.dual import compute_trivial_dual
from distbn.search.branch_and_cut import BranchAndCutSolver
from distbn.search.components import find_strong_components, select_undominated_families
from distbn.solvers.defaults import DEFAULT_PLUGINS

_VARIABLE_COUNT = 7
# One long heuristic task comes first, and no node solver closes the root before its cut loop.
_PARAMETERS = DEFAULT_PARAMETERS.override_values(
    scheduling={"base_heuristic_effort": 30_000_000}, cut_loop={"min_support_size": 5}
)
_PLUGINS = DEFAULT_PLUGINS._replace(node_solvers=(), propagators=())
_TASK_COUNT = 3


def warm_up_search() -> None:
    generator, variables = np.random.default_rng(0), set(range(_VARIABLE_COUNT))
    families = build_families_from_mappings(
        [
            {(): 0.0} | {pair: 1 + generator.random() for pair in combinations(variables - {v}, 2)}
            for v in range(_VARIABLE_COUNT)
        ]
    )
    problem = Problem(families, parameters=_PARAMETERS)
    solver, workspace = BranchAndCutSolver(problem, _PLUGINS), Workspace(problem)
    for _ in range(_TASK_COUNT):
        if (task := solver.lease_task(0)) is not None:
            solver.accept_result(task, task.run(workspace))
    # These kernels run only after a split, and in a pattern database under local cuts.
    select_undominated_families(families, find_strong_components(families)[0])
    cycle_cut = LocalCut((0, 1, 2), np.array([0, 2, 1, 1, 4, 1, 2, 1, 1], "<i4").tobytes(), 2)
    dual = replace(compute_trivial_dual(families), cuts=(cycle_cut,), multipliers=np.ones(1))
    build_pattern_database(families, dual, 2, _PARAMETERS.order_graph)
