"""The search for a violated log-determinant cut, and the matrix that it starts from."""

import numpy as np
import pytest

from distbn.learning.correlation import compute_correlation
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from distbn.relaxation.cuts.log_determinant import LogDeterminantCut
from distbn.separators.log_determinants import compute_log_variance_gradient, maximize_violation
from tests.support.exact_scores import create_dataset, create_ill_conditioned_values
from tests.support.log_determinants import (
    FORCED_PARAMETERS,
    compute_dense_row,
    create_all_families,
    create_random_cut,
)

MEMBERS = (0, 1, 3, 4)


def create_point(seed):
    families = create_all_families(5)
    weights = np.random.default_rng(seed).dirichlet(np.full(16, 0.3), 5).ravel()
    return families._replace(scores=weights)


@pytest.mark.parametrize("seed", range(3))
def test_gradient_matches_naive(seed):
    point, matrix = create_point(seed), create_random_cut(seed, MEMBERS).matrix
    expected = np.zeros_like(matrix)
    for family in np.flatnonzero(np.isin(point.child, MEMBERS)):
        child = MEMBERS.index(point.child[family])
        parents = [MEMBERS.index(v) for v in point.get_parents(family) if v in MEMBERS]
        residual = np.eye(len(MEMBERS))[child]
        residual[parents] = -np.linalg.solve(
            matrix[np.ix_(parents, parents)], matrix[parents, child]
        )
        variance = residual @ matrix @ residual
        expected += point.scores[family] * np.outer(residual, residual) / variance
    gradient = compute_log_variance_gradient(point, np.array(MEMBERS), matrix)
    assert gradient == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_each_step_raises_the_violation_when_there_is_no_penalty(seed):
    point, start, violations = create_point(seed), create_random_cut(seed, MEMBERS).matrix, []
    for step_count in range(5):
        matrix = maximize_violation(point, np.array(MEMBERS), start, 0.0, step_count)
        cut = LogDeterminantCut.from_matrix(MEMBERS, matrix)
        violations.append(compute_dense_row(cut, point) @ point.scores - cut.rhs)
    assert (np.diff(violations) > 0).all()


def test_correlation_is_weighted_and_omits_constant_and_categorical_columns():
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(4, 30)), rng.integers(1, 4, 30)
    values[1] = 7.0
    dataset = create_dataset(values, [0, 1] * 15, weights=weights.astype(float))
    correlation = compute_correlation(dataset, FORCED_PARAMETERS.log_determinant)
    assert correlation.variables.tolist() == [0, 2, 3]
    assert correlation.matrix == pytest.approx(np.corrcoef(values[[0, 2, 3]].repeat(weights, 1)))
    assert compute_correlation(dataset, DEFAULT_PARAMETERS.log_determinant) is None


@pytest.mark.parametrize("kind", ["chain", "offsets", "units", "millions"])
@pytest.mark.parametrize("row_count", [3, 60])
def test_correlation_yields_a_cut_when_columns_are_collinear(kind, row_count):
    dataset = create_dataset(create_ill_conditioned_values(kind, 0.0, row_count=row_count))
    correlation = compute_correlation(dataset, FORCED_PARAMETERS.log_determinant)
    assert LogDeterminantCut.from_matrix(tuple(range(5)), correlation.matrix) is not None
