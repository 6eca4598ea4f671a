"""The `Constraint` that enforces a `ConstraintSet` during the search."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from distbn.arrays import Floats, Ints
from distbn.constraints.annealing import ArcAnnealer
from distbn.constraints.constraint_set import ConstraintSet
from distbn.constraints.separation import separate_constraint_cuts
from distbn.constraints.tree_annealing import TreeAnnealer
from distbn.model.cuts import Cut
from distbn.model.families import Families, ParentSets
from distbn.options.parameters.constraints import ConstraintParameters

type _Annealer = ArcAnnealer | TreeAnnealer


@dataclass(slots=True)
class GraphConstraint:
    """Checks only global constraints: the problem must contain only legal families."""

    constraints: ConstraintSet
    parameters: ConstraintParameters
    _annealers: tuple[Families, list[_Annealer]] | None = field(default=None, init=False)
    _call_count: int = field(default=0, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return GraphConstraint, (self.constraints, self.parameters)

    def is_satisfied_by(self, parents: ParentSets) -> bool:
        return self.constraints.is_globally_satisfied_by(parents)

    def separate_cuts(self, point: Families) -> list[Cut]:
        return list(separate_constraint_cuts(point, self.constraints, self.parameters))

    def find_solutions(
        self, families: Families, family_priorities: Floats, incumbent: Ints | None
    ) -> Iterator[Ints]:
        # Each call has a new seed, and some calls ignore the incumbent.
        self._call_count = seed = self._call_count + 1
        is_guided = family_priorities is not families.scores
        parameters = self.parameters
        start = None if seed % parameters.restart_period == 0 else incumbent
        effort_limit = min(
            parameters.max_annealing_effort,
            parameters.annealing_effort_per_family * families.family_count,
        )
        if is_guided:
            effort_limit = int(effort_limit * parameters.guided_effort_fraction) + 1
        for annealer in self._get_annealers(families):
            selection = annealer.find_selection(
                start, family_priorities if is_guided else None, effort_limit, seed
            )
            if selection is not None:
                yield selection
                if self.is_satisfied_by(families.get_parent_sets(selection)):
                    return

    def _get_annealers(self, families: Families) -> list[_Annealer]:
        cached, constraints = self._annealers, self.constraints
        if cached is None or cached[0] is not families:
            annealers: list[_Annealer] = [ArcAnnealer(families, constraints, self.parameters)]
            if (
                constraints.has_single_parents
                and constraints.has_degree_limit
                and constraints.max_degree > 1
            ):
                annealers.insert(0, TreeAnnealer(families, constraints, self.parameters))
            cached = self._annealers = families, annealers
        return cached[1]
