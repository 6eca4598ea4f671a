"""What a plug-in can read of a node, and the accounting of its effort."""

from collections import Counter
from dataclasses import replace

from distbn.arrays import Ints
from distbn.model.statistics import PluginStatistics
from distbn.relaxation.dual import Dual, compute_trivial_dual
from distbn.relaxation.relaxation import Relaxation
from distbn.search.bitset import pack_indices
from distbn.search.component_state import ComponentState
from distbn.search.cut_loop_controller import CutLoopController
from distbn.search.serialized_cuts import SerializedCuts
from distbn.search.shared_search_data import SharedSearchData
from distbn.search.subproblem import Subproblem

SEPARATOR, NODE_SOLVER = "separator", "node solver"


class NodeContext:
    """Invariant: a DAG of the node that beats the cutoff uses only `families`, up to `bound`.

    `families` are the component's families at the indices `active_families`. `subproblem` is the
    node as this worker received it. Only the node loop assigns these attributes.
    """

    def __init__(
        self, state: ComponentState, subproblem: Subproblem, shared_data: SharedSearchData
    ) -> None:
        self.state, self.subproblem = state, subproblem
        self.parameters = state.parameters
        self.pooled_cuts = shared_data.decode_cuts(self.parameters.scheduling.max_shared_cuts)
        self.pseudo_costs = shared_data.pseudo_costs
        self.bound = subproblem.bound
        self.active_families = subproblem.get_active_families(state.families.family_count)
        self.families = state.select_families(self.active_families)
        self.initial_dual: Dual | None = None
        self.relaxation: Relaxation | None = None
        self.uses_dense_cuts = False
        self.controller = CutLoopController(
            subproblem.support_size,
            not subproblem.path,
            self.families.variable_count,
            self.parameters.cut_loop,
        )
        self.effort_by_role: Counter[str] = Counter()
        self._plugin_name = self._plugin_role = ""
        self._flushed_lp_counts = 0, 0

    @property
    def dual(self) -> Dual:
        """The latest multipliers, with the reduced costs of `families`."""
        if self.relaxation is not None:
            return self.relaxation.dual
        return self.initial_dual or compute_trivial_dual(self.families)

    @property
    def is_closed(self) -> bool:
        return self.bound <= self.state.cutoff

    @property
    def effort(self) -> int:
        """The total on this node, including that of workers that held it earlier."""
        lp_effort = self.relaxation.effort if self.relaxation else 0
        return self.subproblem.effort + lp_effort + self.effort_by_role.total()

    @property
    def cutting_effort(self) -> int:
        """The effort of everything but node solvers."""
        return self.effort - self.effort_by_role[NODE_SOLVER]

    @property
    def plugin_statistics(self) -> PluginStatistics:
        """The counters of the running plug-in, for the current task."""
        return self.state.statistics.get_plugin(self._plugin_name, self._plugin_role)

    def begin_plugin_call(self, plugin: object, role: str) -> None:
        self._plugin_name, self._plugin_role = type(plugin).__name__, role
        self.plugin_statistics.call_count += 1

    def add_effort(self, effort: int) -> None:
        """Charge `effort` to the running plug-in."""
        self.effort_by_role[self._plugin_role] += effort
        self.plugin_statistics.effort += effort

    def flush_lp_statistics(self) -> None:
        """Add the LP's work since the previous call to the statistics of the current task."""
        if self.relaxation is not None:
            solve_count, iteration_count = self._flushed_lp_counts
            self._flushed_lp_counts = self.relaxation.solve_count, self.relaxation.iteration_count
            self.state.statistics.lp_solve_count += self.relaxation.solve_count - solve_count
            self.state.statistics.lp_iteration_count += (
                self.relaxation.iteration_count - iteration_count
            )

    def restrict_families(self, kept_indices: Ints) -> None:
        self.active_families = self.active_families[kept_indices]
        if self.relaxation is None:
            self.families = self.families.select_families(kept_indices)
        else:
            self.relaxation.restrict_families(kept_indices)
            self.families = self.relaxation.families

    def export_subproblem(self) -> Subproblem:
        """Return the node in its current state, from which any worker can continue."""
        subproblem = replace(
            self.subproblem,
            bound=self.bound,
            active_bitset=pack_indices(self.active_families),
            effort=self.cutting_effort,
            support_size=self.controller.support_size,
        )
        if self.relaxation is None:
            return subproblem
        cuts, basic_indices = self.relaxation.get_basis()
        basic_families = self.active_families[basic_indices]
        return replace(subproblem, cuts=SerializedCuts(cuts), basic_families=basic_families)
