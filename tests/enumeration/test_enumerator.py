"""`FamilyEnumerator` as a `Work`: task order, truncation, checkpoints, limits and `auto`."""

import itertools
import math
import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from distbn.errors import InputError
from distbn.model.dataset import ContinuousColumn, Dataset
from distbn.model.local_scores import Coverage
from distbn.model.parent_rules import ParentRules
from distbn.model.work import Workspace
from distbn.options.runtime_options import RuntimeOptions
from distbn.options.score_spec import ScoreSpec
from distbn.runtime.pool import open_pool
from tests.support import enumeration
from tests.support.enumeration import (
    DEFAULTS,
    assert_same_scores,
    convert_to_mapping,
    override_parameters,
    round_trip_npz,
    run_enumerator,
    run_tasks_out_of_order,
    score_families,
)
from tests.support.enumeration import SMALL_BUDGET as PARAMETERS
from tests.support.naive_scores import (
    compute_optimum,
    create_categorical,
    create_continuous_dataset,
    create_discrete_dataset,
    create_random_rules,
    iterate_legal_families,
)

DISCRETE = create_discrete_dataset(1, [2, 2, 3] * 4, 2000, noise=0.2)
REQUESTS = [
    pytest.param(DISCRETE, "bic", 5, id="bic"),
    pytest.param(DISCRETE, "k2", 2, id="k2"),
    pytest.param(DISCRETE, "bdeu", "auto", id="auto", marks=pytest.mark.slow),
    pytest.param(create_continuous_dataset(1, 10, 300), "bic", "auto", id="gaussian auto"),
]


create_enumerator = partial(enumeration.create_enumerator, parameters=PARAMETERS)
enumerate_families = partial(enumeration.enumerate_families, parameters=PARAMETERS)


@pytest.mark.parametrize(("dataset", "name", "max_parents"), REQUESTS)
def test_enumerator_result_and_coverage_are_correct_when_tasks_return_out_of_order(
    dataset, name, max_parents
):
    expected = enumerate_families(dataset, ScoreSpec(name), max_parents)
    families = convert_to_mapping(expected)
    enumerator = create_enumerator(dataset, ScoreSpec(name), max_parents)
    assert enumerator.build_local_scores().coverage == Coverage(0, 0, is_truncated=True)
    progress = [enumerator.progress]
    for _ in run_tasks_out_of_order(enumerator, seed=3):
        actual = enumerator.build_local_scores()
        partial_scores = convert_to_mapping(actual)
        covered_size = actual.coverage.max_parents
        covered_size = math.inf if covered_size is None else covered_size
        assert partial_scores.items() <= families.items()
        assert all(
            family in partial_scores for family in families if len(family[1]) <= covered_size
        )
        assert actual.coverage.larger_set_count == sum(
            len(p) > covered_size for _, p in partial_scores
        )
        assert actual.coverage.is_truncated != enumerator.is_finished
        progress.append(enumerator.progress)
    assert_same_scores(enumerator.build_local_scores(), expected)
    assert len(progress) > 8
    assert progress == sorted(progress)
    assert (progress[0], progress[-1]) == (0, 1)


@pytest.mark.slow
@pytest.mark.parametrize(("dataset", "name", "max_parents"), REQUESTS)
def test_import_state_gives_same_result_from_any_step(dataset, name, max_parents):
    enumerator = create_enumerator(dataset, ScoreSpec(name), max_parents)
    states = [
        round_trip_npz(enumerator.export_state())
        for _ in run_tasks_out_of_order(enumerator, seed=5)
    ]
    for arrays in [*states[:: len(states) // 4], states[-1]]:
        for order_digest in (arrays["walk"], arrays["walk"] + 1):
            resumed = create_enumerator(dataset, ScoreSpec(name), max_parents)
            resumed.import_state(arrays | {"walk": order_digest})
            if order_digest == arrays["walk"]:
                assert all(np.array_equal(a, arrays[k]) for k, a in resumed.export_state().items())
            assert_same_scores(run_enumerator(resumed), enumerator.build_local_scores())


@pytest.mark.parametrize("name", ["version", "child", "scores", "sizes", "parents", "tallies"])
def test_import_state_rejects_corrupt_state(name):
    enumerator = create_enumerator(DISCRETE, ScoreSpec(), 1)
    run_enumerator(enumerator)
    arrays = enumerator.export_state()
    invalid = arrays[name] * math.nan if name == "scores" else arrays[name] + 1000
    for corrupt in (arrays | {name: invalid}, {k: a for k, a in arrays.items() if k != name}):
        with pytest.raises(ValueError, match="saved scores"):
            create_enumerator(DISCRETE, ScoreSpec(), 1).import_state(corrupt)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_larger_sets_are_legal_and_correctly_scored(seed):
    dataset = create_continuous_dataset(seed, 8, 500, 2) if seed % 2 else DISCRETE
    rules = create_random_rules(seed, dataset)
    actual = convert_to_mapping(enumerate_families(dataset, ScoreSpec(), "auto", rules))
    assert actual.keys() <= {*iterate_legal_families(dataset, rules, 99)}
    assert [*actual.values()] == pytest.approx(score_families(dataset, ScoreSpec(), [*actual]))


@pytest.mark.parametrize("other_columns", [(), DISCRETE.columns[:1], DISCRETE.columns])
def test_auto_gives_constant_columns_no_arcs(other_columns):
    constants = (
        ContinuousColumn("gain", np.ones(2000)),
        create_categorical("site", np.zeros(2000)),
    )
    actual = enumerate_families(Dataset(constants + other_columns), ScoreSpec(), "auto")
    constant_families = {
        f: s for f, s in convert_to_mapping(actual).items() if min(f[0], 2, *f[1]) < 2
    }
    assert constant_families == {(0, ()): 0, (1, ()): 0}


@pytest.mark.slow
def test_parent_pools_reach_unlimited_optimum_with_few_sets():
    parameters = override_parameters(PARAMETERS, parent_pools={"max_families_per_child": 20})
    actual = enumerate_families(DISCRETE, ScoreSpec(), "auto", parameters=parameters)
    unlimited = enumerate_families(DISCRETE, ScoreSpec(), 11)
    assert actual.coverage.max_parents == 1
    assert actual.families.family_count < unlimited.families.family_count
    best = compute_optimum(convert_to_mapping(unlimited), 12)
    assert compute_optimum(convert_to_mapping(actual), 12) == pytest.approx(best)


@pytest.mark.slow
def test_truncated_long_level_includes_order_search_families_once():
    parameters = PARAMETERS._replace(limits=DEFAULTS.limits)
    expected = enumerate_families(DISCRETE, ScoreSpec("bdeu"), "auto", parameters=parameters)
    parameters = override_parameters(parameters, limits={"long_level_seconds": 0})
    enumerator = create_enumerator(DISCRETE, ScoreSpec("bdeu"), "auto", parameters=parameters)
    states = []
    max_size = 0
    for _ in run_tasks_out_of_order(enumerator, seed=1):
        actual = enumerator.build_local_scores()
        families = convert_to_mapping(actual)
        assert len(families) == actual.families.family_count
        if actual.coverage.max_parents == 1:
            max_size = max(max_size, *(len(parents) for _, parents in families))
        elif actual.coverage.max_parents == 2:
            states.append(round_trip_npz(enumerator.export_state()))
    assert max_size > 2
    assert_same_scores(enumerator.build_local_scores(), expected)
    resumed = create_enumerator(DISCRETE, ScoreSpec("bdeu"), "auto", parameters=parameters)
    resumed.import_state(states[-1])
    assert all(np.array_equal(a, states[-1][k]) for k, a in resumed.export_state().items())
    assert_same_scores(run_enumerator(resumed), expected)


def test_auto_discards_level_when_it_keeps_too_many_sets():
    parameters = override_parameters(
        PARAMETERS, limits={"max_auto_seconds": 5, "max_auto_families": 1000}
    )
    rules = replace(ParentRules.create_unrestricted(12), slack=math.inf)
    actual = enumerate_families(DISCRETE, ScoreSpec(), "auto", rules, parameters=parameters)
    assert actual.coverage.max_parents == 2


def test_enumerator_result_is_unchanged_when_store_overflows():
    dataset = create_discrete_dataset(0, [2] * 12, 300, noise=1.0)
    expected = enumerate_families(dataset, ScoreSpec(), 4)
    assert_same_scores(
        enumerate_families(dataset, ScoreSpec(), 4, memory=20_000),
        expected,
    )


def test_enumerator_stops_when_kept_sets_exceed_memory():
    enumerator = create_enumerator(DISCRETE, ScoreSpec("loglik"), 4, memory=150_000)
    actual = run_enumerator(enumerator)
    assert enumerator.is_out_of_memory
    assert actual.coverage == Coverage(2, 0, is_truncated=True)
    assert "--memory" in actual.notes[-1]


@pytest.mark.slow
def test_enumerator_rejects_infeasible_max_parents_with_estimate():
    dataset = create_continuous_dataset(0, 1000, 20)
    with pytest.raises(InputError, match=r"about 2\.0e\+17 sets.*years.*auto or at most 3"):
        create_enumerator(dataset, ScoreSpec(), 6)


def count_scored_sets(worker_count, transfer_plan):
    """Run the workers in round-robin order."""
    parameters = override_parameters(PARAMETERS, level={"range_overhead_seconds": 0})
    enumerator = create_enumerator(DISCRETE, ScoreSpec("bdeu"), 5, parameters=parameters)
    workspaces = [Workspace(transfer_plan(enumerator.shared)) for _ in range(worker_count)]
    worker_ids = itertools.cycle(range(worker_count))
    while not enumerator.is_finished:
        task = enumerator.lease_task(worker_id := next(worker_ids))
        enumerator.accept_result(task, task.run(workspaces[worker_id]))
    return enumerator.statistics.scored_set_count


@pytest.mark.parametrize(
    "transfer_plan",
    [lambda plan: plan, lambda plan: pickle.loads(pickle.dumps(plan))],
    ids=["threads", "processes"],
)
def test_workers_rescore_only_sets_below_first_level(transfer_plan):
    extra_count = count_scored_sets(4, transfer_plan) - count_scored_sets(1, transfer_plan)
    # Each further process scores the empty set and the single variables, which are not replicated.
    assert 0 <= extra_count <= 3 * (1 + len(DISCRETE.columns))


@pytest.mark.parametrize("memory", [None, 400_000])
def test_shared_store_gives_same_result_on_several_threads(memory):
    dataset = create_discrete_dataset(0, [2, 3] * 8, 600)
    enumerator = create_enumerator(dataset, ScoreSpec(), 6, memory=memory)
    with open_pool(RuntimeOptions(workers=4, runtime="local")) as pool:
        pool.run_work(enumerator)
    assert_same_scores(
        enumerator.build_local_scores(),
        enumerate_families(dataset, ScoreSpec(), 6),
    )
