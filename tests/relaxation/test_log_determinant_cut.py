"""The rows of the solver and of the checker, against exact arithmetic and all DAGs."""

import json
from decimal import Decimal

import numpy as np
import pytest

from distbn.checker.errors import InvalidCertificateError
from distbn.checker.lagrangian import compute_penalties
from distbn.model.family_lookup import find_selection
from distbn.relaxation.cuts.log_determinant import LogDeterminantCut
from distbn.relaxation.cuts.registry import decode_cut
from tests.support.log_determinants import (
    compute_dense_row,
    compute_exact_coefficient,
    compute_exact_determinant,
    compute_exact_logarithm,
    create_all_families,
    create_random_cut,
    decode_in_checker,
)
from tests.support.reference import enumerate_dags

MIN_EIGENVALUES = [0.9999999, 0.3, 1e-4, 1e-9, 2e-13]


@pytest.mark.parametrize("min_eigenvalue", MIN_EIGENVALUES)
@pytest.mark.parametrize("members", [(0, 1, 2, 3), (0, 2, 3)])
def test_cut_holds_for_all_dags(members, min_eigenvalue):
    cut, families = create_random_cut(0, members, min_eigenvalue), create_all_families(4)
    row = compute_dense_row(cut, families)
    max_activity = max(row[find_selection(families, dag)].sum() for dag in enumerate_dags(4))
    assert 0.98 * cut.rhs - 1e-6 < max_activity <= cut.rhs


@pytest.mark.parametrize("min_eigenvalue", MIN_EIGENVALUES)
@pytest.mark.parametrize("seed", range(3))
def test_checker_row_is_between_solver_row_and_exact_row(seed, min_eigenvalue):
    cut, families = create_random_cut(seed, (0, 1, 3, 4, 5), min_eigenvalue), create_all_families(6)
    checked = decode_in_checker(cut)
    solver_row = compute_dense_row(cut, families)
    checker_row = compute_penalties(families, [(checked, 1.0)])
    for family, child in enumerate(families.child.tolist()):
        exact = compute_exact_coefficient(cut, child, families.get_parents(family))
        assert 0 <= solver_row[family] <= checker_row[family]
        assert Decimal(checker_row[family]) <= exact
        tolerance = 2e-7 * (1 + float(exact)) + 1e-13 / min_eigenvalue * (1 + float(exact))
        assert solver_row[family] > float(exact) - tolerance
    exact_rhs = -compute_exact_logarithm(compute_exact_determinant(cut, cut.members))
    assert exact_rhs <= Decimal(checked.rhs) <= Decimal(cut.rhs)


@pytest.mark.parametrize("entry", [1.0, 1 - 2**-52, -1.5, np.nan, np.inf])
def test_matrix_is_rejected_when_not_provably_positive_definite(entry):
    assert LogDeterminantCut.from_matrix((0, 1), np.full((2, 2), entry)) is None
    with pytest.raises(InvalidCertificateError, match="not positive definite"):
        decode_in_checker(LogDeterminantCut((0, 1), np.array([entry]).tobytes(), 1.0))


def test_checker_rejects_truncated_matrix():
    with pytest.raises(InvalidCertificateError, match="3 variables has 2 matrix words"):
        decode_in_checker(LogDeterminantCut((0, 1, 2), np.array([0.5]).tobytes(), 1.0))


def test_checker_accepts_matrix_word_at_int32_minimum():
    cut = LogDeterminantCut.from_matrix((0, 1), np.full((2, 2), 0.5 + 2.0**-22))
    assert -(2**31) in np.frombuffer(cut.packed_matrix, "<i4")
    assert decode_in_checker(cut).rhs == pytest.approx(cut.rhs)


def test_restricted_cut_has_the_principal_submatrix():
    cut = create_random_cut(0, (0, 2, 3, 5))
    restricted = cut.restrict_to_variables({1: 0, 2: 1, 5: 2})
    assert restricted.members == (1, 2)
    assert restricted.rhs == pytest.approx(-np.log(1 - cut.matrix[1, 3] ** 2))
    assert cut.restrict_to_variables({1: 0, 2: 1}) is None


def test_cut_round_trips_through_json():
    cut = create_random_cut(0, (0, 2, 3, 5))
    assert decode_cut(json.loads(json.dumps(cut.to_json()))) == cut
