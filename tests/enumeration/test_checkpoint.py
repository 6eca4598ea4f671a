"""Checkpoints of an unfinished order search and of unfinished parent pools."""

import math

import pytest

from distbn.model.work import Workspace
from distbn.options.score_spec import ScoreSpec
from tests.support.enumeration import (
    SMALL_BUDGET,
    assert_same_scores,
    create_enumerator,
    override_parameters,
    round_trip_npz,
    run_enumerator,
    run_work,
)
from tests.support.naive_scores import create_continuous_dataset

DATASET = create_continuous_dataset(1, 12, 300)
PARAMETERS = override_parameters(
    SMALL_BUDGET,
    limits={"max_auto_seconds": 0},
    order_search={"task_seconds": 0.002, "total_seconds": 0.02},
    parent_pools={"task_seconds": 1e-6, "total_seconds": 0.02},
)


def create_auto_enumerator():
    return create_enumerator(DATASET, ScoreSpec(), "auto", parameters=PARAMETERS)


def run_next_task(enumerator):
    task = enumerator.lease_task(0)
    enumerator.accept_result(task, task.run(Workspace(enumerator.shared)))


@pytest.mark.parametrize("is_widened", [False, True])
def test_import_state_repeats_no_task_when_resumed_after_every_task(is_widened):
    expected, resumed = create_auto_enumerator(), create_auto_enumerator()
    if is_widened:
        assert run_work(expected).widen_search_space(math.inf)
        resumed.import_state(expected.export_state())
    task_count, stored_keys = 0, set()
    while not expected.is_finished:
        run_next_task(expected)
        task_count += 1
    for _ in range(task_count + 2):
        if not resumed.is_finished:
            run_next_task(resumed)
            arrays, resumed = round_trip_npz(resumed.export_state()), create_auto_enumerator()
            resumed.import_state(arrays)
            stored_keys |= arrays.keys()
    assert resumed.is_finished
    assert {"order_search", "parent_pools"} <= stored_keys
    assert resumed.incumbent == expected.incumbent
    assert_same_scores(resumed.build_local_scores(), expected.build_local_scores())


@pytest.mark.parametrize("key", ["order_search", "parent_pools"])
def test_import_state_rejects_truncated_stage_array(key):
    enumerator = create_auto_enumerator()
    while key not in (arrays := enumerator.export_state()):
        run_next_task(enumerator)
    with pytest.raises(ValueError, match="saved scores"):
        create_auto_enumerator().import_state(arrays | {key: arrays[key][:-1]})


def test_import_state_restarts_order_search_when_its_array_is_missing():
    enumerator, resumed = create_auto_enumerator(), create_auto_enumerator()
    run_next_task(enumerator)
    arrays = enumerator.export_state()
    del arrays["order_search"]
    resumed.import_state(arrays)
    assert_same_scores(run_enumerator(resumed), run_enumerator(enumerator))
