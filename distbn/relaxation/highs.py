"""The restricted LP inside HiGHS: maximise `costs @ x`, with x >= 0 and rows bounded above."""

from typing import NamedTuple

import highspy
import numpy as np

from distbn.arrays import Bools, Floats, Ints
from distbn.options.parameters.relaxation import RelaxationParameters
from distbn.relaxation.rows import SparseRows

_BASIC = highspy.HighsBasisStatus.kBasic
_AT_LOWER = highspy.HighsBasisStatus.kLower
_AT_UPPER = highspy.HighsBasisStatus.kUpper
_OPTIONS = {
    "output_flag": False,
    "threads": 1,
    "presolve": "off",
    "solver": "simplex",
    # The rows are already scaled. HiGHS selects the primal or dual simplex method according to
    # which basis is still feasible. Steepest edge halves the iterations on these degenerate LPs.
    "simplex_scale_strategy": 0,
    "simplex_strategy": 0,
    "simplex_dual_edge_weight_strategy": 2,
    "dual_feasibility_tolerance": 1e-8,
}
_DUAL_SIMPLEX = 1


class LpSolution(NamedTuple):
    """The output of one solve. No value is used as a bound."""

    objective: float
    values: Floats
    row_duals: Floats
    reduced_costs: Floats


class LinearProgram:
    """An LP whose first `variable_count` rows constrain each variable's columns to sum to 1.

    `effort` and `iteration_count` accumulate over all simplex runs.
    """

    def __init__(self, variable_count: int, parameters: RelaxationParameters) -> None:
        self._parameters = parameters
        self._highs = highspy.Highs()
        for option, value in _OPTIONS.items():
            _check_status(self._highs.setOptionValue(option, value))
        self._highs.changeObjectiveSense(highspy.ObjSense.kMaximize)
        ones, zeros = np.ones(variable_count), np.zeros(variable_count, np.int32)
        _check_status(self._highs.addRows(variable_count, ones, ones, 0, zeros, zeros, ones))
        self.effort = self.iteration_count = self._incomplete_solve_count = 0

    def add_rows(self, rows: SparseRows, scales: Floats) -> None:
        values = rows.values * np.repeat(scales, np.diff(rows.starts))
        row_count = len(scales)
        lower, upper = np.full(row_count, -np.inf), rows.rhs * scales
        starts = rows.starts[:-1].astype(np.int32)
        _check_status(
            self._highs.addRows(row_count, lower, upper, len(values), starts, rows.columns, values)
        )

    def add_columns(self, costs: Floats, columns: Ints, rows: Ints, values: Floats) -> None:
        """Add columns with coefficients in coordinate format. The first new column has index 0."""
        column_count = len(costs)
        order = np.argsort(columns, kind="stable")
        starts = np.searchsorted(columns[order], np.arange(column_count)).astype(np.int32)
        lower, upper = np.zeros(column_count), np.full(column_count, np.inf)
        indices = rows[order].astype(np.int32)
        _check_status(
            self._highs.addCols(
                column_count, costs, lower, upper, len(values), starts, indices, values[order]
            )
        )

    def delete_rows(self, rows: Ints) -> None:
        _check_status(self._highs.deleteRows(len(rows), rows.astype(np.int32)))

    def delete_columns(self, columns: Ints) -> None:
        _check_status(self._highs.deleteCols(len(columns), columns.astype(np.int32)))

    def set_upper_bounds(self, columns: Ints, upper: float) -> None:
        column_count = len(columns)
        bounds = np.zeros(column_count), np.full(column_count, upper)
        _check_status(self._highs.changeColsBounds(column_count, columns.astype(np.int32), *bounds))

    def run_simplex(self, iteration_limit: int) -> float:
        """Run at most `iteration_limit` iterations from the current basis; return the objective."""
        self._highs.setOptionValue("simplex_iteration_limit", iteration_limit)
        if self._highs.run() == highspy.HighsStatus.kError:
            self._highs.clearSolver()
            self._highs.run()
        info = self._highs.getInfo()
        iteration_count = max(0, info.simplex_iteration_count)
        self.iteration_count += iteration_count
        self.effort += 200_000 + (8 + iteration_count) * self._iteration_effort
        return info.objective_function_value

    def solve(self) -> LpSolution:
        """Solve within `max_solve_effort`. The objective of an incomplete solve is minus infinity.

        The simplex method can stall on a degenerate LP. It is then restarted once without a basis.
        If it stalls again, its solution is reported as complete, which weakens the Lagrangian bound
        but cannot invalidate it.
        """
        iteration_limit = self._parameters.max_solve_effort // self._iteration_effort + 100
        objective = self.run_simplex(iteration_limit)
        stall_iteration_count = self._parameters.max_iterations_per_row * self._highs.getNumRow()
        max_incomplete_solves = stall_iteration_count // iteration_limit + 1
        is_truncated = self._highs.getModelStatus() == highspy.HighsModelStatus.kIterationLimit
        self._incomplete_solve_count = (
            self._incomplete_solve_count + 1
            if is_truncated and self._incomplete_solve_count < 2 * max_incomplete_solves
            else 0
        )
        solution = self._highs.getSolution()
        arrays = [
            np.array(values, np.float64)
            for values in (solution.col_value, solution.row_dual, solution.col_dual)
        ]
        if self._incomplete_solve_count == max_incomplete_solves:
            self._highs.clearSolver()
            self._highs.setOptionValue("simplex_strategy", _DUAL_SIMPLEX)
        return LpSolution(-np.inf if self._incomplete_solve_count else objective, *arrays)

    @property
    def _iteration_effort(self) -> int:
        # An iteration reads most of a small LP, but only a small fraction of a large one.
        nonzero_count = self._highs.getNumNz()
        return 10_000 + nonzero_count // 2 + min(3 * nonzero_count, 80_000)

    def get_basis(self) -> tuple[Bools, Bools]:
        """Return the masks of the basic columns and of the rows with a basic slack."""
        status, indices = self._highs.getBasicVariables()
        columns = np.zeros(self._highs.getNumCol(), np.bool_)
        rows = np.zeros(self._highs.getNumRow(), np.bool_)
        if status == highspy.HighsStatus.kError:
            return columns, ~rows
        columns[indices[indices >= 0]] = True
        rows[-1 - indices[indices < 0]] = True
        return columns, rows

    def set_basis(self, columns: Bools, rows: Bools) -> None:
        """Set the basis of the next solve. HiGHS completes a basis with too few elements."""
        basis = highspy.HighsBasis()
        basis.col_status = [_BASIC if is_basic else _AT_LOWER for is_basic in columns.tolist()]
        basis.row_status = [_BASIC if is_basic else _AT_UPPER for is_basic in rows.tolist()]
        basis.alien = bool(columns.sum() + rows.sum() != len(rows))
        self._highs.setBasis(basis)


def _check_status(status: highspy.HighsStatus) -> None:
    if status == highspy.HighsStatus.kError:
        raise RuntimeError(
            "Internal error: HiGHS returned status kError for a modification of the LP."
        )
