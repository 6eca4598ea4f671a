"""Separates log-determinant cuts on a component's continuous variables."""

from contextlib import suppress

import numpy as np

from distbn.model.cuts import Cut
from distbn.model.families import Families
from distbn.relaxation.cuts.log_determinant import LogDeterminantCut
from distbn.search.component_state import ComponentState
from distbn.search.node_context import NodeContext
from distbn.search.separation_round import SeparationRound
from distbn.separators.log_determinants import maximize_violation


class _Backoff:
    """After n consecutive searches without a cut in a component, n - 1 rounds are skipped."""

    def __init__(self, state: ComponentState) -> None:
        self.failure_count = self.skip_count = 0


class LogDeterminantSeparator:
    def separate_cuts(self, node: NodeContext, cut_round: SeparationRound) -> list[Cut]:
        data_cut = node.uses_dense_cuts and node.state.get_plugin_state(_create_data_cut)
        if not data_cut:
            return []
        backoff = node.state.get_plugin_state(_Backoff)
        if backoff.skip_count:
            backoff.skip_count -= 1
            return []
        parameters, members = node.parameters.log_determinant, data_cut.members
        point = cut_round.target_point
        cuts: list[LogDeterminantCut | None] = [data_cut]
        for start in dict.fromkeys([data_cut, *_select_active_cuts(node)]):
            for weight in parameters.divergence_weights:
                with suppress(np.linalg.LinAlgError):
                    matrix = maximize_violation(
                        point, np.array(start.members), start.matrix, weight, parameters.step_count
                    )
                    cuts.append(LogDeterminantCut.from_matrix(start.members, matrix))
        node.add_effort(
            len(cuts) * parameters.step_count * (parameters.base_step_effort + len(members) ** 3)
        )
        violated_cuts: list[Cut] = [
            cut
            for cut in cuts
            if cut and _compute_violation(cut, cut_round.lp_point) > parameters.min_violation
        ]
        backoff.failure_count = 0 if violated_cuts else backoff.failure_count + 1
        backoff.skip_count = max(0, backoff.failure_count - 1)
        return violated_cuts


def _create_data_cut(state: ComponentState) -> LogDeterminantCut | None:
    """Return the cut of the data's correlation matrix on the component's variables."""
    correlation = state.problem.correlation
    assert correlation is not None
    cut = LogDeterminantCut.from_matrix(tuple(correlation.variables.tolist()), correlation.matrix)
    new_indices = {v: index for index, v in enumerate(state.component.variables.tolist())}
    return cut and cut.restrict_to_variables(new_indices)


def _select_active_cuts(node: NodeContext) -> list[LogDeterminantCut]:
    """Return the log-determinant cuts with the largest multipliers."""
    ranked = (node.dual.cuts[index] for index in np.argsort(-node.dual.multipliers).tolist())
    cuts = [cut for cut in ranked if isinstance(cut, LogDeterminantCut)]
    return cuts[: node.parameters.log_determinant.active_start_count]


def _compute_violation(cut: LogDeterminantCut, point: Families) -> float:
    family_indices, values = cut.compute_coefficients(point)
    return float(point.scores[family_indices] @ values) - cut.rhs
