"""A Bayesian network with its parameters: discrete, Gaussian or conditional Gaussian.

A node's arrays have one row per configuration of its discrete parents. Those parents are in the
DAG's order, and the last one varies fastest.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from distbn.arrays import Floats, Ints
from distbn.errors import InputError
from distbn.graphs.dag import Dag

MAX_PARAMETERS = 10_000_000


@dataclass(frozen=True, slots=True, eq=False)
class DiscreteNode:
    """`probabilities[configuration, label]`. Rows read from a file sum to 1 up to rounding."""

    labels: tuple[str, ...]
    probabilities: Floats


@dataclass(frozen=True, slots=True, eq=False)
class GaussianNode:
    """One linear regression on the continuous parents for each configuration."""

    intercepts: Floats
    coefficients: Floats
    deviations: Floats


NetworkNode = DiscreteNode | GaussianNode


@dataclass(frozen=True, slots=True)
class NetworkLayout:
    """The shape of a network: its DAG, and each variable's labels, or None if it is continuous.

    Invariant: no discrete variable has a continuous parent, and there are at most `MAX_PARAMETERS`
    parameters.
    """

    dag: Dag
    labels: tuple[tuple[str, ...] | None, ...]

    def __post_init__(self) -> None:
        names, sizes = self.dag.variables, []
        for child, labels in enumerate(self.labels):
            continuous = self.get_continuous_parents(child)
            if labels is not None and continuous:
                raise InputError(
                    f"{names[child]!r} is categorical, so the continuous {names[continuous[0]]!r} "
                    "cannot be its parent. Reverse that arc, or bin the parent (--discretize)."
                )
            sizes.append(self.count_configurations(child) * self.get_row_width(child))
        if sum(sizes) > MAX_PARAMETERS:
            raise InputError(
                f"The network has more than {MAX_PARAMETERS:,} parameters, which is the limit. "
                f"Give {names[sizes.index(max(sizes))]!r} fewer parents or labels."
            )

    def get_discrete_parents(self, child: int) -> dict[int, tuple[str, ...]]:
        """Map each discrete parent of `child` to its labels."""
        parents = self.dag.parents[child]
        return {parent: labels for parent in parents if (labels := self.labels[parent]) is not None}

    def get_continuous_parents(self, child: int) -> list[int]:
        return [parent for parent in self.dag.parents[child] if self.labels[parent] is None]

    def get_row_width(self, child: int) -> int:
        """Return the number of parameters of `child` per configuration."""
        labels = self.labels[child]
        return len(self.get_continuous_parents(child)) + 2 if labels is None else len(labels)

    def count_configurations(self, child: int) -> int:
        return math.prod(map(len, self.get_discrete_parents(child).values()))

    def iterate_configurations(self, child: int) -> Iterator[tuple[str, ...]]:
        """Yield the discrete parents' labels for each row of the arrays of `child`."""
        return product(*self.get_discrete_parents(child).values())

    def compute_configuration_indices(self, child: int, columns: Sequence[NDArray[Any]]) -> Ints:
        """Return each data row's configuration index. Discrete `columns` hold label indices."""
        return self.compute_cell_indices(self.get_discrete_parents(child), columns)

    def compute_cell_indices(
        self, variables: Collection[int], columns: Sequence[NDArray[Any]]
    ) -> Ints:
        """Return each row's mixed-radix index over `variables`; the last varies fastest."""
        arities = [len(self.labels[variable] or ()) for variable in variables]
        # The narrowest integer type makes the passes several times faster.
        index = np.zeros(len(columns[0]), np.min_scalar_type(math.prod(arities)))
        for variable, arity in zip(variables, arities, strict=True):
            index *= arity
            np.add(index, columns[variable], out=index, casting="unsafe")
        return index.astype(np.int64)


@dataclass(frozen=True, slots=True, eq=False)
class Network:
    """`nodes[v]` is the distribution of variable v of `dag`. `notes` are messages from fitting."""

    dag: Dag
    nodes: tuple[NetworkNode, ...]
    notes: tuple[str, ...] = ()

    def build_layout(self) -> NetworkLayout:
        labels = (node.labels if isinstance(node, DiscreteNode) else None for node in self.nodes)
        return NetworkLayout(self.dag, tuple(labels))


def create_node(labels: tuple[str, ...] | None, rows: Floats) -> NetworkNode:
    """Each row is probabilities or, if `labels` is None, intercept, coefficients and deviation."""
    if labels is None:
        return GaussianNode(rows[:, 0], rows[:, 1:-1], rows[:, -1])
    return DiscreteNode(labels, rows)
