"""The steps that prove a node's bound. Variables are indexed within the node's component.

A node starts from the families that its parent ended with, minus those its decision excludes.
"""

from dataclasses import dataclass

from distbn.arrays import Floats
from distbn.model.cuts import Cut
from distbn.search.subproblem import Decision


@dataclass(frozen=True, slots=True)
class LagrangianStep:
    """The Lagrangian of these multipliers bounds the node.

    Each family whose bound under them is below `drop_below` is removed from the node.
    """

    cuts: tuple[Cut, ...]
    multipliers: Floats
    drop_below: float


@dataclass(frozen=True, slots=True)
class OrderGraphStep:
    """The order graph, under these multipliers and partitions, has no path above `bound`."""

    cuts: tuple[Cut, ...]
    multipliers: Floats
    partitions: tuple[tuple[tuple[int, ...], ...], ...]
    bound: float


@dataclass(frozen=True, slots=True)
class LeafStep:
    """The node's families admit no DAG, or only one, which was evaluated."""


@dataclass(frozen=True, slots=True)
class BranchStep:
    parent: int
    child: int


@dataclass(frozen=True, slots=True)
class SplitStep:
    """These sets of variables become components, in order; every other variable is on no cycle."""

    components: tuple[tuple[int, ...], ...]


type ProofStep = LagrangianStep | OrderGraphStep | LeafStep | BranchStep | SplitStep


@dataclass(frozen=True, slots=True)
class ProofSegment:
    """Consecutive steps at the node that `path` leads to, in the component `component_name`."""

    component_name: tuple[int, ...]
    path: tuple[Decision, ...]
    steps: tuple[ProofStep, ...]
