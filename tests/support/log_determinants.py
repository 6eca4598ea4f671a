"""Exact references for log-determinant cuts, and small problems that are forced to use them."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np

from distbn.checker.cuts import decode_cut
from distbn.learning.correlation import compute_correlation
from distbn.model.problem import Problem
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from distbn.options.score_spec import ScoreSpec
from distbn.relaxation.cuts.log_determinant import LogDeterminantCut
from tests.support.enumeration import enumerate_families
from tests.support.reference import create_families, list_subsets

FORCED_PARAMETERS = DEFAULT_PARAMETERS.override_values(
    log_determinant={"min_variables": 2, "min_gap_per_variable": 0.0, "min_root_effort": 0},
    core={"min_families_per_variable": 20, "families_per_variable": 10},
    order_graph_node={"max_direct_dp_variables": 0},
)


def create_random_cut(seed, members, min_eigenvalue=0.05):
    """Two eigenvalues of the matrix are about `min_eigenvalue`."""
    size = len(members)
    loadings = np.random.default_rng(seed).normal(size=(size, max(1, size - 2)))
    loadings /= np.linalg.norm(loadings, axis=1, keepdims=True)
    return LogDeterminantCut.from_matrix(members, (1 - min_eigenvalue) * loadings @ loadings.T)


def decode_in_checker(cut):
    words = np.frombuffer(cut.encode_for_certificate(), "<i4").astype(np.int64)
    return decode_cut(words, 2**30)


def create_all_families(variable_count):
    variables = set(range(variable_count))
    return create_families([dict.fromkeys(list_subsets(variables - {v}), 0.0) for v in variables])


def compute_exact_determinant(cut, variables):
    """Return the determinant of the cut's matrix on those of `variables` that are members."""
    positions = [index for index, member in enumerate(cut.members) if member in variables]
    rows = [[*map(Fraction, row)] for row in cut.matrix[np.ix_(positions, positions)].tolist()]
    for index, pivot_row in enumerate(rows):
        for row in rows[index + 1 :]:
            ratio = row[index] / pivot_row[index]
            row[:] = [a - ratio * b for a, b in zip(row, pivot_row, strict=True)]
    return math.prod((row[index] for index, row in enumerate(rows)), start=Fraction(1))


def compute_exact_logarithm(fraction):
    with localcontext(prec=50):
        return (Decimal(fraction.numerator) / fraction.denominator).ln()


def compute_exact_coefficient(cut, child, parents):
    family_determinant = compute_exact_determinant(cut, {child, *parents})
    return compute_exact_logarithm(compute_exact_determinant(cut, parents) / family_determinant)


def compute_dense_row(cut, families):
    family_indices, values = cut.compute_coefficients(families)
    row = np.zeros(families.family_count)
    row[family_indices] = values
    return row


def create_gaussian_problem(dataset, score="bic", parameters=FORCED_PARAMETERS, max_parents=None):
    max_parents = max_parents or len(dataset.columns) - 1
    return Problem(
        enumerate_families(dataset, ScoreSpec(score), max_parents).families,
        keep_proof=True,
        parameters=parameters,
        correlation=compute_correlation(dataset, parameters.log_determinant),
    )
