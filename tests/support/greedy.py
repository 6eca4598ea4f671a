"""Small instances for the greedy searches, and greedy parent selection as it is defined."""

import math
from functools import cache

import numpy as np
import pytest

from distbn.graphs.dag import Dag
from distbn.model.dataset import ContinuousColumn, Dataset
from distbn.options.score_spec import ScoreSpec
from distbn.scores.factory import create_scorers
from tests.support.enumeration import score_families
from tests.support.naive_scores import create_continuous_dataset, create_discrete_dataset


def create_dense_dataset(seed, variable_count, row_count, density=0.6, **keywords):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(variable_count, row_count))
    for v in range(variable_count):
        coefficients = rng.uniform(0.4, 1, v) * rng.choice([-1, 1], v) * (rng.random(v) < density)
        values[v] += coefficients @ values[:v]
        values[v] /= values[v].std()
    columns = (ContinuousColumn(f"v{v}", row) for v, row in enumerate(rng.permutation(values)))
    return Dataset(tuple(columns), **keywords)


def score_parity(child, parents):
    """A custom score that excludes some families, and also subsets of finite ones."""
    number = sum(int(name[1:]) ** 2 for name in (child, *parents))
    return -math.inf if parents and number % 5 == 0 else number % 7 - 1.5 * abs(len(parents) - 2)


INSTANCES = {
    "discrete bic": (create_discrete_dataset(2, [2, 2, 3] * 3, 1500, noise=0.2), "bic"),
    "discrete k2": (create_discrete_dataset(3, [2, 3] * 4, 500), "k2"),
    "dense": (create_dense_dataset(0, 9, 400), "bic"),
    "bge": (create_dense_dataset(1, 8, 200), "bge"),
    "interventions": (create_dense_dataset(2, 8, 300, intervened={1: np.arange(90)}), "aic"),
    "mixed": (create_continuous_dataset(0, 8, 400, 2), "bic"),
    "custom": (create_continuous_dataset(0, 7, 20), score_parity),
}


def create_score_function(dataset, name):
    """Return the score of a child and a frozen set of parents; -inf if it is degenerate."""
    scorer_set = create_scorers(dataset, ScoreSpec(name))

    @cache
    def compute_score(child, parents):
        traits = scorer_set.traits
        if traits.needs_continuous_child[[*parents]].any() and not traits.is_continuous[child]:
            return -math.inf
        return scorer_set.score_extensions(child, sorted(parents), np.empty((1, 0), np.int32))[0]

    return compute_score


def select_naively(compute_score, child, start, candidates, can_add=True, can_remove=True):
    """Return the score at which no addition or removal of one candidate gains."""
    parents = frozenset(start)
    while True:
        toggled = [v for v in candidates if (can_remove if v in parents else can_add)]
        neighbours = [parents, *(parents ^ {v} for v in toggled)]
        best = max(neighbours, key=lambda members: compute_score(child, members))
        if not compute_score(child, best) > compute_score(child, parents) + 1e-7:
            return compute_score(child, parents)
        parents = best


def assert_valid_solution(solution, dataset, name, rules, max_parents=None):
    Dag(dataset.variables, solution.parents).sort_topologically()
    for child, parents in enumerate(solution.parents):
        assert list(parents) == sorted(set(parents))
        assert {*np.flatnonzero(rules.required[child])} <= {*parents}
        assert rules.allowed[child, list(parents)].all()
        assert len(parents) <= min(rules.limits[child], max_parents or math.inf)
    scores = score_families(dataset, ScoreSpec(name), [*enumerate(solution.parents)])
    assert solution.score == pytest.approx(scores.sum(), abs=1e-6)
