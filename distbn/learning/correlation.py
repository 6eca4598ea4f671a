"""Computes the matrix from which the separation of log-determinant cuts starts."""

import numpy as np

from distbn.model.correlation import Correlation
from distbn.model.dataset import ContinuousColumn, Dataset
from distbn.options.parameters.log_determinant import LogDeterminantParameters
from distbn.scores.gaussian.moments import compute_moments, get_row_weights


def compute_correlation(
    dataset: Dataset, parameters: LogDeterminantParameters
) -> Correlation | None:
    """Return None if the number of non-constant continuous columns is outside the limits."""
    columns = {
        variable: column.values
        for variable, column in enumerate(dataset.columns)
        if isinstance(column, ContinuousColumn) and not column.is_constant
    }
    if not parameters.min_variables <= len(columns) <= parameters.max_variables:
        return None
    scatter = compute_moments(np.array([*columns.values()]), get_row_weights(dataset)).scatter
    # A variance can underflow if the weights span many orders of magnitude.
    deviations = np.sqrt(np.where(scatter.diagonal() > 0, scatter.diagonal(), np.inf))
    matrix = np.tril(scatter / deviations[:, None] / deviations, -1)
    matrix = matrix + matrix.T
    # Shrinking toward the identity makes the matrix of collinear columns positive definite.
    max_norm = 1 - parameters.min_eigenvalue
    matrix *= max_norm / max(max_norm, -np.linalg.eigvalsh(matrix)[0])
    return Correlation(np.array([*columns]), matrix + np.eye(len(matrix)))
