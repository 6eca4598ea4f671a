import math

import numpy as np
import pytest

from distbn.heuristics.arc_index import build_arc_index
from distbn.heuristics.decoding import compute_min_regret_order
from tests.support.heuristics_reference import compute_order_score, create_constrained_scores
from tests.support.reference import create_families


def compute_naive_regret(families, family_priorities, placed, v):
    family_indices = range(families.offsets[v], families.offsets[v + 1])
    feasible_priorities = [
        family_priorities[f] for f in family_indices if placed >= set(families.get_parents(f))
    ]
    if not feasible_priorities:
        return (2, 0.0)
    return (
        (1, 0.0)
        if max(feasible_priorities) == -math.inf
        else (0, max(family_priorities[family_indices]) - max(feasible_priorities))
    )


@pytest.mark.parametrize("excluded_fraction", [0.0, 0.6, 1.0])
@pytest.mark.parametrize("variable_count", [2, 7, 8, 11])
def test_min_regret_order_is_feasible_and_minimizes_each_regret(variable_count, excluded_fraction):
    for seed in range(5):
        scores, rng = create_constrained_scores(seed, variable_count), np.random.default_rng(seed)
        families = create_families(scores)
        family_priorities = rng.normal(size=families.family_count)
        family_priorities[rng.random(len(family_priorities)) < excluded_fraction] = -np.inf
        order = compute_min_regret_order(families, family_priorities).tolist()
        assert sorted(order) == list(range(variable_count))
        assert compute_order_score(scores, order) > -math.inf
        for i in range(variable_count):
            regrets = [
                compute_naive_regret(families, family_priorities, set(order[:i]), v)
                for v in order[i:]
            ]
            assert regrets[0] == min(regrets)


def test_min_regret_order_is_permutation_when_no_dag_exists():
    families = create_families([{(1,): 0.0}, {(0,): 0.0}, {(): 0.0}, {}])
    assert sorted(compute_min_regret_order(families, families.scores)) == [0, 1, 2, 3]


def test_arc_index_lists_families_by_descending_score():
    families = create_families([*create_constrained_scores(0, 9, set_count=3), {(): 0.0}])
    expected = {}
    for f, child in enumerate(families.child):
        for parent in families.get_parents(f):
            expected.setdefault((parent, child), []).append(f)
    arcs = build_arc_index(families)
    assert len(arcs.child) == len(expected)
    assert expected == {
        (v, arcs.child[k]): arcs.family_indices[arcs.starts[k] : arcs.starts[k + 1]].tolist()
        for v in range(families.variable_count)
        for k in range(arcs.offsets[v], arcs.offsets[v + 1])
    }
