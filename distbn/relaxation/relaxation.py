"""The LP relaxation, solved by column generation over the families."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from distbn.arrays import Bools, Floats, Ints
from distbn.model.cuts import Cut
from distbn.model.families import Families
from distbn.options.parameters.relaxation import RelaxationParameters
from distbn.relaxation.dual import Dual, compute_lagrangian_bound, compute_trivial_dual
from distbn.relaxation.highs import LinearProgram
from distbn.relaxation.point import build_lp_point
from distbn.relaxation.rows import build_rows, compute_adjusted_scores
from distbn.relaxation.sparsify import sparsify_rows

_NO_FAMILY = -1
# A coefficient takes 8 bytes and is copied a few times per round, within half of the memory limit.
_BYTES_PER_ENTRY = 64


class Relaxation:
    """A restricted LP, against which all `families` are priced.

    After `solve`, `dual` holds proved bounds; `point` and `objective` are for heuristic use only.
    The first columns are artificial, one per variable, with cost `penalty` and coefficient 0 in
    every cut. They keep the LP feasible for any subset of the families. `memory` is in bytes.
    """

    def __init__(
        self, families: Families, penalty: float, memory: int, parameters: RelaxationParameters
    ) -> None:
        variable_count = families.variable_count
        self.families = families
        self.cuts: list[Cut] = []
        self._rows = build_rows(families, [])
        self._scales = np.zeros(0)
        self._row_ages = np.zeros(0, np.int64)
        self._columns = np.full(variable_count, _NO_FAMILY)
        self._column_ages = np.zeros(variable_count, np.int64)
        # Costs are relative to each variable's best score, which keeps their magnitudes small.
        self._best_scores = families.scores[families.offsets[:-1]]
        self._penalty = penalty
        self._parameters = parameters
        self._max_entries = max(memory // _BYTES_PER_ENTRY, parameters.min_entry_capacity)
        self._lp = LinearProgram(variable_count, parameters)
        all_variables = np.arange(variable_count)
        self._lp.add_columns(
            np.full(variable_count, -penalty), all_variables, all_variables, np.ones(variable_count)
        )
        self._entering_families = np.zeros(0, np.int64)
        self._pricing_effort = self._solve_count = 0
        self.dual: Dual = compute_trivial_dual(families)
        self.weights: Floats = np.zeros(families.family_count)
        self.objective = self.dual.bound

    @property
    def effort(self) -> int:
        return self._lp.effort + self._pricing_effort

    @property
    def solve_count(self) -> int:
        """The number of calls of `solve`."""
        return self._solve_count

    @property
    def iteration_count(self) -> int:
        """The number of simplex iterations, those of `estimate_objectives_without` included."""
        return self._lp.iteration_count

    @property
    def point(self) -> Families:
        return build_lp_point(self.families, self.weights)

    @property
    def fractional_count(self) -> int:
        """The number of variables whose weight is not on a single family."""
        return self.families.variable_count - int((self.weights > 1 - 1e-6).sum())

    @property
    def is_priced_out(self) -> bool:
        """Whether the LP is solved, and no family outside it could raise its objective."""
        return self.objective > -np.inf and not len(self._entering_families)

    def add_cuts(self, cuts: Iterable[Cut]) -> None:
        """Add the `cuts` that are not yet in the LP, within the memory limit."""
        known_cuts = set(self.cuts)
        new_cuts = self._limit_cuts_to_memory(
            [cut for cut in dict.fromkeys(cuts) if cut not in known_cuts]
        )
        rows = build_rows(self.families, new_cuts)
        nonempty_rows = np.flatnonzero(np.diff(rows.starts))
        if not len(nonempty_rows):
            return
        added_cuts = [new_cuts[row] for row in nonempty_rows.tolist()]
        starts = rows.starts[nonempty_rows]
        scales = 1 / np.maximum.reduceat(rows.values, starts).astype(np.float64)
        rows = rows._replace(starts=np.append(starts, rows.starts[-1]), rhs=rows.rhs[nonempty_rows])
        is_integer = np.array([cut.has_integer_coefficients for cut in added_cuts])
        rows, lp_rows = sparsify_rows(self.families, rows, is_integer, self._columns)
        self._lp.add_rows(lp_rows, scales)
        self.cuts += added_cuts
        self._rows = self._rows.concatenate_rows(rows)
        self._scales = np.concatenate((self._scales, scales))
        self._row_ages = np.concatenate((self._row_ages, np.zeros(len(added_cuts), np.int64)))
        self._pricing_effort += 15_000 * len(new_cuts) + 20 * len(rows.values)

    def _limit_cuts_to_memory(self, cuts: list[Cut]) -> list[Cut]:
        """Keep the rows that fit: first the few with real coefficients, then the shortest.

        A row has at most one entry per family of a member.
        """
        capacity = self._max_entries - len(self._rows.values)
        family_counts = np.diff(self.families.offsets)
        if len(cuts) * self.families.family_count <= capacity:
            return cuts
        lengths = np.array([family_counts.take(cut.members).sum() for cut in cuts], np.int64)
        is_integer = np.array([cut.has_integer_coefficients for cut in cuts], np.int64)
        ranked = np.lexsort((lengths, is_integer))
        selected = np.sort(ranked[np.cumsum(lengths[ranked]) <= capacity])
        return [cuts[index] for index in selected.tolist()]

    def add_families(self, family_indices: Ints) -> None:
        column_count = len(family_indices)
        rows = self._rows.select_submatrix(
            np.arange(len(self.cuts)), family_indices, self.families.family_count
        )
        entry_rows = np.repeat(np.arange(len(self.cuts)), np.diff(rows.starts))
        child = self.families.child[family_indices]
        self._lp.add_columns(
            np.maximum(
                self.families.scores[family_indices] - self._best_scores[child], -2 * self._penalty
            ),
            np.concatenate((np.arange(column_count), rows.columns)),
            np.concatenate((child, entry_rows + self.families.variable_count)),
            np.concatenate((np.ones(column_count), rows.values * self._scales[entry_rows])),
        )
        self._columns = np.concatenate((self._columns, family_indices))
        self._column_ages = np.concatenate((self._column_ages, np.zeros(column_count, np.int64)))

    def add_missing_families(self, family_indices: Ints) -> None:
        """Let the families that have no column yet enter the LP at the next `solve`."""
        candidates = np.union1d(self._entering_families, family_indices)
        self._entering_families = np.setdiff1d(candidates, self._columns)

    def solve(self) -> None:
        """Add the columns that the previous pricing selected, solve the LP, and price again."""
        if len(self._entering_families):
            self.add_families(self._entering_families)
        solution = self._lp.solve()
        self._solve_count += 1
        variable_count = self.families.variable_count
        multipliers = (
            np.nan_to_num(solution.row_duals[variable_count:], posinf=0.0).clip(0) * self._scales
        )
        self.dual = compute_lagrangian_bound(self.families, self.cuts, self._rows, multipliers)
        previous_objective = self.objective
        self.objective = solution.objective + float(self._best_scores.sum())
        # Ages stay constant while the objective does, or cuts would be deleted and added in cycles.
        min_progress = self._parameters.min_progress_fraction * self._penalty
        age_increment = int(abs(previous_objective - self.objective) > min_progress)
        weights = np.zeros(self.families.family_count + 1)
        weights[self._columns] = solution.values
        self.weights = weights[:-1]
        self._row_ages = np.where(multipliers > 0, 0, self._row_ages + age_increment)
        self._column_ages = np.where(
            solution.reduced_costs > -1e-7, 0, self._column_ages + age_increment
        )
        self._entering_families = self._entering_families[:0]
        if self.objective > -np.inf:
            self._entering_families = self._price_families(
                multipliers, solution.row_duals[:variable_count]
            )
        self._pricing_effort += 300_000 + 4 * len(self._rows.values) + 10 * len(weights)

    def _price_families(self, multipliers: Floats, variable_duals: Floats) -> Ints:
        families = self.families
        thresholds = np.repeat(variable_duals + self._best_scores, np.diff(families.offsets))
        gains = np.append(
            compute_adjusted_scores(families.scores, self._rows, multipliers) - thresholds, 0.0
        )
        gains[self._columns] = 0.0
        return select_best_per_variable(
            families,
            np.flatnonzero(gains > 1e-9),
            gains,
            self._parameters.max_entering_families_per_variable,
        )

    def remove_inactive(self) -> None:
        """Delete rows and columns that have reached their maximum age. Call right after `solve`."""
        variable_count = self.families.variable_count
        basic_columns, slack_rows = self._lp.get_basis()
        stale_rows = (self._row_ages >= self._parameters.max_row_age) & slack_rows[variable_count:]
        if stale_rows.any():
            self._lp.delete_rows(np.flatnonzero(stale_rows) + variable_count)
            kept_indices = np.flatnonzero(~stale_rows)
            self.cuts = [self.cuts[row] for row in kept_indices.tolist()]
            family_count = self.families.family_count
            self._rows = self._rows.select_submatrix(
                kept_indices, np.arange(family_count), family_count
            )
            self._scales, self._row_ages = self._scales[kept_indices], self._row_ages[kept_indices]
        is_expired = self._column_ages >= self._parameters.max_column_age
        is_inactive = is_expired | (self._columns == _NO_FAMILY)
        self._delete_columns(is_inactive & ~basic_columns)

    def _delete_columns(self, is_deleted: Bools) -> None:
        is_deleted[: self.families.variable_count] = False
        if is_deleted.any():
            self._lp.delete_columns(np.flatnonzero(is_deleted))
            self._columns = self._columns[~is_deleted]
            self._column_ages = self._column_ages[~is_deleted]

    def restrict_families(self, kept_indices: Ints) -> None:
        """Restrict `families` to `kept_indices`, which must include a family of each variable."""
        new_indices = np.full(self.families.family_count + 1, _NO_FAMILY)
        new_indices[kept_indices] = np.arange(len(kept_indices))
        self._rows = self._rows.select_submatrix(
            np.arange(len(self.cuts)), kept_indices, self.families.family_count
        )
        self.families = self.families.select_families(kept_indices)
        self.weights = self.weights[kept_indices]
        self.dual = replace(self.dual, reduced_costs=self.dual.reduced_costs[kept_indices])
        entering_families = new_indices[self._entering_families]
        self._entering_families = entering_families[entering_families != _NO_FAMILY]
        # Deleting a basic column would invalidate the basis, so `remove_inactive` deletes it later.
        is_dropped = (new_indices[self._columns] == _NO_FAMILY) & (self._columns != _NO_FAMILY)
        self._lp.set_upper_bounds(np.flatnonzero(is_dropped), 0.0)
        self._columns = new_indices[self._columns]

    def estimate_objectives_without(
        self, exclusion_masks: list[Bools], iteration_limit: int
    ) -> list[float]:
        """Estimate the objective without the families of each mask, then restore the LP."""
        basis, objectives = self._lp.get_basis(), []
        for is_excluded in exclusion_masks:
            columns = np.flatnonzero(np.append(is_excluded, False)[self._columns])
            self._lp.set_upper_bounds(columns, 0.0)
            objectives.append(
                self._lp.run_simplex(iteration_limit) + float(self._best_scores.sum())
            )
            self._lp.set_upper_bounds(columns, np.inf)
            self._lp.set_basis(*basis)
        self._lp.run_simplex(iteration_limit)
        return objectives

    def get_basis(self) -> tuple[tuple[Cut, ...], Ints]:
        """Return the tight cuts and the basic families, as arguments for `load_basis`."""
        columns, slack_rows = self._lp.get_basis()
        tight_rows = np.flatnonzero(~slack_rows[self.families.variable_count :])
        family_indices = self._columns[columns]
        tight_cuts = tuple(self.cuts[row] for row in tight_rows.tolist())
        return tight_cuts, family_indices[family_indices != _NO_FAMILY]

    def load_basis(self, cuts: Iterable[Cut], basic_families: Ints, extra_families: Ints) -> None:
        """Initialize a new relaxation from the result of `get_basis`.

        `basic_families` may be empty. `extra_families` are added as nonbasic columns.
        """
        self.add_families(np.union1d(basic_families, extra_families))
        self.add_cuts(cuts)
        if len(basic_families):
            row_count = self.families.variable_count + len(self.cuts)
            self._lp.set_basis(
                np.isin(self._columns, basic_families), np.zeros(row_count, np.bool_)
            )


def select_best_per_variable(
    families: Families, family_indices: Ints, values: Floats, max_count: int
) -> Ints:
    """Select from `family_indices` each variable's `max_count` families of largest `values`."""
    ranked = family_indices[np.lexsort((-values[family_indices], families.child[family_indices]))]
    child = families.child[ranked]
    return ranked[np.arange(len(ranked)) - np.searchsorted(child, child) < max_count]
