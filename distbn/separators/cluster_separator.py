"""Separates cluster cuts for k = 1 and k = 2 by local search."""

from distbn.model.cuts import Cut
from distbn.search.node_context import NodeContext
from distbn.search.separation_round import SeparationRound
from distbn.separators.clusters import separate_clusters, separate_k_clusters


class ClusterSeparator:
    def separate_cuts(self, node: NodeContext, cut_round: SeparationRound) -> list[Cut]:
        point, parameters = cut_round.target_point, node.parameters
        step_count = parameters.cut_round.cluster_step_count
        return [
            *separate_clusters(point, step_count, parameters.separation),
            *separate_k_clusters(point, 2, parameters.separation),
        ]
