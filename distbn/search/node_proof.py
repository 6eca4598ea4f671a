"""Applies deductions to a node, checks them in debug mode, and records them as proof steps."""

import math

from distbn.relaxation.dual import Dual
from distbn.search.debug_solution import DebugSolution
from distbn.search.node_context import NodeContext
from distbn.search.plugins import Fixing
from distbn.search.proof_steps import LagrangianStep, LeafStep, OrderGraphStep, ProofStep


class NodeProof:
    """The steps that justify a node's bound and its active families."""

    def __init__(self, node: NodeContext) -> None:
        self.debug_solution = DebugSolution(node.state)
        self._node = node
        self._steps: list[ProofStep] = []

    def apply_bound(self, source: Dual | OrderGraphStep) -> None:
        node = self._node
        if source.bound >= node.bound:
            return
        self.debug_solution.check_bound(node.active_families, source.bound)
        node.bound = source.bound
        if self._steps and _is_bound_only(self._steps[-1]):
            self._steps.pop()
        if isinstance(source, Dual):
            self.record_step(LagrangianStep(source.cuts, source.multipliers, -math.inf))
        else:
            self.record_step(source)

    def apply_fixing(self, fixing: Fixing) -> None:
        active_families = self._node.active_families
        self.debug_solution.check_fixing(active_families, active_families[fixing.kept_indices])
        self.record_step(fixing.proof_step)
        self._node.restrict_families(fixing.kept_indices)

    def close_leaf(self) -> None:
        self.debug_solution.check_bound(self._node.active_families, -math.inf)
        self._node.bound = -math.inf
        self.record_step(LeafStep())

    def record_step(self, step: ProofStep) -> None:
        if self._node.state.problem.keep_proof:
            self._steps.append(step)

    def pop_steps(self) -> tuple[ProofStep, ...]:
        steps, self._steps = tuple(self._steps), []
        return steps


def _is_bound_only(step: ProofStep) -> bool:
    return isinstance(step, OrderGraphStep) or (
        isinstance(step, LagrangianStep) and step.drop_below == -math.inf
    )
