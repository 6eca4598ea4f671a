"""The protocols of the algorithms that plug into the node loop.

A plug-in reads the node and returns a result. Only the loop applies results, so the debug checks,
the proof and the statistics cover every plug-in. A plug-in is a class with no constructor
arguments, instantiated once per node, and it reports its work through `NodeContext.add_effort`.
A method that returns `Steps` is a generator: each yield lets the node be suspended.
"""

from collections.abc import Callable, Generator, Iterable
from typing import NamedTuple, Protocol

from distbn.arrays import Floats, Ints
from distbn.model.cuts import Cut
from distbn.relaxation.dual import Dual
from distbn.search.component_state import ComponentState
from distbn.search.node_context import NodeContext
from distbn.search.proof_steps import OrderGraphStep, ProofStep
from distbn.search.pseudo_costs import NO_PSEUDO_COSTS, PseudoCosts
from distbn.search.separation_round import SeparationRound
from distbn.search.subtasks import Steps, SubtaskBatch


class Fixing(NamedTuple):
    """No DAG above the cutoff uses a family outside `kept_indices`, which index `node.families`."""

    kept_indices: Ints
    proof_step: ProofStep


class NodeResult(NamedTuple):
    """A bound on the node with its proof, and possibly a selection of the component's families."""

    proof_step: OrderGraphStep
    selection: Ints | None


class Branch(NamedTuple):
    """An arc that some but not all families of `child` have, and the trials that led to it."""

    parent: int
    child: int
    trials: PseudoCosts = NO_PSEUDO_COSTS


class Relaxator(Protocol):
    def compute_duals(self, node: NodeContext) -> Iterable[Dual]:
        """Bound a node that has no cuts yet. The LP starts from the cuts of the last dual."""


class Separator(Protocol):
    def separate_cuts(
        self, node: NodeContext, cut_round: SeparationRound
    ) -> Iterable[Cut] | Steps[Iterable[Cut]]:
        """Return cuts that every feasible DAG satisfies. A generator must `return` them."""


class Propagator(Protocol):
    def propagate_node(self, node: NodeContext) -> Fixing | None: ...


class RoundingHeuristic(Protocol):
    def round_priorities(
        self, node: NodeContext, family_priorities: Floats, effort_limit: int
    ) -> Iterable[Ints]:
        """Yield acyclic selections of the component's families.

        `family_priorities` ranks `node.families`; larger is better.
        """


class ImprovementHeuristic(Protocol):
    def estimate_effort(self, state: ComponentState, effort_limit: int) -> int:
        """Return the part of a task's `effort_limit` that this heuristic uses."""

    def find_solutions(self, state: ComponentState, effort_limit: int) -> Iterable[Ints]:
        """Yield acyclic selections of the component's families. It runs outside any node."""


class NodeSolver(Protocol):
    def solve_node(
        self, node: NodeContext, effort_limit: float
    ) -> Generator[NodeResult | SubtaskBatch | None]:
        """Work toward closing the node, if that is forecast to cost less than `effort_limit`.

        It is called once before the LP exists, with a limit of 0, and then after each LP round.
        """


class Decomposer(Protocol):
    def find_components(self, node: NodeContext) -> list[Ints] | None:
        """Return disjoint sets of variables such that each cycle of candidate arcs is in one."""


class BranchingRule(Protocol):
    def select_branch(self, node: NodeContext) -> Branch | Steps[Branch | None] | None:
        """Return None to leave the choice to the next rule."""


class PluginSet(NamedTuple):
    """The plug-in classes of each role, in the order in which they run."""

    relaxators: tuple[Callable[[], Relaxator], ...] = ()
    separators: tuple[Callable[[], Separator], ...] = ()
    propagators: tuple[Callable[[], Propagator], ...] = ()
    rounding_heuristics: tuple[Callable[[], RoundingHeuristic], ...] = ()
    improvement_heuristics: tuple[Callable[[], ImprovementHeuristic], ...] = ()
    node_solvers: tuple[Callable[[], NodeSolver], ...] = ()
    decomposers: tuple[Callable[[], Decomposer], ...] = ()
    branching_rules: tuple[Callable[[], BranchingRule], ...] = ()
