"""Reduced-cost fixing: removes the families that no DAG above the cutoff can use."""

import numpy as np

from distbn.search.node_context import NodeContext
from distbn.search.plugins import Fixing
from distbn.search.proof_steps import LagrangianStep


class ReducedCostPropagator:
    def propagate_node(self, node: NodeContext) -> Fixing | None:
        state, dual = node.state, node.dual
        # The threshold is just below the incumbent, whose families a split needs.
        threshold = state.cutoff if state.selection is None else 2 * state.score - state.cutoff
        kept_indices = np.flatnonzero(dual.bound - dual.reduced_costs >= threshold)
        max_count = node.parameters.node.max_fraction_after_fixing * node.families.family_count
        if len(kept_indices) > max_count:
            return None
        return Fixing(kept_indices, LagrangianStep(dual.cuts, dual.multipliers, threshold))
