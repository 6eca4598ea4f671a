"""Scoring and pruning a group's sets, in batches."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from distbn.arrays import Bools, Ints, SmallInts
from distbn.enumeration.lattice.group import ChildGroup
from distbn.enumeration.lattice.pruning import propagate_subset_scores, score_and_prune
from distbn.enumeration.lattice.store import (
    BEST,
    FULL,
    NONZERO_OFFSET,
    VALUE,
    StoreBuffer,
    SubsetStore,
    locate_entries,
)
from distbn.model.family_batch import FamilyBatch, build_batch_from_rows
from distbn.model.scorer import Scorer, SetValues, prepend_members, wrap_unbounded_values
from distbn.options.parameters.enumeration import LevelParameters
from distbn.scores.scorer_set import ScorerSet

# The cost of a family relative to one set value, since its parents need a value too.
FAMILY_COST_FACTOR = 1.6


class TaskStoppedError(Exception):
    """`should_stop()` became true during a task."""


class _StoreFullError(Exception):
    pass


class LevelCounts(NamedTuple):
    """Counts of sets visited and scored, and of families kept, open to supersets and degenerate."""

    visited_count: int = 0
    scored_count: int = 0
    kept_count: int = 0
    open_count: int = 0
    degenerate_count: int = 0

    def add_counts(self, other: LevelCounts) -> LevelCounts:
        return LevelCounts(*(a + b for a, b in zip(self, other, strict=True)))


class BatchResult(NamedTuple):
    """The undominated families, and the values of all sets, with NaN for those not scored."""

    families: FamilyBatch
    counts: LevelCounts
    values: SetValues


def estimate_visit_seconds(size: int) -> float:
    return 1e-9 * (15 + 8 * size + size * size)


def estimate_scoring_seconds(group: ChildGroup, scorer: Scorer, size: int) -> float:
    """Estimate the seconds to score one of the group's sets of `size` members."""
    variable_count = len(group.members.variables)
    if group.members.uses_set_values:
        return scorer.estimate_seconds(size, variable_count)
    return FAMILY_COST_FACTOR * scorer.estimate_seconds(size + len(group.required), variable_count)


class SubsetLattice:
    """Scores a group's sets by recursion from each set to its subsets with one member fewer.

    Subsets that are missing from the store are scored on demand, so the result for a set does not
    depend on this worker's previous tasks.
    """

    def __init__(
        self,
        group: ChildGroup,
        scorer_set: ScorerSet,
        should_stop: Callable[[], bool],
        store: SubsetStore,
        root_index: int,
        parameters: LevelParameters,
    ) -> None:
        self._group, self._members, self._scorer_set = group, group.members, scorer_set
        self._child, self._should_stop = int(group.members.variables[0]), should_stop
        self._nonconstant_required = scorer_set.drop_constant_variables(group.required)
        self._store, self._root, self._parameters = store, BEST * root_index, parameters

    def compute_batch_size(self, size: int) -> int:
        scorer, parameters = self._scorer_set.get_scorer(self._child), self._parameters
        seconds = estimate_visit_seconds(size) + estimate_scoring_seconds(self._group, scorer, size)
        return max(1, min(parameters.max_batch_size, int(parameters.batch_seconds / seconds)))

    def score_sets(
        self, sets: SmallInts, store_entries: bool, set_values: SetValues | None = None
    ) -> BatchResult:
        """Score and prune `sets`.

        `store_entries` saves their entries for the next level. `set_values` are their values, if
        another worker has computed them.
        """
        enlarge = False
        while True:
            buffer = self._store.buffer
            try:
                return self._score_batch(buffer, sets, store_entries, set_values)
            except _StoreFullError:
                self._store.replace_buffer(buffer, enlarge)
                enlarge = True

    def _score_batch(
        self,
        buffer: StoreBuffer,
        sets: SmallInts,
        store_entries: bool,
        set_values: SetValues | None,
    ) -> BatchResult:
        if self._should_stop():
            raise TaskStoppedError
        variables, indices = self._members.variables, np.empty(sets.size, np.int64)
        entries = self._resolve_entries(buffer, sets, store_entries, indices)
        best, products, open_sets = np.empty(sets.shape), np.empty(len(sets)), np.empty_like(sets)
        arguments = (self._members, buffer.fields, sets, entries, best, products)
        scored_count, missing_count = propagate_subset_scores(*arguments, open_sets, indices)
        if missing_count:
            targets, parents = _list_distinct_subsets(sets, entries, indices[:missing_count])
            marginals = self._compute_values(variables.take(parents)).values
            buffer.fields[targets + VALUE] = marginals + NONZERO_OFFSET
        is_open = products > 0
        if set_values is None or np.isnan(set_values.values[is_open]).any():
            set_values = _scatter_values(self._compute_values(open_sets[:scored_count]), is_open)
        scores, cell_counts = np.empty(sets.size), np.asarray(set_values.cell_counts, np.int64)
        kept_count, open_count, degenerate_count = score_and_prune(
            *arguments, set_values.values, cell_counts, store_entries, indices, scores
        )
        counts = LevelCounts(
            len(sets),
            scored_count,
            kept_count,
            open_count,
            degenerate_count * self._members.is_degeneracy_monotone,
        )
        parents = prepend_members(
            self._group.required, variables.take(_omit_members(sets, indices[:kept_count]))
        )
        families = build_batch_from_rows(
            variables.take(sets.take(indices[:kept_count])), scores[:kept_count].copy(), parents
        )
        return BatchResult(families, counts, set_values)

    def _resolve_entries(
        self, buffer: StoreBuffer, sets: SmallInts, store_entries: bool, missing: Ints
    ) -> Ints:
        """Return the store offsets of the subsets, after scoring those that are not `READY`."""
        set_count, size = sets.shape
        entries = np.empty((set_count + 1, size + 1), np.int64)
        # In a group of one child, every subset contains the child, which is the first member.
        arguments = (
            len(self._members.variables),
            sets,
            int(not self._members.uses_set_values),
            store_entries,
        )
        missing_count = locate_entries(
            buffer.fields, buffer.used, self._root, *arguments, entries, missing
        )
        if missing_count == FULL:
            raise _StoreFullError
        if missing_count:
            _, subsets = _list_distinct_subsets(sets, entries, missing[:missing_count])
            step = self.compute_batch_size(size - 1)
            for start in range(0, len(subsets), step):
                self._score_batch(
                    buffer, subsets[start : start + step], store_entries=True, set_values=None
                )
        return entries

    def _compute_values(self, sets: SmallInts) -> SetValues:
        if not len(sets):
            return wrap_unbounded_values(np.empty(0))
        if self._members.uses_set_values:
            return self._scorer_set.compute_set_values(self._child, sets)
        return self._scorer_set.score_families(
            self._child, prepend_members(self._nonconstant_required, sets[:, 1:])
        )


def _scatter_values(values: SetValues, is_scored: Bools) -> SetValues:
    if len(values.values) == len(is_scored):
        return values
    scattered = wrap_unbounded_values(np.full(len(is_scored), np.nan))
    scattered.values[is_scored], scattered.cell_counts[is_scored] = values
    return scattered


def _omit_members(sets: SmallInts, indices: Ints) -> SmallInts:
    """Return, for each index `m * size + j`, set m without its j-th member."""
    size = sets.shape[1]
    omitted, columns = (indices % size)[:, None], np.arange(size - 1)
    return sets.take(indices[:, None] - omitted + columns + (columns >= omitted))


def _list_distinct_subsets(sets: SmallInts, entries: Ints, indices: Ints) -> tuple[Ints, SmallInts]:
    """Return distinct subsets with their offsets, sorted so that common prefixes are adjacent."""
    targets, first = np.unique(entries[divmod(indices, sets.shape[1])], return_index=True)
    return targets, _omit_members(sets, indices[first])
