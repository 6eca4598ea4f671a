"""The input that all separators share in one round."""

from typing import NamedTuple

from distbn.model.families import Families
from distbn.relaxation.point import build_lp_point
from distbn.relaxation.relaxation import Relaxation
from distbn.search.node_context import NodeContext


class SeparationRound(NamedTuple):
    """A point holds the families with a positive weight, and has the weights as their scores.

    `target_point` is `lp_point` or, in every second round, a point between it and the incumbent. A
    cut that separates the latter is deep, and nearly tight at the incumbent. `lp_effort` is the
    effort of this round's LP solves, and `round_index` counts from 0 at each node.
    """

    relaxation: Relaxation
    lp_point: Families
    target_point: Families
    round_index: int
    lp_effort: int


def create_separation_round(
    node: NodeContext, relaxation: Relaxation, round_index: int, lp_effort: int
) -> SeparationRound:
    lp_point = target_point = relaxation.point
    incumbent_weight = node.parameters.cut_round.incumbent_weight
    if incumbent_weight and round_index % 2 == 0:
        incumbent_indices = node.state.find_incumbent_indices(node.active_families)
        if len(incumbent_indices) == node.families.variable_count:
            weights = (1 - incumbent_weight) * relaxation.weights
            weights[incumbent_indices] += incumbent_weight
            target_point = build_lp_point(node.families, weights)
    return SeparationRound(relaxation, lp_point, target_point, round_index, lp_effort)
