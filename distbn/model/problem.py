"""The input of a solver."""

from dataclasses import dataclass

import numpy as np

from distbn.arrays import Ints
from distbn.errors import InputError
from distbn.model.constraint import Constraint
from distbn.model.correlation import Correlation
from distbn.model.families import Families, ParentSets
from distbn.model.family_lookup import find_selection
from distbn.model.solution import compute_selection_score
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS, Parameters

ABSOLUTE_TOLERANCE = 1e-6
RELATIVE_TOLERANCE = 1e-13


@dataclass(frozen=True, slots=True)
class Problem:
    """Find the best acyclic selection of `families` that satisfies `constraint`.

    `memory` is each worker's budget in bytes. `keep_proof` records the steps that a certificate
    needs. `known_optimum` is an optimal selection, for debugging: the solver then raises
    `AssertionError` at the first step that excludes it. `correlation` enables log-determinant cuts.
    """

    families: Families
    constraint: Constraint | None = None
    seed: int = 0
    memory: int = 2**31
    keep_proof: bool = False
    known_optimum: Ints | None = None
    parameters: Parameters = DEFAULT_PARAMETERS
    correlation: Correlation | None = None

    def is_feasible(self, families: Families, selection: Ints) -> bool:
        """Test an acyclic selection of `families`, which are on all of the problem's variables."""
        constraint = self.constraint
        return constraint is None or constraint.is_satisfied_by(families.get_parent_sets(selection))

    def find_feasible_selection(self, parent_sets: ParentSets) -> Ints | None:
        """Return the selection of a DAG, or None if it is infeasible or uses an unknown family."""
        selection = find_selection(self.families, parent_sets)
        if selection is None or not self.is_feasible(self.families, selection):
            return None
        return selection


class NoAcyclicSelectionError(InputError):
    """Each of `variables` needs another of them as a parent."""

    def __init__(self, variables: tuple[int, ...]) -> None:
        super().__init__(variables)
        self.variables = variables


def find_acyclic_selection(families: Families) -> Ints:
    """Return an acyclic selection, which is the empty graph if possible. It uses no kernel."""
    selection = np.full(families.variable_count, -1)
    available = np.flatnonzero(np.diff(families.starts) == 0)[::-1]
    while len(available):
        selection[families.child[available]] = available
        if (selection >= 0).all():
            return selection
        unassigned_before = np.concatenate(([0], np.cumsum(selection[families.parents] < 0)))
        is_ready = (np.diff(unassigned_before[families.starts]) == 0) & (
            selection[families.child] < 0
        )
        available = np.flatnonzero(is_ready)[::-1]
    if (selection < 0).any():
        raise NoAcyclicSelectionError(tuple(np.flatnonzero(selection < 0).tolist()))
    return selection


def compute_tolerance(score: float, variable_fraction: float) -> float:
    """Return the gap that counts as closed, in a component with this fraction of the variables."""
    return ABSOLUTE_TOLERANCE * variable_fraction + RELATIVE_TOLERANCE * abs(score)


def is_gap_closed(bound: float, score: float) -> bool:
    """Without an incumbent, `score` is minus infinity, and only such a bound closes the gap."""
    return bound <= score + (compute_tolerance(score, 1.0) if score > -np.inf else 0.0)


def compute_infeasibility_cutoff(families: Families) -> float:
    """Return a value below every selection's score. A bound at most this proves infeasibility."""
    min_score = compute_selection_score(families, families.offsets[1:] - 1)
    return min_score - 1.0 - 1e-9 * abs(min_score)
