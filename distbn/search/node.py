"""The node loop. It knows the roles of plug-ins, and none of their implementations."""

import itertools

import numpy as np

from distbn.arrays import Ints
from distbn.model.problem import NoAcyclicSelectionError, find_acyclic_selection
from distbn.relaxation.relaxation import Relaxation
from distbn.search.component_state import ComponentState
from distbn.search.decomposition import Split, build_split
from distbn.search.dense_cuts import build_core_subproblem, should_use_core, should_use_dense_cuts
from distbn.search.fallback_branching import find_undecided_branch
from distbn.search.lp_warm_start import build_relaxation
from distbn.search.node_context import SEPARATOR, NodeContext
from distbn.search.node_proof import NodeProof
from distbn.search.plugin_runner import PluginRunner
from distbn.search.plugins import PluginSet
from distbn.search.proof_steps import BranchStep, SplitStep
from distbn.search.pseudo_costs import NO_PSEUDO_COSTS
from distbn.search.separation_round import create_separation_round
from distbn.search.serialized_cuts import SerializedCuts
from distbn.search.shared_search_data import SharedSearchData
from distbn.search.subproblem import Decision, Subproblem
from distbn.search.subtasks import Steps


class Node:
    """`run_steps` yields often. It ends with `children`, a `split`, or neither for a leaf."""

    def __init__(
        self,
        state: ComponentState,
        subproblem: Subproblem,
        shared_data: SharedSearchData,
        plugins: PluginSet,
    ) -> None:
        self.context = NodeContext(state, subproblem, shared_data)
        self.proof = NodeProof(self.context)
        self.children: list[Subproblem] = []
        self.split: Split | None = None
        self._runner = PluginRunner(self.context, self.proof, plugins)
        self._trials = NO_PSEUDO_COSTS
        self._shared_data, self._plugins = shared_data, plugins

    def export_shared_data(self) -> SharedSearchData:
        """Return its branching trials and, below the root, its new cuts with a multiplier."""
        node = self.context
        if node.relaxation is None or not node.subproblem.path:
            return SharedSearchData((), self._trials)
        known_cuts = {*node.subproblem.cuts, *node.pooled_cuts}
        new_cuts = tuple(cut for cut in node.dual.cuts if cut not in known_cuts)
        return SharedSearchData((SerializedCuts(new_cuts),), self._trials)

    def run_steps(self) -> Steps[None]:
        """The caller stops as soon as `context.is_closed`."""
        node = self.context
        if node.subproblem.path and not self._apply_decision(node.subproblem.path[-1]):
            return
        node.initial_dual = node.dual
        self.proof.apply_bound(node.dual)
        yield None
        yield from self._runner.run_node_solvers(0)
        if self._try_split():
            return
        if not node.subproblem.cuts:
            yield from self._runner.run_relaxators()
            self._runner.run_rounding(-node.dual.reduced_costs, node.effort_by_role["relaxator"])
            yield None
        yield from self.run_cut_loop()
        if self.split is None:
            yield from self._branch()

    def run_cut_loop(self, is_core: bool = False) -> Steps[None]:
        """Solve, round, propagate and separate, until the node is split or its gap stalls."""
        node, runner, parameters = self.context, self._runner, self.context.parameters.node
        node.relaxation = relaxation = build_relaxation(
            node.state, node.families, node.active_families, node.subproblem, node.dual
        )
        postponement_count = previous_lp_effort = 0
        for round_index in itertools.count():
            initial_effort, initial_lp_effort = node.cutting_effort, relaxation.effort
            yield from self._solve_lp(relaxation, parameters.pricing_gap_fraction)
            family_priorities = relaxation.weights - relaxation.dual.reduced_costs
            runner.run_rounding(family_priorities, node.cutting_effort - initial_effort)
            fractional_count = self._count_undecided_variables(relaxation)
            yield None
            relaxation.remove_inactive()
            if runner.run_propagators() and self._try_split():
                return
            gap = relaxation.objective - node.state.cutoff
            node.controller.record_round(node.cutting_effort, gap, fractional_count)
            yield from runner.run_node_solvers(node.controller.node_solver_effort_limit)
            if node.controller.has_stalled:
                yield from self._solve_lp(relaxation, 0.0)
                postponement_count += 1
                if (
                    not self._has_fractionality_dropped(relaxation)
                    or postponement_count > parameters.max_branch_postponements
                ):
                    return
            node.uses_dense_cuts |= is_core or should_use_dense_cuts(node, relaxation)
            round_effort = relaxation.effort - previous_lp_effort
            previous_lp_effort = relaxation.effort
            if not is_core and should_use_core(node):
                yield from self._separate_on_core(relaxation, round_effort)
                continue
            lp_effort = relaxation.effort - initial_lp_effort
            yield from runner.run_separators(
                create_separation_round(node, relaxation, round_index, lp_effort)
            )

    def _separate_on_core(self, relaxation: Relaxation, round_effort: int) -> Steps[None]:
        """Run at least one round of cuts on the core, and add its active cuts to `relaxation`."""
        node, plugins = self.context, PluginSet(separators=self._plugins.separators)
        core_node = Node(node.state, build_core_subproblem(node), self._shared_data, plugins)
        core, charged_effort = core_node.context, 0
        parameters = node.parameters.core
        for batch in core_node.run_cut_loop(is_core=True):
            node.effort_by_role[SEPARATOR] += core.effort - charged_effort
            charged_effort = core.effort
            yield batch
            # The controller counts a round before its separation.
            separated_count = core.controller.round_count - 1
            is_exhausted = core.is_closed or core.effort > parameters.effort_factor * round_effort
            if separated_count >= (1 if is_exhausted else parameters.max_round_count):
                break
        core.flush_lp_statistics()
        relaxation.add_cuts(core.dual.cuts)
        basic_families = core.export_subproblem().basic_families
        relaxation.add_missing_families(np.searchsorted(node.active_families, basic_families))

    def _apply_decision(self, decision: Decision) -> bool:
        """Apply the decision that created this node. Return False if it leaves no DAG."""
        node = self.context
        node.restrict_families(np.flatnonzero(~decision.compute_exclusion_mask(node.families)))
        if self._submit_any_dag(np.arange(node.families.family_count)):
            return True
        self.proof.close_leaf()
        return False

    def _solve_lp(self, relaxation: Relaxation, pricing_gap_fraction: float) -> Steps[None]:
        while True:
            relaxation.solve()
            self.proof.apply_bound(relaxation.dual)
            yield None
            unpriced_gain = relaxation.dual.bound - relaxation.objective
            gap = relaxation.objective - self.context.state.cutoff
            if relaxation.is_priced_out or unpriced_gain < pricing_gap_fraction * gap:
                return

    def _count_undecided_variables(self, relaxation: Relaxation) -> int:
        """Count the fractional variables. In an integral point with a cycle, all count."""
        if relaxation.fractional_count:
            return relaxation.fractional_count
        is_acyclic = self._submit_any_dag(np.flatnonzero(relaxation.weights > 0.5))
        return 0 if is_acyclic else self.context.families.variable_count

    def _has_fractionality_dropped(self, relaxation: Relaxation) -> bool:
        """A point that is suddenly almost integral has a long cycle, and few arcs to branch on."""
        node = self.context
        peak_count = max(
            node.controller.peak_fractional_count, self._count_undecided_variables(relaxation)
        )
        min_count = node.parameters.node.min_fractionality_fraction * peak_count
        return relaxation.fractional_count < min_count

    def _submit_any_dag(self, indices: Ints) -> bool:
        """Submit an acyclic selection of the families at `indices`. Return whether one exists."""
        node = self.context
        try:
            selection = indices[find_acyclic_selection(node.families.select_families(indices))]
        except NoAcyclicSelectionError:
            return False
        node.state.submit_selection(node.active_families[selection])
        return True

    def _try_split(self) -> bool:
        """Components are independent only without a constraint, and are named only at a root."""
        node = self.context
        if node.subproblem.path or node.state.problem.constraint is not None:
            return False
        components = self._runner.find_components()
        incumbent_indices = node.state.find_incumbent_indices(node.active_families)
        if components is None or len(incumbent_indices) < node.families.variable_count:
            return False
        self.split = build_split(node, components)
        self.proof.record_step(SplitStep(tuple(tuple(each.tolist()) for each in components)))
        return True

    def _branch(self) -> Steps[None]:
        node = self.context
        self._runner.run_propagators()
        subproblem = node.export_subproblem()
        branch = yield from self._runner.select_branch()
        if branch is None:
            branch = find_undecided_branch(node)
        if branch is None:
            self._submit_any_dag(node.families.offsets[:-1])
            self.proof.close_leaf()
            return
        parent, child, self._trials = branch
        self.proof.record_step(BranchStep(parent, child))
        self.children = [
            subproblem.create_child(Decision(parent, child, is_present))
            for is_present in (True, False)
        ]
