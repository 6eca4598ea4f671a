"""The best DAGs under several constraint sets, from the same families."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from distbn.analysis.solves.restricted_solve import RestrictedSolve
from distbn.analysis.solves.solve_batch import BatchInput, SolveBatch
from distbn.arrays import Ints
from distbn.constraints.constraint_set import ConstraintSet
from distbn.constraints.family_filters import find_legal_families
from distbn.constraints.graph_constraint import GraphConstraint
from distbn.model.parent_rules import ParentRules

# A constraint set holds matrices and there may be hundreds, so each is built on demand.
type ConstraintSetFactory = Callable[[], ConstraintSet]


def merge_parent_rules(factories: Sequence[ConstraintSetFactory]) -> ParentRules:
    """Return rules that keep every parent set that any of the constraint sets keeps."""
    merged = factories[0]().build_parent_rules()
    for factory in factories:
        rules = factory().build_parent_rules()
        merged = ParentRules(
            merged.allowed | rules.allowed,
            merged.required & rules.required,
            merged.protected | rules.protected | rules.required,
            np.maximum(merged.limits, rules.limits),
        )
    return merged


class ConstraintRelaxationBatch(SolveBatch):
    """Has one solve per constraint set.

    The incumbent must satisfy every set, and every set must imply the shared problem's constraint.
    """

    def __init__(self, batch_input: BatchInput, factories: Sequence[ConstraintSetFactory]) -> None:
        super().__init__(batch_input)
        for factory in factories:
            constraints = factory()
            constraint = None
            if constraints.has_global_constraints:
                constraint = GraphConstraint(constraints, self.shared.parameters.constraints)
            solve = RestrictedSolve(
                self._relaxation,
                partial(self._list_families, factory),
                self.incumbent,
                batch_input.upper_bound,
                constraint,
            )
            for selection in batch_input.known_selections:
                if constraints.is_satisfied_by(self.shared.families.get_parent_sets(selection)):
                    solve.submit_selection(selection)
            self.solves.append(solve)

    def _list_families(self, factory: ConstraintSetFactory) -> Ints:
        return find_legal_families(self.shared.families, factory())
