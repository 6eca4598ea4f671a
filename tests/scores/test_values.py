"""The scores of single families, compared with their definitions."""

import math
from dataclasses import replace

import numpy as np
import pytest

from distbn.errors import InputError
from distbn.model.dataset import ContinuousColumn, Dataset
from distbn.options.score_spec import ScoreSpec
from tests.support.enumeration import (
    score_families,
)
from tests.support.naive_scores import (
    DISCRETE_SCORES,
    compute_local_score,
    create_categorical,
    create_continuous_dataset,
    create_discrete_dataset,
)


def assert_matches_definition(dataset, spec, seed, max_parents=5, sample_count=12):
    rng, variable_count, families = np.random.default_rng(seed), len(dataset.columns), []
    is_continuous = [isinstance(column, ContinuousColumn) for column in dataset.columns]
    for child in rng.integers(variable_count, size=sample_count).tolist():
        candidates = [
            v
            for v in range(variable_count)
            if v != child and (is_continuous[child] or not is_continuous[v])
        ]
        families.append(
            (child, rng.permutation(candidates)[: rng.integers(max_parents + 1)].tolist())
        )
    expected = [compute_local_score(dataset, spec, *family) for family in families]
    assert score_families(dataset, spec, families) == pytest.approx(expected, rel=1e-10, abs=1e-7)


def create_interventions(row_count):
    return {1: np.arange(0, row_count, 5), 2: np.arange(row_count // 3, row_count), 4: np.arange(7)}


@pytest.mark.parametrize("name", DISCRETE_SCORES)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_discrete_scores_match_definition(name, is_weighted):
    weights = np.random.default_rng(0).integers(1, 5, 150).astype(float) if is_weighted else None
    dataset = create_discrete_dataset(
        1, [2, 3, 5, 2, 9, 4], 150, 0.3, weights, create_interventions(150)
    )
    assert_matches_definition(dataset, ScoreSpec(name, ess=2.5), seed=2, sample_count=20)


@pytest.mark.parametrize("name", ["bic", "bdeu", "bds", "k2"])
@pytest.mark.parametrize(
    ("arities", "row_count", "weights"),
    [
        pytest.param([40, 3, 300, 2, 33, 34], 700, None, id="high arity"),
        pytest.param([2, 3, 2, 2], 4000, None, id="repeated rows"),
        pytest.param(
            [2, 3, 50, 2, 4], 200, lambda rng: rng.random(200) * 3, id="fractional weights"
        ),
        pytest.param(
            [2, 3, 2, 4], 90, lambda rng: rng.integers(1, 10**6, 90) * 1.0, id="large weights"
        ),
    ],
)
def test_each_counting_kernel_matches_definition(name, arities, row_count, weights):
    weights = weights and weights(np.random.default_rng(0))
    dataset = create_discrete_dataset(3, arities, row_count, weights=weights)
    assert_matches_definition(dataset, ScoreSpec(name), seed=4, sample_count=8)


def test_score_matches_definition_when_cells_exceed_bitset_capacity():
    dataset = create_discrete_dataset(0, [9] * 7, 9000, noise=1.0)
    family = (0, [1, 2, 3, 4, 5, 6])
    expected = compute_local_score(dataset, ScoreSpec("bdeu"), *family)
    assert score_families(dataset, ScoreSpec("bdeu"), [family]) == pytest.approx(
        [expected], rel=1e-12
    )


@pytest.mark.parametrize("name", ["bic", "aic", "loglik", "bge"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_gaussian_scores_match_definition(name, is_weighted):
    weights = np.random.default_rng(0).random(120) * 3 if is_weighted else None
    dataset = create_continuous_dataset(5, 7, 120, 0, weights, create_interventions(120))
    assert_matches_definition(dataset, ScoreSpec(name), seed=6, sample_count=30)


@pytest.mark.parametrize("name", ["bic", "aic", "loglik"])
def test_conditional_gaussian_scores_match_definition(name):
    weights = np.random.default_rng(0).random(900) * 3
    dataset = create_continuous_dataset(8, 6, 900, 2, weights, create_interventions(900))
    assert_matches_definition(dataset, ScoreSpec(name), seed=8, sample_count=30)


@pytest.mark.parametrize("categorical_count", [0, 1])
def test_gaussian_scores_keep_precision_under_offsets_and_scales(categorical_count):
    dataset = create_continuous_dataset(9, 5, 200, categorical_count)
    exact = [np.round(column.values * 1024) for column in dataset.columns[1:]]

    def score_transformed(transforms):
        columns = [
            ContinuousColumn(f"x{v}", x * a + b)
            for v, (x, (a, b)) in enumerate(zip(exact, transforms, strict=True))
        ]
        transformed = Dataset((dataset.columns[0], *columns))
        return score_families(transformed, ScoreSpec(), [(4, [0, 1, 2, 3])])[0]

    expected = score_transformed([(1, 0)] * 4)
    assert score_transformed([(1, 1e15), (1, -1e12), (1, 1e9), (1, 4e15)]) == pytest.approx(
        expected, abs=1e-8
    )
    scaled = score_transformed([(1e-90, 0), (1e90, 0), (1, 0), (1e-60, 0)])
    assert scaled == pytest.approx(expected + 200 * math.log(1e60), abs=1e-8)


def test_score_is_finite_when_parent_is_constant_in_one_configuration():
    dataset = create_continuous_dataset(2, 3, 100, categorical_count=1)
    dose = np.where(dataset.columns[0].codes == 0, 0.1, dataset.columns[1].values)
    dataset = Dataset((dataset.columns[0], ContinuousColumn("dose", dose), dataset.columns[2]))
    expected = compute_local_score(dataset, ScoreSpec(), 2, [0, 1])
    assert score_families(dataset, ScoreSpec(), [(2, [0, 1])]) == pytest.approx([expected])
    with pytest.raises(InputError, match="'dose' has no finite score given 'v0'"):
        score_families(dataset, ScoreSpec(), [(1, [0])])


def test_score_is_zero_when_child_is_intervened_in_every_row():
    dataset = create_discrete_dataset(0, [2, 2], 50, intervened={1: np.arange(50)})
    scores = score_families(dataset, ScoreSpec(), [(1, [0]), (0, [1])])
    assert scores == pytest.approx([0, compute_local_score(dataset, ScoreSpec(), 0, [1])])


@pytest.mark.parametrize(
    ("name", "family", "message"),
    [
        ("bdeu", (0, []), "only categorical columns, but these are continuous: 'v1', 'v2'"),
        ("bge", (1, []), "only continuous columns, but these are categorical: 'v0'"),
        ("bic", (0, [2]), "'v2' -> 'v0'"),
    ],
)
def test_scorers_reject_unsupported_column_types(name, family, message):
    with pytest.raises(InputError, match=message):
        score_families(
            create_continuous_dataset(0, 3, 30, categorical_count=1),
            ScoreSpec(name),
            [family],
        )


def test_bic_rejects_normalised_weights():
    dataset = replace(create_discrete_dataset(0, [2, 2], 50), weights=np.full(50, 0.02))
    with pytest.raises(InputError, match="weights sum to 1,"):
        score_families(dataset, ScoreSpec(), [(0, [])])


@pytest.mark.parametrize("arguments", [("BIC2",), ("bdeu", 0), ("bdeu", math.nan), ("bdeu", "1")])
def test_score_spec_rejects_invalid_arguments(arguments):
    with pytest.raises(InputError, match=r"--score|--ess"):
        ScoreSpec(*arguments)


def test_rows_stay_distinct_when_only_last_of_many_columns_differs():
    rng = np.random.default_rng(0)
    copies = [create_categorical(f"v{v}", np.arange(90) % 3) for v in range(100)]
    dataset = Dataset((*copies, create_categorical("last", rng.random(90) < 0.3)))
    expected = compute_local_score(dataset, ScoreSpec(), 100, (0,))
    assert score_families(dataset, ScoreSpec(), [(100, (0,))]) == pytest.approx([expected])
