"""One worker's access to the greedy kernels: their table, its callback, and exact rescoring."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts, Words
from distbn.compiled.callback import export_callback
from distbn.enumeration.greedy.neighbourhood_table import (
    CALLBACK_ADDRESS,
    HAS_FAILED,
    EffortModel,
    NeighbourhoodTable,
)
from distbn.enumeration.greedy.selection import select_parents
from distbn.enumeration.lattice.lattice import FAMILY_COST_FACTOR, TaskStoppedError
from distbn.enumeration.workspace import ScoringWorkspace

type Family = tuple[int, tuple[int, ...]]
#: Scores by child and ascending parents.
type FamilyScores = dict[Family, float]

_MODELLED_SIZE_COUNT = 7


class FamilySearch:
    """Holds the `table` for families of up to `max_parents` parents; `max_size` is its width."""

    def __init__(self, workspace: ScoringWorkspace, max_parents: int | None) -> None:
        plan, parameters = workspace.plan, workspace.plan.parameters.neighbourhoods
        self._plan, self._should_stop = plan, workspace.should_stop
        self._scorer_set, self._neighbour_scorer = workspace.scorer_set, workspace.neighbour_scorer
        self._scores: FamilyScores = {}
        self._error: BaseException | None = None
        variable_count, data = len(plan.required), plan.regression_data
        required_counts = plan.rules.required.sum(axis=1)
        optional_counts = np.minimum(
            plan.rules.allowed.sum(axis=1), parameters.max_optional_parents
        )
        max_sizes = np.minimum(plan.rules.limits, required_counts + optional_counts)
        if max_parents is not None:
            max_sizes = np.minimum(max_sizes, max_parents)
        has_constant_parent = plan.rules.required[:, plan.scorer_set.traits.is_constant].any(axis=1)
        is_regressed = data.is_regressed & ~has_constant_parent
        max_sizes[is_regressed] = np.minimum(max_sizes[is_regressed], data.max_size)
        self.max_size = int(max(1, max_sizes.max(), required_counts.max()))
        slot_bytes = 4 * variable_count + 17
        self._modelled_slot_count = min(parameters.max_slots, parameters.max_bytes // slot_bytes)
        slot_count = max(1, min(self._modelled_slot_count, plan.memory_bytes // 8 // slot_bytes))
        self._scorer_seconds = self._estimate_scorer_seconds()
        self.table = NeighbourhoodTable(
            is_allowed=np.ascontiguousarray(plan.rules.allowed),
            required_counts=required_counts,
            max_sizes=max_sizes,
            is_regressed=is_regressed,
            keys=np.zeros(slot_count, np.uint64),
            scores=np.empty(slot_count),
            gains=np.empty((slot_count, variable_count), np.float32),
            is_from_scorer=np.zeros(slot_count, np.bool_),
            request=np.zeros(self.max_size, np.int32),
            control=np.zeros(2, np.int64),
            regression=data.create_regression(self._scorer_set, self.max_size),
            effort=self._create_effort_model(None),
        )

    @classmethod
    @contextmanager
    def open_search(
        cls, workspace: ScoringWorkspace, max_parents: int | None
    ) -> Iterator[FamilySearch]:
        """Yield the worker's instance. Kernels may use its table only within this context."""
        key = ("family search", max_parents)
        search = workspace.cache.get(key) or cls(workspace, max_parents)
        workspace.cache[key] = search
        with export_callback(search._fill_slot) as address:
            search.table.control[CALLBACK_ADDRESS] = address
            try:
                yield search
                search._raise_callback_error()
            except BaseException:
                if search.table.control[HAS_FAILED]:
                    workspace.cache.clear()
                raise

    @property
    def seconds(self) -> float:
        """The estimated effort since `reset_effort`."""
        return float(self.table.effort.seconds[0])

    def reset_effort(self, modelled_keys: Words | None = None) -> None:
        """`modelled_keys` is the `table.effort.keys` of the job that this one continues."""
        self.table = self.table._replace(effort=self._create_effort_model(modelled_keys))

    def add_effort(self, seconds: float) -> None:
        self.table.effort.seconds[0] += seconds

    def check_interruption(self) -> None:
        """Call this after each kernel. Raise the scorer's error, or `TaskStoppedError`."""
        self._raise_callback_error()
        if self._should_stop():
            raise TaskStoppedError

    def select_parents(
        self, child: int, parents: SmallInts, size: int, ranks: Ints, strategy: int, max_size: int
    ) -> tuple[int, int]:
        """Call the kernel of the same name, and check for an interruption."""
        result = select_parents(self.table, child, parents, size, ranks, strategy, max_size)
        self.add_effort(self._plan.parameters.neighbourhoods.selection_overhead_seconds)
        self.check_interruption()
        return result

    def rescore_family(self, child: int, parents: Sequence[int]) -> tuple[tuple[int, ...], float]:
        """Return the ascending parents and the scorer's score.

        `parents` starts with the required ones. Its last items are dropped while it is degenerate.
        """
        for size in range(len(parents), -1, -1):
            family = child, tuple(sorted(parents[:size]))
            if family not in self._scores:
                self.check_interruption()
                if len(self._scores) >= self._plan.parameters.neighbourhoods.max_slots:
                    self._scores.clear()
                no_extension = np.empty((1, 0), np.int32)
                scores = self._scorer_set.score_extensions(*family, no_extension)
                self._scores[family] = float(scores[0])
            if math.isfinite(self._scores[family]):
                break
        return family[1], self._scores[family]

    def _raise_callback_error(self) -> None:
        if self._error:
            raise self._error

    def _fill_slot(self, child: int, size: int, slot: int) -> None:
        table = self.table
        try:
            self.check_interruption()
            parents = tuple(sorted(table.request[:size].tolist()))
            table.scores[slot] = self._neighbour_scorer.score_neighbourhood(
                child, parents, size < table.max_sizes[child], table.gains[slot]
            )
        except BaseException as error:
            self._error, table.control[HAS_FAILED] = error, 1

    def _create_effort_model(self, keys: Words | None) -> EffortModel:
        return EffortModel(
            seconds=np.zeros(1),
            keys=np.zeros(self._modelled_slot_count, np.uint64) if keys is None else keys.copy(),
            factored=np.zeros(self.max_size, np.int32),
            factored_count=np.zeros(1, np.int64),
            scorer_seconds=self._scorer_seconds,
        )

    def _estimate_scorer_seconds(self) -> Floats:
        plan, sizes = self._plan, np.arange(_MODELLED_SIZE_COUNT)
        variable_count = len(plan.required)
        seconds_per_set = np.zeros((len(self._scorer_set.scorers) or 1, len(sizes)))
        for row, scorer in zip(seconds_per_set, self._scorer_set.scorers, strict=False):
            row[:] = [scorer.estimate_seconds(size + 2, variable_count) for size in sizes.tolist()]
        set_counts = plan.rules.allowed.sum(axis=1)[:, None] + sizes * sizes
        seconds = FAMILY_COST_FACTOR * set_counts * seconds_per_set[self._scorer_set.scorer_indices]
        return plan.parameters.neighbourhoods.scorer_overhead_seconds + seconds
