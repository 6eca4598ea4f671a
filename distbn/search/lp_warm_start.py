"""Builds the LP of a subproblem, on any worker."""

import numpy as np

from distbn.arrays import Ints
from distbn.model.families import Families
from distbn.relaxation.dual import Dual, compute_trivial_dual
from distbn.relaxation.relaxation import Relaxation, select_best_per_variable
from distbn.search.component_state import ComponentState
from distbn.search.subproblem import Subproblem


def build_relaxation(
    state: ComponentState,
    families: Families,
    active_families: Ints,
    subproblem: Subproblem,
    dual: Dual | None = None,
) -> Relaxation:
    """Start from the subproblem's cuts and basis, or else from the cuts of `dual`.

    `families` are the component's families at the indices `active_families`.
    """
    dual, parameters = dual or compute_trivial_dual(families), state.parameters.node
    gap = max(dual.bound - state.cutoff, 0.0)
    penalty = min(parameters.artificial_cost_factor * gap + 1, parameters.max_artificial_cost)
    relaxation = Relaxation(families, penalty, state.problem.memory, state.parameters.relaxation)
    best_indices = select_best_per_variable(
        families,
        np.arange(families.family_count),
        -dual.reduced_costs,
        parameters.initial_columns_per_variable,
    )
    initial_columns = np.concatenate(
        (best_indices, families.offsets[1:] - 1, state.find_incumbent_indices(active_families))
    )
    basic_indices = np.flatnonzero(np.isin(active_families, subproblem.basic_families))
    relaxation.load_basis(subproblem.cuts or dual.cuts, basic_indices, initial_columns)
    return relaxation
