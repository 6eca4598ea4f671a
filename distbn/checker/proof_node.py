"""The checker's state for one node of the proof tree."""

import math
from dataclasses import dataclass

import numpy as np

from distbn.checker.certificate import ComponentId, DecisionPath
from distbn.checker.lagrangian import WeightedCuts, compute_lagrangian_bound, sum_rounding_up
from distbn.model.families import Families


@dataclass(slots=True)
class ProofNode:
    """Invariant: DAGs of `families` score at most `bound`, and the node's others `dropped_bound`.

    A DAG removed by symmetry breaking scores at most `symmetry_loss` more than a retained DAG.
    """

    component: ComponentId
    path: DecisionPath
    families: Families
    bound: float = math.inf
    dropped_bound: float = -math.inf
    symmetry_loss: float = 0.0

    def compute_total_bound(self) -> float:
        max_bound = max(self.bound, self.dropped_bound)
        return sum_rounding_up([max_bound, self.symmetry_loss]) if self.symmetry_loss else max_bound

    def tighten_bound(self, bound: float) -> None:
        self.bound = min(self.bound, bound)

    def apply_trivial_bound(self) -> None:
        """No DAG scores above the sum of each variable's best family."""
        offsets = self.families.offsets
        if (np.diff(offsets) == 0).any():
            self.tighten_bound(-math.inf)
        else:
            self.tighten_bound(sum_rounding_up(self.families.scores[offsets[:-1]].tolist()))

    def apply_lagrangian_bound(self, weighted_cuts: WeightedCuts, fixing_threshold: float) -> None:
        """Tighten `bound`, and drop the families whose bound is below `fixing_threshold`."""
        lagrangian = compute_lagrangian_bound(self.families, weighted_cuts, fixing_threshold)
        self.families = lagrangian.kept_families
        self.tighten_bound(lagrangian.bound)
        self.dropped_bound = max(self.dropped_bound, min(self.bound, lagrangian.dropped_bound))
        self.apply_trivial_bound()
