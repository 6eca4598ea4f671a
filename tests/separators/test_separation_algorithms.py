import math

import numpy as np
import pytest
from scipy.optimize import linprog

from distbn.compiled.random import create_random_state
from distbn.options.parameters.separation import SeparationParameters
from distbn.relaxation.cuts.cluster import ClusterCut
from distbn.relaxation.cuts.local import LocalCut
from distbn.relaxation.dual import compute_trivial_dual
from distbn.separators.clusters import separate_clusters
from distbn.separators.dual_ascent import run_dual_ascent
from distbn.separators.local_cuts import separate_local_cuts
from distbn.separators.lookahead import find_lookahead_clusters
from tests.support.cuts import (
    compute_activity,
    compute_naive_coefficient,
    create_random_point,
    separate_all_cuts,
)
from tests.support.reference import (
    create_families,
    create_random_scores,
    enumerate_dags,
    list_subsets,
    solve_by_subset_dp,
)

PARAMETERS = SeparationParameters()


def test_separated_cuts_are_violated_and_valid_for_all_dags():
    all_families = [(v, parents) for v in range(5) for parents in list_subsets(set(range(5)) - {v})]
    index = {family: position for position, family in enumerate(all_families)}
    dags = np.array([[index[family] for family in enumerate(dag)] for dag in enumerate_dags(5)])
    assert len(dags) == 29_281
    cut_types = set()
    for seed in range(40):
        families, point = create_random_point(seed, 5)
        for cut in separate_all_cuts(families, point):
            cut_types.add((type(cut), getattr(cut, "k", None)))
            assert compute_activity(cut, point) > cut.rhs
            row = np.array([compute_naive_coefficient(cut, *family) for family in all_families])
            assert row[dags].sum(axis=1).max() == cut.rhs
    assert cut_types == {(ClusterCut, 1), (ClusterCut, 2), (LocalCut, None)}


@pytest.mark.parametrize("seed", range(30))
def test_local_cut_is_found_exactly_when_point_is_outside_dag_polytope(seed):
    families, point = create_random_point(seed, 4)
    entries = [f for f in range(point.family_count) if point.get_parents(f)]
    uses = [
        [dag[point.child[f]] == point.get_parents(f) for dag in enumerate_dags(4)] for f in entries
    ]
    min_cover_weight = linprog(np.ones(543), -np.array(uses, float), -point.scores[entries]).fun
    cuts, _ = separate_local_cuts(families, point, [(0, 1, 2, 3)], math.inf, PARAMETERS)
    assert bool(cuts) == (min_cover_weight > 1 + PARAMETERS.min_local_violation)


@pytest.mark.parametrize("seed", range(30))
def test_cluster_cut_is_found_exactly_when_one_is_violated(seed):
    _, point = create_random_point(seed, 6)
    max_violation = max(
        compute_activity(ClusterCut(c), point) - len(c) + 1
        for c in list_subsets(range(6))
        if len(c) > 1
    )
    assert bool(separate_clusters(point, 200, PARAMETERS)) == (
        max_violation > PARAMETERS.min_cluster_violation
    )


@pytest.mark.parametrize("seed", range(4))
def test_dual_ascent_decreases_valid_bound_monotonically(seed):
    scores = create_random_scores(seed, 9)
    families = create_families(scores)
    duals = [compute_trivial_dual(families), *run_dual_ascent(families, PARAMETERS)]
    bounds = [dual.bound for dual in duals]
    assert np.diff(bounds).max() < 1e-9
    assert solve_by_subset_dp(scores) - 1e-9 <= bounds[-1] < bounds[0] - 1


def test_lookahead_returns_nested_clusters_by_descending_gain():
    # The best families of 0 and 1 form a cycle. The second best of 0 extends that cycle through 2.
    families = create_families(
        [{(1,): 0, (2,): -1, (): -9}, {(0,): 0, (): -20}, {(1,): 0, (): -30}]
    )
    reduced_costs = compute_trivial_dual(families).reduced_costs
    clusters, _ = find_lookahead_clusters(
        families, reduced_costs, create_random_state(0), 10**6, PARAMETERS
    )
    assert [cluster.members for cluster in clusters] == [(0, 1, 2), (0, 1)]
