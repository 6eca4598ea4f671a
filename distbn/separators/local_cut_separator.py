"""Separates local cuts on small sets of variables, with idle workers if there are any."""

from collections.abc import Sequence
from dataclasses import dataclass

from distbn.model.cuts import Cut
from distbn.model.families import Families
from distbn.search.bitset import FamilyBitset, pack_indices, unpack_indices
from distbn.search.component_state import ComponentState
from distbn.search.node_context import SEPARATOR, NodeContext
from distbn.search.separation_round import SeparationRound
from distbn.search.subtasks import Steps, run_subtasks
from distbn.separators.local_cuts import separate_local_cuts
from distbn.separators.support_selection import select_cut_supports


class LocalCutSeparator:
    def __init__(self) -> None:
        self._previous_effort = 0

    def separate_cuts(self, node: NodeContext, cut_round: SeparationRound) -> Steps[list[Cut]]:
        state, point, parameters = node.state, cut_round.target_point, node.parameters.cut_round
        node_effort = node.effort_by_role[SEPARATOR] + cut_round.relaxation.effort
        effort_limit = parameters.base_local_cut_effort + int(
            parameters.local_cut_lp_factor * cut_round.lp_effort
            + parameters.local_cut_node_fraction * node_effort
        )
        supports = select_cut_supports(
            point, node.dual, node.controller.support_size, state.random, node.parameters.separation
        )
        max_count = self._previous_effort // parameters.min_subtask_effort
        subtask_count = max(1, min(state.idle_worker_count + 1, max_count, len(supports)))
        bitset = pack_indices(node.active_families)
        subtasks = [
            LocalCutSubtask(
                bitset, point, supports[index::subtask_count], effort_limit / subtask_count
            )
            for index in range(subtask_count)
        ]
        results = yield from run_subtasks(state, subtasks)
        self._previous_effort = sum(effort for _, effort in results)
        overhead = parameters.local_cut_effort_per_variable * node.families.variable_count
        node.add_effort(self._previous_effort + overhead)
        return [cut for cuts, _ in results for cut in cuts]


@dataclass(frozen=True, slots=True)
class LocalCutSubtask:
    """Returns cuts on `supports`, lifted over the families in `active_bitset`, and its effort."""

    active_bitset: FamilyBitset
    point: Families
    supports: list[tuple[int, ...]]
    effort_limit: float

    def run(self, state: ComponentState) -> tuple[Sequence[Cut], int]:
        families = state.select_families(unpack_indices(self.active_bitset))
        return separate_local_cuts(
            families, self.point, self.supports, self.effort_limit, state.parameters.separation
        )
