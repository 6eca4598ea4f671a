"""Searches for the matrix whose log-determinant cut a point violates the most."""

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.compiled.kernel import kernel
from distbn.model.families import Families
from distbn.relaxation.residual_variance import (
    build_member_positions,
    factorize_submatrix,
    gather_positions,
)


def maximize_violation(
    point: Families, members: Ints, start: Floats, divergence_weight: float, step_count: int
) -> Floats:
    """Return a correlation matrix S on `members` with a high penalised violation at `point`.

    The violation is `log det S - sum(x_f log Var_S(f))`, and the penalty is `divergence_weight`
    times `trace(S / start) - log det S`. A log variance is concave in S, so replacing it by its
    tangent gives a lower bound, which a matrix inverse maximises. No step lowers the objective.

    Raise `LinAlgError` if a matrix is singular in floating point.
    """
    matrix, prior = start, divergence_weight * np.linalg.inv(start)
    for _ in range(step_count):
        gradient = compute_log_variance_gradient(point, members, matrix)
        matrix = np.linalg.inv(gradient + prior)
        matrix = (1 + divergence_weight) / 2 * (matrix + matrix.T)
    if not (np.isfinite(matrix).all() and (matrix.diagonal() > 0).all()):
        raise np.linalg.LinAlgError("the matrix is not positive definite")
    deviations = np.sqrt(matrix.diagonal())
    return matrix / deviations[:, None] / deviations


@kernel
def compute_log_variance_gradient(point: Families, members: Ints, matrix: Floats) -> Floats:
    """Return the gradient of `sum(x_f log Var(f))` with respect to `matrix`.

    A family contributes `x_f b b' / Var(f)`, where b is 1 at its child, and minus the regression
    coefficients at its parents.
    """
    offsets, _, weights, starts, parents = point
    positions = build_member_positions(len(offsets) - 1, members)
    gradient, factor = np.zeros_like(matrix), np.empty_like(matrix)
    indices, residual = np.empty(len(members), np.int64), np.empty(len(members))
    for position in range(len(members)):
        for family in range(offsets[members[position]], offsets[members[position] + 1]):
            size = gather_positions(starts, parents, family, positions, position, indices)
            weight = weights[family] / factorize_submatrix(matrix, indices, size, factor)
            for row in range(size - 1, -1, -1):
                residual[row] = row == size - 1
                for later in range(row + 1, size):
                    residual[row] -= factor[later, row] * residual[later]
            for row in range(size):
                for column in range(size):
                    product = residual[row] * residual[column]
                    gradient[indices[row], indices[column]] += weight * product
    return gradient
