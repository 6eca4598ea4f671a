"""Decides from a node's progress when to enlarge cut supports and when to branch."""

import math

from distbn.options.parameters.node import CutLoopParameters


class CutLoopController:
    """Tracks the LP's gap against the effort spent, round by round."""

    def __init__(
        self, support_size: int, is_root: bool, variable_count: int, parameters: CutLoopParameters
    ) -> None:
        if not is_root:
            support_size = min(support_size, parameters.max_tree_support_size)
        self.support_size = max(support_size, parameters.min_support_size)
        # The maximum number of fractional variables in recent rounds; older rounds decay.
        self.peak_fractional_count = 0
        self._is_root, self._parameters = is_root, parameters
        self._max_support_size = min(parameters.max_root_support_size, variable_count)
        self._efforts: list[int] = []
        self._gaps: list[float] = []
        self._rounds_at_size = 0

    def record_round(self, effort: int, gap: float, fractional_count: int) -> None:
        parameters = self._parameters
        self._efforts.append(effort)
        self._gaps.append(max(gap, 1e-12))
        self.peak_fractional_count = max(fractional_count, self.peak_fractional_count * 3 // 4)
        self._rounds_at_size += 1
        decay = parameters.growth_gain_decay ** (self.support_size - parameters.min_support_size)
        stall_factor = self._compute_stall_factor(parameters.tree_fractional_count)
        if (
            self._is_root
            and self.support_size < self._max_support_size
            and self._rounds_at_size > parameters.growth_round_count
            and self._compute_gain(parameters.growth_round_count)
            < parameters.min_growth_gain * decay * stall_factor
        ):
            self.support_size += parameters.support_size_step
            self._rounds_at_size = 1

    @property
    def round_count(self) -> int:
        return len(self._gaps)

    @property
    def has_stalled(self) -> bool:
        parameters = self._parameters
        if self._is_root:
            required_size = parameters.max_tree_support_size + parameters.support_size_step
            if self.support_size < min(self._max_support_size, required_size):
                return False
            round_count = max(
                self._count_rounds_since(1 - parameters.root_effort_fraction),
                2 * parameters.growth_round_count,
            )
            min_gain, fractional_count = parameters.min_root_gain, parameters.root_fractional_count
        else:
            round_count = parameters.tree_round_count
            min_gain, fractional_count = parameters.min_tree_gain, parameters.tree_fractional_count
        min_gain *= self._compute_stall_factor(fractional_count) ** 2
        return len(self._gaps) > round_count and self._compute_gain(round_count) < min_gain

    @property
    def node_solver_effort_limit(self) -> float:
        """A forecast of the effort that cuts alone would still need to close the node."""
        effort, round_count = self._efforts[-1], self._count_rounds_since(0.5)
        gain = self._compute_gain(round_count)
        recent_effort = effort - self._efforts[-1 - round_count]
        forecast = recent_effort * (1 - gain) / gain if gain > 0 else math.inf
        max_effort = self._parameters.max_node_solver_factor * effort
        return self._parameters.base_node_solver_effort + min(max(2 * forecast, effort), max_effort)

    def _compute_stall_factor(self, reference_count: int) -> float:
        """One branch decides about `reference_count` variables; with more, cuts are preferred."""
        return reference_count / max(self.peak_fractional_count, reference_count)

    def _count_rounds_since(self, effort_fraction: float) -> int:
        """Count the rounds since `effort_fraction` of the node's effort had been spent."""
        later_count = sum(effort > effort_fraction * self._efforts[-1] for effort in self._efforts)
        return min(later_count, len(self._efforts) - 1)

    def _compute_gain(self, round_count: int) -> float:
        return 1 - self._gaps[-1] / self._gaps[-1 - round_count]
