"""Decides when a node uses dense cuts, and selects the families on which it separates them.

Computing a dense row over all of a node's families costs far more than finding it. Several rounds
therefore run on the *core*, the families of low reduced cost. The node gets their active cuts.
"""

from dataclasses import replace

import numpy as np

from distbn.relaxation.dual import select_by_reduced_cost
from distbn.relaxation.relaxation import Relaxation
from distbn.search.bitset import pack_indices
from distbn.search.node_context import NodeContext
from distbn.search.subproblem import Subproblem


def should_use_dense_cuts(node: NodeContext, relaxation: Relaxation) -> bool:
    """Return whether `node` should separate log-determinant cuts from this round on."""
    if node.state.problem.correlation is None:
        return False
    if not all(cut.has_integer_coefficients for cut in relaxation.cuts):
        return True
    parameters, variable_count = node.parameters.log_determinant, node.families.variable_count
    return (
        variable_count >= parameters.min_variables
        and node.bound - node.state.cutoff >= parameters.min_gap_per_variable * variable_count
        and (bool(node.subproblem.path) or node.cutting_effort >= parameters.min_root_effort)
    )


def should_use_core(node: NodeContext) -> bool:
    min_count = node.parameters.core.min_families_per_variable * node.families.variable_count
    return node.uses_dense_cuts and node.families.family_count > min_count


def build_core_subproblem(node: NodeContext) -> Subproblem:
    """Return the node's LP on the core. Its bounds do not hold for the node, but its cuts do."""
    subproblem, core_size = node.export_subproblem(), node.parameters.core.families_per_variable
    indices = np.union1d(
        select_by_reduced_cost(node.families, node.dual.reduced_costs, core_size),
        node.state.find_incumbent_indices(node.active_families),
    )
    core_families = np.union1d(node.active_families[indices], subproblem.basic_families)
    return replace(subproblem, active_bitset=pack_indices(core_families), effort=0)
