"""Log-determinant cuts: the row is recomputed from the stored correlation matrix A.

Let G be a computed Cholesky factor of a matrix B of `size` rows, with a diagonal near 1. Then
G G' = B + E, and the spectral norm of E is below `shift = size * (size + 2) * 2^-52` (Higham, 2002,
theorem 10.3). So G G' is above A in the positive semidefinite order if B is A + shift * I, and
below A if B is A - shift * I. Residual variances and determinants are monotone in that order.
"""

import math

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.checker.errors import require_condition
from distbn.compiled.kernel import kernel, subroutine
from distbn.model.families import Families

# It exceeds the relative error of a logarithm, followed by an exactly rounded sum.
_LOGARITHM_MARGIN = 2.0**-48


class LogDeterminantCut:
    """A family's coefficient is at most minus the log variance of its child given its parents.

    A complete DAG's variances multiply to det A, and removing a parent lowers no variance.
    """

    def __init__(self, members: Ints, matrix_words: Ints) -> None:
        size = len(members)
        require_condition(
            size > 0 and len(matrix_words) == size * (size - 1),
            f"A log-determinant cut on {size} variables has {len(matrix_words)} matrix words.",
        )
        self.members, self.max_variable = members, int(members[-1])
        self._entries = matrix_words.astype("<i4").view("<f8")
        self._shift = size * (size + 2) * 2.0**-52
        factor = np.zeros((size, size))
        require_condition(
            _factorize_matrix(self._build_matrix(1 - self._shift), factor),
            "The matrix of a log-determinant cut is not positive definite.",
        )
        log_determinant = 2 * math.fsum(map(math.log, factor.diagonal().tolist()))
        self.rhs = -log_determinant * (1 + _LOGARITHM_MARGIN)

    def add_penalties(self, families: Families, multiplier: float, penalties: Floats) -> None:
        matrix = self._build_matrix(1 + self._shift)
        _add_variance_penalties(families, self.members, matrix, multiplier, penalties)

    def add_log_determinants(
        self, remaining: Ints, moves: Ints, multiplier: float, totals: Floats
    ) -> None:
        """Add `multiplier` times an upper bound on a log determinant to `totals[state, v]`.

        Its rows are v, which is a bit of `moves[state]`, and the members not in `remaining[state]`.
        """
        matrix = self._build_matrix(1 + self._shift)
        _add_prefix_determinants(self.members, matrix, remaining, moves, multiplier, totals)

    def _build_matrix(self, diagonal_value: float) -> Floats:
        matrix = np.diag(np.full(len(self.members), diagonal_value))
        rows, columns = np.tril_indices(len(matrix), -1)
        matrix[rows, columns] = matrix[columns, rows] = self._entries
        return matrix


@kernel
def _factorize_matrix(matrix: Floats, factor: Floats) -> bool:
    """Return whether the Cholesky factor exists."""
    rows = np.arange(len(matrix))
    for last in range(len(rows)):
        _append_factor_row(matrix, rows, last, factor)
    # A NaN propagates to all later rows.
    return bool(factor[-1, -1] > 0)


@subroutine
def _append_factor_row(matrix: Floats, rows: Ints, last: int, factor: Floats) -> float:
    """Compute row `last` of the Cholesky factor of the submatrix at `rows`, given the earlier rows.

    Return its diagonal entry, or NaN if this or an earlier pivot is not positive.
    """
    for column in range(last + 1):
        value = matrix[rows[last], rows[column]]
        for inner in range(column):
            value -= factor[last, inner] * factor[column, inner]
        if column < last:
            factor[last, column] = value / factor[column, column]
        else:
            factor[last, last] = math.sqrt(value) if value > 0 else math.nan
    return float(factor[last, last])


@subroutine
def _bound_log_variance(root: float) -> float:
    """Round the logarithm of `root` squared up. No exact variance exceeds 1, so NaN gives 0."""
    return 2 * math.log(root) * (1 - _LOGARITHM_MARGIN) if root < 1 else 0.0


@kernel
def _add_variance_penalties(
    families: Families, members: Ints, matrix: Floats, multiplier: float, penalties: Floats
) -> None:
    offsets, _, _, starts, parents = families
    positions = np.full(len(offsets), -1)
    for position in range(len(members)):
        positions[members[position]] = position
    rows, factor = np.zeros(len(members), np.int64), np.zeros_like(matrix)
    for child in members:
        for family in range(offsets[child], offsets[child + 1]):
            last = 0
            for slot in range(starts[family], starts[family + 1]):
                if positions[parents[slot]] >= 0:
                    rows[last] = positions[parents[slot]]
                    _append_factor_row(matrix, rows, last, factor)
                    last += 1
            rows[last] = positions[child]
            root = _append_factor_row(matrix, rows, last, factor)
            penalties[family] -= multiplier * _bound_log_variance(root)


@kernel
def _add_prefix_determinants(
    members: Ints, matrix: Floats, remaining: Ints, moves: Ints, multiplier: float, totals: Floats
) -> None:
    rows, factor = np.zeros(len(members), np.int64), np.zeros_like(matrix)
    for state in range(len(remaining)):
        last, log_determinant = 0, 0.0
        for position in range(len(members)):
            if not remaining[state] >> members[position] & 1:
                rows[last] = position
                root = _append_factor_row(matrix, rows, last, factor)
                log_determinant += _bound_log_variance(root)
                last += 1
        for variable in range(totals.shape[1]):
            totals[state, variable] += multiplier * log_determinant
        for position in range(len(members)):
            if moves[state] >> members[position] & 1:
                rows[last] = position
                root = _append_factor_row(matrix, rows, last, factor)
                totals[state, members[position]] += multiplier * _bound_log_variance(root)
