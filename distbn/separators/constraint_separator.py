"""Separates the cuts of the problem's `Constraint`."""

from collections.abc import Sequence

from distbn.model.cuts import Cut
from distbn.search.node_context import NodeContext
from distbn.search.separation_round import SeparationRound


class ConstraintSeparator:
    def separate_cuts(self, node: NodeContext, cut_round: SeparationRound) -> Sequence[Cut]:
        constraint = node.state.problem.constraint
        return () if constraint is None else constraint.separate_cuts(cut_round.lp_point)
