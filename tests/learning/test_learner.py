import pytest

import distbn
from distbn.api.options_builder import build_learn_options
from distbn.learning.learner import create_learner
from distbn.model.work import Workspace
from distbn.pipeline.input_source import InputSource
from tests.support.programs import EXAMPLE

MEMORY_BYTES = 2**29


def run_to_completion(work):
    workspace = Workspace(work.shared, lambda: False)
    while not work.is_finished:
        task = work.lease_task(0)
        work.accept_result(task, task.run(workspace))


@pytest.fixture
def solved_learner():
    options = build_learn_options(max_parents=2)
    learner = create_learner(InputSource(EXAMPLE, options).data, options, MEMORY_BYTES, "example")
    run_to_completion(learner.enumerator)
    learner.start_solver(learner.collect_scores())
    run_to_completion(learner.solver)
    return learner


def test_learner_proves_optimum_without_pipeline(solved_learner):
    expected = distbn.learn(EXAMPLE, max_parents=2, runtime=distbn.RuntimeOptions(workers=1))
    assert solved_learner.is_proved
    assert solved_learner.score == pytest.approx(expected.score)
    assert solved_learner.search_space == expected.search_space


def test_start_solver_submits_previous_incumbent_and_keeps_statistics(solved_learner):
    incumbent, node_count = solved_learner.incumbent, solved_learner.statistics.node_count
    solved_learner.start_solver(solved_learner.scored_input)
    assert solved_learner.solver.incumbent.parents == incumbent.parents
    assert solved_learner.statistics.node_count == node_count > 0
