"""The root relaxation that bounds and warm-starts every solve of a batch."""

import math
from dataclasses import dataclass

from distbn.analysis.solves.family_arrays import compute_minimum_by_child
from distbn.arrays import Ints
from distbn.model.cuts import Cut
from distbn.model.problem import Problem, compute_tolerance
from distbn.relaxation.dual import Dual


def compute_improvement_threshold(score: float) -> float:
    """Return the largest value that ties with `score`, which may be minus infinity."""
    return score + compute_tolerance(score, 1.0) if score > -math.inf else score


def exceeds_score(bound: float, score: float) -> bool:
    return bound > compute_improvement_threshold(score)


@dataclass(frozen=True, slots=True)
class SharedRelaxation:
    """`cuts` and `basic_families` are an LP basis, and `dual` covers all families of `problem`.

    The cuts and the dual must be valid under the constraint of every solve that uses them.
    """

    problem: Problem
    cuts: tuple[Cut, ...]
    basic_families: Ints
    dual: Dual

    def restrict_to_families(self, indices: Ints, cutoff: float) -> tuple[float, Ints]:
        """Return a dual bound on the DAGs that use only the families at `indices`.

        Also return the indices that remain after reduced-cost fixing with `cutoff`.
        """
        families, reduced_costs = self.problem.families, self.dual.reduced_costs
        min_costs = compute_minimum_by_child(families, indices, reduced_costs)
        bound = self.dual.bound - math.fsum(min_costs.tolist())
        if bound == -math.inf:
            return bound, indices[:0]
        extra_costs = reduced_costs[indices] - min_costs[families.child[indices]]
        return bound, indices[bound - extra_costs >= cutoff]
