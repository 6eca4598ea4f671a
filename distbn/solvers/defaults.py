"""Selects the solvers and plug-ins for a problem. Nothing else names them."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from distbn.exact.order_graph.node_solver import OrderGraphNodeSolver
from distbn.heuristics.constraint_heuristic import ConstraintHeuristic
from distbn.heuristics.min_regret_heuristic import MinRegretHeuristic
from distbn.heuristics.neighborhood_heuristic import NeighborhoodHeuristic
from distbn.heuristics.order_search_heuristic import OrderSearchHeuristic
from distbn.model.problem import Problem
from distbn.model.solver import Solver, WarmStart
from distbn.search.branch_and_cut import BranchAndCutSolver
from distbn.search.decomposition import StrongComponentDecomposer
from distbn.search.plugins import PluginSet
from distbn.search.reduced_cost_propagator import ReducedCostPropagator
from distbn.search.reliability_branching import ReliabilityBranching
from distbn.separators.cluster_separator import ClusterSeparator
from distbn.separators.constraint_separator import ConstraintSeparator
from distbn.separators.dual_ascent_relaxator import DualAscentRelaxator
from distbn.separators.local_cut_separator import LocalCutSeparator
from distbn.separators.lookahead_separator import LookaheadSeparator
from distbn.separators.peeling_separator import PeelingSeparator
from distbn.separators.pool_separator import PoolSeparator
from distbn.solvers.portfolio import Portfolio

if TYPE_CHECKING:
    from distbn.constraints.constraint_set import ConstraintSet

DEFAULT_PLUGINS = PluginSet(
    relaxators=(DualAscentRelaxator,),
    separators=(
        PoolSeparator,
        ConstraintSeparator,
        ClusterSeparator,
        LookaheadSeparator,
        PeelingSeparator,
        LocalCutSeparator,
    ),
    propagators=(ReducedCostPropagator,),
    rounding_heuristics=(MinRegretHeuristic, ConstraintHeuristic),
    improvement_heuristics=(OrderSearchHeuristic, NeighborhoodHeuristic, ConstraintHeuristic),
    node_solvers=(OrderGraphNodeSolver,),
    decomposers=(StrongComponentDecomposer,),
    branching_rules=(ReliabilityBranching,),
)

# The two complex matrices of the forest solver, with their temporaries.
_FOREST_BYTES_PER_PAIR = 64


def create_solver(
    problem: Problem,
    warm_start: WarmStart | None = None,
    constraints: ConstraintSet | None = None,
) -> Solver:
    """Raise `NoAcyclicSelectionError` if the problem's families admit no DAG.

    `constraints` are the graph class and knowledge that `problem` was built from, and enable the
    algorithms that are specific to a class. Those are imported only if they are used.
    """
    presolve_step = None
    if constraints is not None and constraints.has_single_parents and problem.keep_proof:
        problem, presolve_step = _presolve_with_proof(problem, constraints)
    tree = BranchAndCutSolver(problem, select_plugins(problem), warm_start)
    if presolve_step is not None:
        tree.proof_log.set_root_step(presolve_step)
    if constraints is not None and constraints.is_moral and problem.constraint is not None:
        return _add_chordal_solver(tree)
    if _can_use_forest_solver(problem) and not tree.is_finished:
        from distbn.solvers.forest_solver import ForestSolver

        return Portfolio(ForestSolver(problem), tree)
    return tree


def select_plugins(problem: Problem) -> PluginSet:
    """Return `DEFAULT_PLUGINS`, and those for continuous variables if `problem` has any."""
    if problem.correlation is None:
        return DEFAULT_PLUGINS
    from distbn.separators.log_determinant_separator import LogDeterminantSeparator

    return DEFAULT_PLUGINS._replace(
        separators=(*DEFAULT_PLUGINS.separators, LogDeterminantSeparator)
    )


def _presolve_with_proof(
    problem: Problem, constraints: ConstraintSet
) -> tuple[Problem, dict[str, Any] | None]:
    """A certificate lists every single parent, so presolving becomes its first step."""
    from distbn.constraints.constraint_set import InfeasibleError
    from distbn.solvers.presolve import presolve_families

    original = presolved = problem.families
    with suppress(InfeasibleError):
        presolved = presolve_families(original, constraints)
    removed_counts = np.diff(original.offsets) - np.diff(presolved.offsets)
    step: dict[str, Any] | None = None
    if presolved.family_count == presolved.variable_count:
        step = {"kind": "forest"}
    elif removed_counts.any():
        step = {"kind": "root", "variable": int(removed_counts.argmax())}
    return replace(problem, families=presolved), step


def _add_chordal_solver(tree: BranchAndCutSolver) -> Solver:
    from distbn.solvers.chordal_solver import ChordalSolver, can_use_chordal_solver

    problem, parameters = tree.shared, tree.shared.parameters.portfolio
    if not can_use_chordal_solver(problem):
        return tree
    variable_count, family_count = problem.families.variable_count, problem.families.family_count
    has_small_cliques = family_count * parameters.subsets_per_family < 2**variable_count
    return Portfolio(
        ChordalSolver(problem),
        tree,
        initial_tree_effort=parameters.chordal_effort_per_entry * variable_count << variable_count,
        tree_effort_fraction=1.0 if has_small_cliques else parameters.tree_effort_fraction,
    )


def _can_use_forest_solver(problem: Problem) -> bool:
    """The checker accepts a forest step only for a class of forests, which presolving covers."""
    variable_count = problem.families.variable_count
    return (
        not problem.keep_proof
        and variable_count <= problem.parameters.portfolio.max_forest_variables
        and _FOREST_BYTES_PER_PAIR * variable_count**2 <= problem.memory
        and int(np.diff(problem.families.starts).max()) <= 1
    )
