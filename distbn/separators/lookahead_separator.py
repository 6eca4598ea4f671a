"""Adds the cluster cuts that the LP's next solutions are likely to violate."""

from collections.abc import Sequence

import numpy as np

from distbn.model.cuts import Cut
from distbn.search.node_context import NodeContext
from distbn.search.separation_round import SeparationRound
from distbn.separators.lookahead import find_lookahead_clusters


class LookaheadSeparator:
    def separate_cuts(self, node: NodeContext, cut_round: SeparationRound) -> Sequence[Cut]:
        parameters = node.parameters.cut_round
        effort_limit = parameters.base_cluster_effort
        effort_limit += int(parameters.lookahead_effort_fraction * cut_round.lp_effort)
        clusters, effort = find_lookahead_clusters(
            node.families,
            node.dual.reduced_costs,
            node.state.random,
            effort_limit,
            node.parameters.separation,
        )
        node.add_effort(effort)
        max_members = parameters.lookahead_members_per_variable * node.families.variable_count
        member_counts = np.cumsum([len(cluster.members) for cluster in clusters])
        return clusters[: np.searchsorted(member_counts, max_members) + 1]
