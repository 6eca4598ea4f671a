"""Reuses the cuts that other nodes of the component have found."""

import numpy as np

from distbn.model.cuts import Cut
from distbn.relaxation.rows import build_rows
from distbn.search.node_context import NodeContext
from distbn.search.separation_round import SeparationRound


class PoolSeparator:
    def separate_cuts(self, node: NodeContext, cut_round: SeparationRound) -> list[Cut]:
        parameters, cuts, point = node.parameters.cut_round, node.pooled_cuts, cut_round.lp_point
        if cut_round.round_index >= parameters.pool_round_count:
            return []
        rows = build_rows(point, cuts)
        row_indices = np.repeat(np.arange(len(cuts)), np.diff(rows.starts))
        activities = np.bincount(row_indices, rows.values * point.scores[rows.columns], len(cuts))
        node.add_effort(parameters.effort_per_pooled_cut * len(cuts))
        violated = np.flatnonzero(activities > parameters.min_pool_violation_ratio * rows.rhs)
        return [cuts[index] for index in violated.tolist()]
