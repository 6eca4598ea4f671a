"""The solver's interface to constraints that are not expressible per parent set."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from distbn.arrays import Floats, Ints
from distbn.model.cuts import Cut
from distbn.model.families import Families, ParentSets


class Constraint(Protocol):
    """A condition on complete DAGs. It is picklable, and several threads may share it.

    Only `is_satisfied_by` is needed for correctness; the other methods speed up the search.
    """

    def is_satisfied_by(self, parents: ParentSets) -> bool:
        """Return whether the DAG `parents` satisfies the condition."""

    def separate_cuts(self, point: Families) -> Sequence[Cut]:
        """Return cuts that every feasible DAG satisfies and that `point` violates.

        `point` holds the families in the support of the LP solution, with their LP values as
        scores.
        """

    def find_solutions(
        self, families: Families, family_priorities: Floats, incumbent: Ints | None
    ) -> Iterable[Ints]:
        """Return acyclic selections from `families` that are likely to be feasible and score well.

        Larger `family_priorities` are better, and `incumbent` is the best known selection. If
        `family_priorities` is `families.scores` itself, the call may take longer, and repeated
        calls return different selections.
        """
