"""Separates cluster cuts by peeling, at the target point and at a perturbed LP solution."""

import numpy as np

from distbn.model.cuts import Cut
from distbn.model.families import Families
from distbn.options.parameters.plugins import CutRoundParameters
from distbn.relaxation.point import build_lp_point
from distbn.relaxation.relaxation import Relaxation
from distbn.search.node_context import NodeContext
from distbn.search.separation_round import SeparationRound
from distbn.separators.peeling import separate_clusters_by_peeling


class PeelingSeparator:
    def separate_cuts(self, node: NodeContext, cut_round: SeparationRound) -> list[Cut]:
        parameters = node.parameters.cut_round
        effort_limit = parameters.base_cluster_effort
        effort_limit += int(parameters.peeling_effort_fraction * cut_round.lp_effort)
        cuts: list[Cut] = []
        for point in (cut_round.target_point, _perturb_point(cut_round.relaxation, parameters)):
            clusters, effort = separate_clusters_by_peeling(
                point, node.state.random, effort_limit, node.parameters.separation
            )
            cuts += clusters
            node.add_effort(effort)
        return cuts


def _perturb_point(relaxation: Relaxation, parameters: CutRoundParameters) -> Families:
    """Move some weight to the families of low reduced cost, which would enter the LP next."""
    families, reduced_costs = relaxation.families, relaxation.dual.reduced_costs
    rank = parameters.perturbed_families_per_variable * families.variable_count
    rank = min(families.family_count - 1, rank)
    weights = np.maximum(0.0, 1 - reduced_costs / (np.partition(reduced_costs, rank)[rank] + 1e-9))
    weights /= np.add.reduceat(weights, families.offsets[:-1])[families.child]
    fraction = parameters.perturbation_weight
    return build_lp_point(families, (1 - fraction) * relaxation.weights + fraction * weights)
