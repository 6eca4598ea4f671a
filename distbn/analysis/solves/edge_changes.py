"""The best DAGs in which an edge is removed or an arc is reversed."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from distbn.analysis.solves.family_arrays import mark_families_without_arc
from distbn.analysis.solves.restricted_solve import RestrictedSolve
from distbn.analysis.solves.solve_batch import BatchInput, SolveBatch
from distbn.arrays import Ints


class EdgeChange(NamedTuple):
    """Forbids the arc from `tail` to `head`. The opposite arc is required or else forbidden."""

    tail: int
    head: int
    is_reversal: bool


class EdgeChangeBatch(SolveBatch):
    """Finds the best DAG under each change."""

    def __init__(self, batch_input: BatchInput, changes: Sequence[EdgeChange]) -> None:
        super().__init__(batch_input)
        self._seen_selections: set[bytes] = set()
        self.solves_by_change = {
            change: RestrictedSolve(
                self._relaxation,
                partial(self._list_families, change),
                self.incumbent,
                batch_input.upper_bound,
            )
            for change in changes
        }
        self.solves = list(self.solves_by_change.values())
        for selection in batch_input.known_selections:
            self.submit_selection(selection)

    def submit_selection(self, selection: Ints) -> None:
        if selection.tobytes() in self._seen_selections:
            return
        self._seen_selections.add(selection.tobytes())
        parents = self.shared.families.get_parent_sets(selection)
        for (tail, head, is_reversal), solve in self.solves_by_change.items():
            if tail not in parents[head] and (head in parents[tail]) == is_reversal:
                solve.submit_selection(selection)

    def _list_families(self, change: EdgeChange) -> Ints:
        """A dominated family can be optimal only for a child that is required to have a parent."""
        families, is_candidate = self.shared.families, self._is_undominated
        if change.is_reversal:
            is_candidate = is_candidate | (families.child == change.tail)
        return np.flatnonzero(is_candidate & mark_families_without_arc(families, *change))
