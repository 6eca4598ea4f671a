"""Calls a node's plug-ins, one role at a time, and applies and counts their results."""

from collections.abc import Callable, Iterator
from typing import Any

from distbn.arrays import Floats, Ints
from distbn.model.cuts import Cut
from distbn.search.node_context import NODE_SOLVER, SEPARATOR, NodeContext
from distbn.search.node_proof import NodeProof
from distbn.search.plugins import Branch, NodeResult, PluginSet
from distbn.search.separation_round import SeparationRound
from distbn.search.subtasks import Steps, run_steps


class PluginRunner:
    def __init__(self, node: NodeContext, proof: NodeProof, plugins: PluginSet) -> None:
        self._node, self._proof, self._plugins = node, proof, plugins
        self._instances: dict[object, Any] = {}

    def run_relaxators(self) -> Steps[None]:
        node = self._node
        for relaxator in self._call_each(self._plugins.relaxators, "relaxator"):
            for dual in relaxator.compute_duals(node):
                node.plugin_statistics.found_count += dual.bound < node.bound
                node.initial_dual = dual
                self._proof.apply_bound(dual)
                yield None

    def run_separators(self, cut_round: SeparationRound) -> Steps[None]:
        cuts: list[Cut] = []
        for separator in self._call_each(self._plugins.separators, SEPARATOR):
            previous_count = len(cuts)
            cuts += yield from run_steps(separator.separate_cuts(self._node, cut_round))
            self._node.plugin_statistics.found_count += len(cuts) - previous_count
        self._proof.debug_solution.check_cuts(cuts)
        cut_round.relaxation.add_cuts(cuts)

    def run_propagators(self) -> bool:
        """Return whether any family was fixed to zero."""
        node, initial_count = self._node, self._node.families.family_count
        for propagator in self._call_each(self._plugins.propagators, "propagator"):
            if (fixing := propagator.propagate_node(node)) is not None:
                fixed_count = node.families.family_count - len(fixing.kept_indices)
                node.plugin_statistics.found_count += fixed_count
                self._proof.apply_fixing(fixing)
        return node.families.family_count < initial_count

    def run_rounding(self, family_priorities: Floats, recent_effort: int) -> None:
        node = self._node
        effort_limit = int(node.parameters.node.rounding_effort_fraction * recent_effort)
        for heuristic in self._call_each(self._plugins.rounding_heuristics, "heuristic"):
            for selection in heuristic.round_priorities(node, family_priorities, effort_limit):
                node.plugin_statistics.found_count += node.state.submit_selection(selection)

    def run_node_solvers(self, effort_limit: float) -> Steps[None]:
        node = self._node
        for node_solver in self._call_each(self._plugins.node_solvers, NODE_SOLVER):
            for step in node_solver.solve_node(node, effort_limit):
                if isinstance(step, NodeResult):
                    node.state.submit_selection(step.selection)
                    self._proof.apply_bound(step.proof_step)
                    node.plugin_statistics.found_count += node.is_closed
                yield None if isinstance(step, NodeResult) else step

    def find_components(self) -> list[Ints] | None:
        for decomposer in self._call_each(self._plugins.decomposers, "decomposer"):
            if (components := decomposer.find_components(self._node)) is not None:
                self._node.plugin_statistics.found_count += len(components)
                return components
        return None

    def select_branch(self) -> Steps[Branch | None]:
        for rule in self._call_each(self._plugins.branching_rules, "branching rule"):
            branch: Branch | None = yield from run_steps(rule.select_branch(self._node))
            if branch is not None:
                self._node.plugin_statistics.found_count += 1
                return branch
        return None

    def _call_each[Plugin](
        self, classes: tuple[Callable[[], Plugin], ...], role: str
    ) -> Iterator[Plugin]:
        """Yield this node's instance of each class, and charge it the effort until the next."""
        for plugin_class in classes:
            if plugin_class not in self._instances:
                self._instances[plugin_class] = plugin_class()
            self._node.begin_plugin_call(self._instances[plugin_class], role)
            yield self._instances[plugin_class]
