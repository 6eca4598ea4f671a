"""The checker's subset DP. tests/global_bound/test_subset_dp.py compares it with brute force."""

import numpy as np
import pytest

from distbn.checker.errors import InvalidCertificateError
from distbn.checker.global_subsets import _list_log_determinants
from tests.support.global_bounds import create_random_problem, create_unrestricted_problem
from tests.support.subset_dp import compute_checker_bound, create_linear_dataset


@pytest.mark.parametrize("count", [1, 2, 6])
def test_log_determinants_match_naive(count):
    rng = np.random.default_rng(0)
    columns, log_squares = rng.normal(size=(20, count)), rng.normal(size=count)
    expected = []
    for mask in range(1 << count):
        members = [v for v in range(count) if mask >> (count - 1 - v) & 1]
        log_determinant = np.linalg.slogdet(columns[:, members].T @ columns[:, members])[1]
        expected.append(3 + log_determinant + log_squares[members].sum())
    triangle = np.ascontiguousarray(np.linalg.qr(columns, mode="r"))
    assert _list_log_determinants(triangle, log_squares, 3.0) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("categorical", "all continuous"),
        ("mixed", "all continuous"),
        ("collinear", "singular values"),
        ("wide", "singular values"),
    ],
)
def test_bound_is_rejected_when_table_is_unsupported(kind, reason):
    with pytest.raises(InvalidCertificateError, match=reason):
        compute_checker_bound(create_random_problem("bic", kind, 0))


def test_bound_uses_smaller_arrays_when_memory_is_low():
    problem = create_unrestricted_problem(create_linear_dataset(0, 9), "bic")
    assert compute_checker_bound(problem, memory=4000) == pytest.approx(problem.optimum, abs=1e-7)
    with pytest.raises(MemoryError):
        compute_checker_bound(problem, memory=1000)
