"""The order search: its incumbent, its families, and when it runs."""

import math

import pytest

from distbn.enumeration.level import LevelJob
from distbn.errors import InputError
from distbn.model.parent_rules import ParentRules
from distbn.model.work import Workspace
from distbn.options.score_spec import ScoreSpec
from tests.support.enumeration import (
    DEFAULTS,
    SMALL_BUDGET,
    assert_same_scores,
    convert_to_mapping,
    create_enumerator,
    enumerate_families,
    override_parameters,
    run_enumerator,
    run_tasks_out_of_order,
    run_work,
)
from tests.support.greedy import INSTANCES, assert_valid_solution, create_dense_dataset
from tests.support.naive_scores import compute_optimum, create_random_rules

# The order search starts before the first level.
EARLY_START = override_parameters(SMALL_BUDGET, limits={"long_level_seconds": 0})


def assert_incumbent_is_covered(enumerator):
    families = convert_to_mapping(enumerator.build_local_scores())
    best_scores = [
        max(s for (v, subset), s in families.items() if v == child and {*subset} <= {*parents})
        for child, parents in enumerate(enumerator.incumbent.parents)
    ]
    assert sum(best_scores) >= enumerator.incumbent.score - 1e-6


@pytest.mark.slow
@pytest.mark.parametrize("instance", INSTANCES)
def test_order_search_reaches_optimum_of_small_instance(instance):
    dataset, name = INSTANCES[instance]
    parameters = override_parameters(DEFAULTS, limits={"max_auto_seconds": 0})
    enumerator = run_work(
        create_enumerator(dataset, ScoreSpec(name), "auto", parameters=parameters)
    )
    variable_count = len(dataset.columns)
    unlimited = convert_to_mapping(enumerate_families(dataset, ScoreSpec(name), variable_count))
    assert enumerator.incumbent.score == pytest.approx(compute_optimum(unlimited, variable_count))


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "instance"), list(enumerate([*INSTANCES][:-1] * 2)))
def test_incumbent_is_legal_covered_and_independent_of_workers(seed, instance):
    dataset, name = INSTANCES[instance]
    rules = create_random_rules(seed, dataset)
    expected, actual = (
        create_enumerator(dataset, ScoreSpec(name), "auto", rules, parameters=EARLY_START)
        for _ in range(2)
    )
    scores = []
    for _ in run_tasks_out_of_order(actual, seed):
        if actual.incumbent:
            scores.append(actual.incumbent.score)
            assert_valid_solution(actual.incumbent, dataset, name, rules)
            assert_incumbent_is_covered(actual)
    assert scores == sorted(scores)
    assert_same_scores(actual.build_local_scores(), run_enumerator(expected))
    if actual.build_local_scores().coverage.max_parents is not None:
        assert actual.incumbent == expected.incumbent


@pytest.mark.slow
def test_order_search_is_independent_of_workers_when_columns_exceed_rows():
    dataset = create_dense_dataset(0, 16, 12, density=0.1)
    parameters = override_parameters(EARLY_START, order_search={"max_descent_seconds": 0.05})
    expected, actual = (
        create_enumerator(dataset, ScoreSpec(), "auto", memory=memory, parameters=parameters)
        for memory in (None, 400_000)
    )
    list(run_tasks_out_of_order(actual, seed=0))
    assert_same_scores(actual.build_local_scores(), run_enumerator(expected))
    assert_valid_solution(actual.incumbent, dataset, "bic", ParentRules.create_unrestricted(16))
    assert max(map(len, actual.incumbent.parents)) > 6


def test_first_task_gives_incumbent_when_scoring_is_long():
    enumerator = create_enumerator(create_dense_dataset(0, 40, 200, 0.1), ScoreSpec(), "auto")
    task = enumerator.lease_task(0)
    enumerator.accept_result(task, task.run(Workspace(enumerator.shared)))
    assert enumerator.incumbent.score > enumerator.required_solution[1]
    assert enumerator.build_local_scores().coverage.max_parents == 0
    assert_incumbent_is_covered(enumerator)
    assert isinstance(enumerator.lease_task(0).job, LevelJob)


@pytest.mark.parametrize("max_parents", ["auto", 3])
def test_order_search_is_skipped_when_scoring_is_short(max_parents):
    dataset, name = INSTANCES["dense"]
    assert run_work(create_enumerator(dataset, ScoreSpec(name), max_parents)).incumbent is None


def test_order_search_respects_integer_limit_when_scoring_is_long():
    dataset, name = INSTANCES["dense"]
    parameters = override_parameters(
        DEFAULTS, order_search={"min_level_seconds": 0, "level_time_fraction": 10}
    )
    enumerator = create_enumerator(dataset, ScoreSpec(name), 2, parameters=parameters)
    assert_same_scores(run_enumerator(enumerator), enumerate_families(dataset, ScoreSpec(name), 2))
    assert_valid_solution(enumerator.incumbent, dataset, name, enumerator.shared.rules, 2)


def test_order_search_raises_error_of_score_function():
    def compute_score(child, parents):
        return math.nan if len(parents) == 3 else len(parents)

    dataset = INSTANCES["custom"][0]
    with pytest.raises(InputError, match="returned nan"):
        enumerate_families(dataset, ScoreSpec(compute_score), "auto", parameters=EARLY_START)
