import numpy as np
import pytest

from distbn.options.parameters.relaxation import RelaxationParameters
from distbn.relaxation.cuts.cluster import ClusterCut
from distbn.relaxation.relaxation import Relaxation
from distbn.relaxation.rows import build_rows
from distbn.relaxation.sparsify import sparsify_rows
from tests.support.cuts import RealValuedCut
from tests.support.reference import create_families, create_random_scores, list_subsets

FAMILIES = create_families(create_random_scores(0, 6))
CLUSTERS = list_subsets(range(6), min_size=2)


def solve_relaxation(cuts):
    relaxation = Relaxation(FAMILIES, 1000.0, 2**30, RelaxationParameters())
    relaxation.add_families(np.arange(FAMILIES.family_count))
    relaxation.add_cuts(cuts)
    relaxation.solve()
    return relaxation


def test_counters_include_strong_branching_iterations():
    relaxation = solve_relaxation(map(ClusterCut, CLUSTERS))
    iteration_count = relaxation.iteration_count
    assert iteration_count > 0
    relaxation.estimate_objectives_without([relaxation.weights > 0], 100)
    assert relaxation.iteration_count > iteration_count
    assert relaxation.solve_count == 1


def test_real_valued_cuts_give_same_bound_as_integer_multiples():
    expected = solve_relaxation(map(ClusterCut, CLUSTERS)).dual.bound
    actual = solve_relaxation(RealValuedCut(members, 0.375) for members in CLUSTERS).dual.bound
    assert actual == pytest.approx(expected)
    assert actual < solve_relaxation([]).dual.bound - 1


def test_sparsify_rows_rewrites_only_integer_rows():
    rows = build_rows(FAMILIES, [ClusterCut(tuple(range(6)))] * 2)
    columns = np.concatenate((np.full(6, -1), np.arange(FAMILIES.family_count)))
    actual, _ = sparsify_rows(FAMILIES, rows, np.array([True, False]), columns)
    # The rewritten row lists only the six empty parent sets.
    assert np.diff(actual.starts).tolist() == [6, FAMILIES.family_count - 6]
    assert actual.rhs.tolist() == [-1, 5]
