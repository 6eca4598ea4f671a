"""Bounds and subset pruning, compared with scoring every legal family and pruning naively."""

import math
from dataclasses import replace

import numpy as np
import pytest

from distbn.errors import InputError
from distbn.model.dataset import ContinuousColumn, Dataset
from distbn.model.parent_rules import ParentRules
from distbn.options.score_spec import ScoreSpec
from tests.support.enumeration import (
    convert_to_mapping,
    create_enumerator,
    enumerate_families,
    run_enumerator,
    score_families,
)
from tests.support.naive_scores import (
    DISCRETE_SCORES,
    compute_local_score,
    create_categorical,
    create_continuous_dataset,
    create_discrete_dataset,
    create_random_rules,
    iterate_legal_families,
    prune_families,
)


def assert_keeps_undominated_sets(dataset, spec, rules, max_parents):
    """If the coverage reports no parent limit, compare with the families of every size."""
    actual = enumerate_families(dataset, spec, max_parents, rules)
    covered_size = actual.coverage.max_parents
    assert covered_size in (None, max_parents)
    families = list(
        iterate_legal_families(dataset, rules, 99 if covered_size is None else max_parents)
    )
    scores = dict(zip(families, score_families(dataset, spec, families), strict=True))
    assert convert_to_mapping(actual) == pytest.approx(prune_families(scores, rules), abs=1e-7)
    return actual


@pytest.mark.parametrize("name", DISCRETE_SCORES)
@pytest.mark.parametrize("seed", range(12))
def test_enumerator_keeps_undominated_sets_for_discrete_data(name, seed):
    rng = np.random.default_rng(seed)
    row_count = rng.choice([12, 40, 150, 600])
    weights = [None, rng.integers(1, 4, row_count) * 1.0, rng.random(row_count) * 2][seed % 3]
    intervened = {3: np.arange(row_count // 4)} if seed % 4 == 3 else None
    arities, noise = rng.choice([2, 2, 3, 5], 7), rng.choice([0, 0.1, 0.4])
    dataset = create_discrete_dataset(seed, arities, row_count, noise, weights, intervened)
    rules = create_random_rules(seed, dataset) if seed % 2 else ParentRules.create_unrestricted(7)
    max_parents = max(int(rng.choice([2, 3, 6])), int(rules.required.sum(axis=1).max()))
    assert_keeps_undominated_sets(dataset, ScoreSpec(name), rules, max_parents)


@pytest.mark.parametrize("seed", range(60))
def test_bic_bounds_are_valid_under_parent_rules(seed):
    dataset = create_discrete_dataset(
        seed, [2, 3, 2, 2, 4, 2, 2], 15 + 3 * seed, noise=seed % 3 / 10
    )
    assert_keeps_undominated_sets(dataset, ScoreSpec(), create_random_rules(seed, dataset), 6)


@pytest.mark.parametrize(
    ("name", "categorical_count"), [("bic", 0), ("bge", 0), ("aic", 2), ("bic", 2)]
)
@pytest.mark.parametrize("seed", range(4))
def test_enumerator_keeps_undominated_sets_for_continuous_data(name, categorical_count, seed):
    intervened = {4: np.arange(40)} if seed > 1 else None
    dataset = create_continuous_dataset(seed, 6, 1000, categorical_count, intervened=intervened)
    rules = create_random_rules(seed, dataset) if seed % 2 else ParentRules.create_unrestricted(6)
    assert_keeps_undominated_sets(dataset, ScoreSpec(name), rules, 5)


@pytest.mark.parametrize("seed", range(4))
def test_scores_are_correct_when_batch_switches_counting_kernels(seed):
    dataset = create_discrete_dataset(seed, [2, 40, 3, 12, 2, 33, 20], 300, noise=0.1)
    rules, spec = replace(ParentRules.create_unrestricted(7), slack=math.inf), ScoreSpec("bdeu")
    rules.limits[1] = 0
    actual = convert_to_mapping(enumerate_families(dataset, spec, 4, rules))
    expected = [compute_local_score(dataset, spec, *family) for family in actual]
    assert [*actual.values()] == pytest.approx(expected, abs=1e-7)


def test_enumerator_supports_more_than_64_variables():
    dataset = create_discrete_dataset(0, [2, 3] * 35, 100)
    rules = replace(
        ParentRules.create_unrestricted(70), limits=np.array([2] * 3 + [1] * 64 + [2] * 3)
    )
    assert_keeps_undominated_sets(dataset, ScoreSpec("bdeu"), rules, 2)


@pytest.mark.parametrize(
    ("name", "arity", "row_count"),
    [("bic", 3, 200), pytest.param("bdeu", 30, 20, marks=pytest.mark.slow)],
)
def test_bounds_prune_over_99_percent_of_sets(name, arity, row_count):
    enumerator = create_enumerator(
        create_discrete_dataset(0, [arity] * 24, row_count, 1.0), ScoreSpec(name), "auto"
    )
    assert run_enumerator(enumerator).coverage.max_parents is None
    scored_count = enumerator.export_state()["tallies"][:, 1].sum()
    assert scored_count < 2**24 / 100


def test_coverage_reports_binding_parent_limit():
    bits = np.array(np.meshgrid(*[[0, 1]] * 4)).reshape(4, -1).repeat(20, axis=1)
    columns = [create_categorical(f"v{v}", x) for v, x in enumerate([*bits, bits.sum(axis=0) % 2])]
    dataset, rules = Dataset(tuple(columns)), ParentRules.create_unrestricted(5)
    assert assert_keeps_undominated_sets(dataset, ScoreSpec(), rules, 3).coverage.max_parents == 3
    assert (4, (0, 1, 2, 3)) in convert_to_mapping(enumerate_families(dataset, ScoreSpec(), "auto"))


def test_degenerate_sets_are_excluded_with_note():
    dataset = create_continuous_dataset(0, 8, 5)
    actual = enumerate_families(dataset, ScoreSpec(), "auto")
    assert max(len(parents) for _, parents in convert_to_mapping(actual)) == 3
    assert actual.coverage.max_parents is None
    assert "left out" in actual.notes[-1]


def test_constant_columns_get_only_required_arcs():
    dataset = create_continuous_dataset(0, 3, 60)
    constants = (
        ContinuousColumn("gain", np.full(60, 0.1)),
        create_categorical("site", np.zeros(60)),
    )
    rules = replace(ParentRules.create_unrestricted(5), slack=math.inf)
    rules.required[0, 3] = True
    actual = enumerate_families(Dataset(dataset.columns + constants), ScoreSpec(), 4, rules)
    without_constants = create_enumerator(
        dataset, ScoreSpec(), 4, replace(ParentRules.create_unrestricted(3), slack=math.inf)
    )
    expected = {
        (child, parents + (3,) * (child == 0)): score
        for (child, parents), score in convert_to_mapping(run_enumerator(without_constants)).items()
    }
    assert convert_to_mapping(actual) == pytest.approx(expected | {(3, ()): 0, (4, ()): 0})


@pytest.mark.parametrize("seed", range(8))
def test_custom_score_is_called_only_for_legal_families(seed):
    dataset = create_discrete_dataset(0, [2] * 7, 10)
    rng = np.random.default_rng(seed)
    calls = []
    rules = create_random_rules(seed, dataset)
    scores = {family: rng.normal() for family in iterate_legal_families(dataset, rules, 6)}
    scores |= {f: -math.inf for f in scores if len(f[1]) == rules.required[f[0]].sum() + 1 + seed}

    def look_up_score(child, parents):
        calls.append((int(child[1:]), tuple(int(name[1:]) for name in parents)))
        return scores[calls[-1]]

    actual = enumerate_families(dataset, ScoreSpec(look_up_score), 6, rules)
    assert convert_to_mapping(actual) == prune_families(scores, rules)
    assert {*calls} == {*scores}
    assert len(calls) <= len(scores) + 7
    assert actual.score == "custom"


@pytest.mark.parametrize(
    "get_result", [lambda: math.nan, lambda: math.inf, lambda: None, lambda: 1 / 0]
)
def test_custom_score_raises_input_error_when_result_is_invalid(get_result):
    spec = ScoreSpec(lambda child, parents: get_result() if parents else 0)
    with pytest.raises(InputError, match=r"'v0' given \('v1',\)"):
        enumerate_families(create_discrete_dataset(0, [2, 2], 10), spec, 1)


def test_enumerator_rejects_more_required_parents_than_limit():
    rules = ParentRules.create_unrestricted(3)
    rules.required[2, :2] = True
    with pytest.raises(InputError, match="'v2' is required to have the parents 'v0', 'v1'"):
        create_enumerator(create_discrete_dataset(0, [2] * 3, 10), ScoreSpec(), 1, rules)
