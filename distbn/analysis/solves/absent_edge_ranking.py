"""Ranks the edges that the incumbent lacks by the best DAG that contains them."""

from collections.abc import Iterable, Iterator

import numpy as np

from distbn.analysis.solves.family_arrays import build_arc_matrix
from distbn.analysis.solves.ranking import Ranking, RankingLimits
from distbn.analysis.solves.restricted_solve import RestrictedSolve
from distbn.analysis.solves.solve_batch import BatchInput
from distbn.arrays import Bools, Ints
from distbn.constraints.family_filters import count_marked_parents

type VariablePair = tuple[int, int]


class AbsentEdgeRanking(Ranking[VariablePair]):
    """Has one solve per child, which requires a parent from that child's remaining candidates.

    Only that child needs its dominated families.
    """

    def __init__(self, batch_input: BatchInput, limits: RankingLimits) -> None:
        super().__init__(batch_input, limits)
        arcs = build_arc_matrix(self.shared.families, self.incumbent)
        self._is_absent = ~(arcs | arcs.T)
        self._candidate_parents: dict[RestrictedSolve, tuple[int, Bools]] = {}
        for selection in batch_input.known_selections:
            self.submit_selection(selection)
        self.solves = [
            self._create_solve(child, is_candidate, batch_input.upper_bound)
            for child, is_candidate in enumerate(self._is_absent)
        ]

    def _compute_keys(self, selection: Ints) -> Iterable[VariablePair]:
        new_arcs = np.argwhere(build_arc_matrix(self.shared.families, selection) & self._is_absent)
        return [(min(arc), max(arc)) for arc in new_arcs.tolist()]

    def _create_successors(
        self, solve: RestrictedSolve, optimum: Ints
    ) -> Iterator[RestrictedSolve]:
        child, is_candidate = self._candidate_parents.pop(solve)
        is_candidate = is_candidate.copy()
        is_candidate[list(self.shared.families.get_parents(optimum[child]))] = False
        yield self._create_solve(child, is_candidate, solve.score)

    def _create_solve(self, child: int, is_candidate: Bools, bound: float) -> RestrictedSolve:
        families = self.shared.families
        child_indices = np.arange(*families.offsets[child : child + 2])
        candidate_counts = count_marked_parents(
            families.select_families(child_indices),
            np.broadcast_to(is_candidate, self._is_absent.shape),
        )
        has_candidate = candidate_counts > 0

        def list_families() -> Ints:
            is_included = self._is_undominated.copy()
            is_included[child_indices] = has_candidate
            return np.flatnonzero(is_included)

        solve = RestrictedSolve(self._relaxation, list_families, self.incumbent, bound)
        self._candidate_parents[solve] = child, is_candidate
        return solve
