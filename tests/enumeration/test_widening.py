"""Widening the search space of a finished `FamilyEnumerator`."""

import math

import numpy as np
import pytest

from distbn.enumeration.enumerator import FamilyEnumerator
from distbn.model.local_scores import Coverage
from distbn.model.parent_rules import ParentRules
from distbn.options.score_spec import ScoreSpec
from tests.support.enumeration import (
    SMALL_BUDGET,
    assert_same_scores,
    convert_to_mapping,
    create_enumerator,
    enumerate_families,
    override_parameters,
    round_trip_npz,
    run_enumerator,
    run_tasks_out_of_order,
    run_work,
)
from tests.support.greedy import INSTANCES, create_dense_dataset
from tests.support.naive_scores import compute_optimum

DATASET = INSTANCES["dense"][0]
RULES = ParentRules.create_unrestricted(9)


def create_auto_enumerator(dataset=DATASET, name="bic", memory=None):
    return create_enumerator(dataset, ScoreSpec(name), "auto", None, memory, SMALL_BUDGET)


@pytest.mark.slow
@pytest.mark.parametrize("instance", ["dense", "discrete bic"])
def test_widening_adds_one_level_until_enumeration_is_complete(instance):
    dataset, name = INSTANCES[instance]
    unlimited = enumerate_families(dataset, ScoreSpec(name), 8)
    optimum = compute_optimum(convert_to_mapping(unlimited), 9)
    enumerator = create_auto_enumerator(dataset, name)
    previous = run_enumerator(enumerator)
    while enumerator.widen_search_space(math.inf):
        level = previous.coverage.max_parents + 1
        for _ in run_tasks_out_of_order(enumerator, seed=level):
            actual = enumerator.build_local_scores()
            assert not actual.coverage.is_truncated
            assert enumerator.bound.compute_global_bound(True).value >= optimum - 1e-6
            families = convert_to_mapping(actual)
        if actual.coverage.max_parents is not None:
            assert actual.coverage.max_parents == level
            assert {f for f in convert_to_mapping(previous) if len(f[1]) > level} <= families.keys()
        previous = actual
    assert not enumerator.is_out_of_memory
    assert previous.coverage == Coverage(None)
    assert convert_to_mapping(previous) == pytest.approx(convert_to_mapping(unlimited))


@pytest.mark.parametrize("max_parents", ["auto", 1])
def test_widening_stops_at_requested_limit(max_parents):
    enumerator = FamilyEnumerator(DATASET, ScoreSpec(), RULES, max_parents, None, SMALL_BUDGET, 3)
    sizes = [np.diff(run_enumerator(enumerator).families.starts).max()]
    while enumerator.widen_search_space(math.inf):
        sizes.append(np.diff(run_enumerator(enumerator).families.starts).max())
    assert (len(sizes), max(sizes)) == (3, 3)
    assert enumerator.build_local_scores().coverage == Coverage(3)


@pytest.mark.slow
def test_widening_adds_only_larger_sets_when_level_is_too_long():
    enumerator = create_auto_enumerator(create_dense_dataset(0, 14, 300))
    previous, score = run_enumerator(enumerator), enumerator.incumbent.score
    assert enumerator.widen_search_space(1e-6)
    assert not enumerator.is_finished
    actual = run_enumerator(enumerator)
    assert actual.coverage.max_parents == 1
    assert convert_to_mapping(previous).items() <= convert_to_mapping(actual).items()
    assert enumerator.incumbent.score >= score


@pytest.mark.slow
def test_widening_reports_memory_limit_only_without_time_limit():
    enumerator = run_work(create_auto_enumerator(name="loglik", memory=60_000))
    for _ in range(4):
        assert enumerator.widen_search_space(1e-2)
        coverage = run_enumerator(enumerator).coverage
    assert (coverage.max_parents, enumerator.is_out_of_memory) == (2, False)
    assert not enumerator.widen_search_space(math.inf)
    assert enumerator.is_out_of_memory
    assert enumerator.build_local_scores().coverage == coverage
    assert not coverage.is_truncated


def test_widening_ends_with_note_when_level_exceeds_max_duration():
    parameters = override_parameters(SMALL_BUDGET, limits={"max_seconds": 0})
    enumerator = run_work(create_enumerator(DATASET, ScoreSpec(), "auto", parameters=parameters))
    assert not enumerator.widen_search_space(math.inf)
    assert (enumerator.is_finished, enumerator.is_out_of_memory) == (True, False)
    assert "--time-limit" in enumerator.build_local_scores().notes[-1]


@pytest.mark.slow
def test_import_state_continues_widening_without_rescoring_levels():
    enumerator = run_work(create_auto_enumerator())
    enumerator.widen_search_space(math.inf)
    states = [round_trip_npz(enumerator.export_state())]
    states += [
        round_trip_npz(enumerator.export_state()) for _ in run_tasks_out_of_order(enumerator, 0)
    ]
    expected = convert_to_mapping(enumerate_families(DATASET, ScoreSpec(), 2))
    for arrays in states:
        resumed = create_auto_enumerator()
        resumed.import_state(arrays)
        assert all(np.array_equal(a, arrays[key]) for key, a in resumed.export_state().items())
        coverage = resumed.build_local_scores().coverage
        assert (coverage.max_parents, coverage.is_truncated) == (len(arrays["tallies"]) - 1, False)
        actual = run_enumerator(resumed)
        assert actual.coverage.max_parents == 2
        assert {f for f in convert_to_mapping(actual) if len(f[1]) <= 2} == expected.keys()
    assert_same_scores(actual, enumerator.build_local_scores())
    assert (resumed.incumbent, resumed.statistics.scored_set_count) == (enumerator.incumbent, 0)


def test_widening_accepts_state_without_optional_arrays():
    arrays = run_work(create_auto_enumerator()).export_state()
    resumed = create_auto_enumerator()
    resumed.import_state({k: a for k, a in arrays.items() if not k.startswith("incumbent")})
    assert (resumed.is_finished, resumed.incumbent) == (True, None)
    assert resumed.widen_search_space(math.inf)
    assert run_enumerator(resumed).coverage.max_parents == 2
    assert resumed.incumbent.score > resumed.required_solution[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["incumbent_sizes", "incumbent_parents", "widening_number", "widening_level"]
)
def test_import_state_rejects_corrupt_widening(name):
    enumerator = run_work(create_auto_enumerator())
    enumerator.widen_search_space(math.inf)
    arrays = enumerator.export_state()
    with pytest.raises(ValueError, match="saved scores"):
        create_auto_enumerator().import_state(arrays | {name: arrays[name] * 0})


def test_levels_only_accepts_any_limit_and_omits_order_search():
    dataset, rules = create_dense_dataset(0, 60, 3), ParentRules.create_unrestricted(60)
    enumerator = FamilyEnumerator(
        dataset, ScoreSpec(), rules, 60, None, SMALL_BUDGET, None, levels_only=True
    )
    assert run_enumerator(enumerator).coverage == Coverage(None)
    assert enumerator.incumbent is None
