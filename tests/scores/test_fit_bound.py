"""The bounds on the fit given a subset of the columns, compared with naive likelihoods."""

import numpy as np
import pytest

from distbn.options.score_spec import ScoreSpec
from distbn.scores.factory import create_scorers
from tests.support.naive_scores import (
    compute_local_score,
    create_continuous_dataset,
    create_discrete_dataset,
)
from tests.support.reference import list_subsets

METADATA = {"weights": np.linspace(0.5, 2, 80), "intervened": {2: np.arange(20)}}
CONTINUOUS = create_continuous_dataset(0, 6, 80, **METADATA)
DISCRETE = create_discrete_dataset(0, [2, 3, 2, 4, 2, 2], 80, **METADATA)


def create_fit_bound(dataset):
    scorer_set = create_scorers(dataset, ScoreSpec("loglik"))
    return scorer_set.get_score_bound(np.full(6, 5)).get_fit_bound(0)


def compute_fit(dataset, child, parents):
    return compute_local_score(dataset, ScoreSpec("loglik"), child, tuple(parents))


def encode_masks(parent_sets):
    return np.array([sum(1 << parent for parent in parents) for parents in parent_sets])


@pytest.mark.parametrize("dataset", [DISCRETE, CONTINUOUS])
@pytest.mark.parametrize("child", [0, 2])
def test_bound_fits_is_tight_upper_bound(dataset, child):
    parent_sets = list_subsets({*range(6)} - {child})
    fits = create_fit_bound(dataset).bound_fits(child, encode_masks(parent_sets))
    margins = fits - [compute_fit(dataset, child, parents) for parents in parent_sets]
    assert 0 <= margins.min() <= margins.max() < 1e-7


def test_select_branch_parents_returns_free_parent_with_largest_loss():
    parent_sets = list_subsets({0, 1, 3, 4, 5}, min_size=2)
    free_sets = [parents[1:] for parents in parent_sets]
    masks = encode_masks(parent_sets), encode_masks(free_sets)
    expected = [
        min(free, key=lambda parent: compute_fit(CONTINUOUS, 2, {*parents} - {parent}))
        for parents, free in zip(parent_sets, free_sets, strict=True)
    ]
    assert create_fit_bound(CONTINUOUS).select_branch_parents(2, *masks).tolist() == expected


@pytest.mark.parametrize("dataset", [DISCRETE, CONTINUOUS])
def test_joint_bound_is_fit_of_complete_dag_with_intervened_variable_first(dataset):
    order = [2, 0, 1, 3, 4, 5]
    expected = sum(compute_fit(dataset, order[index], order[:index]) for index in range(1, 6))
    assert 0 <= create_fit_bound(dataset).joint - expected < 1e-6
