import pickle

import numpy as np
import pytest

from distbn.checker.certificate import Certificate
from distbn.checker.proof_tree import compute_tree_bound
from distbn.checker.rules import GraphRules
from distbn.model.problem import Problem
from distbn.options.parameters.scheduling import SchedulingParameters
from distbn.relaxation.cuts.cluster import ClusterCut
from distbn.runtime.executor import WorkerJoined, WorkerLeft
from distbn.runtime.pool import Pool
from distbn.runtime.thread_executor import run_task
from distbn.search.proof_log import encode_families
from distbn.search.pseudo_costs import create_pseudo_costs
from distbn.search.serialized_cuts import SerializedCuts
from distbn.search.shared_search_data import SharedSearchData
from distbn.search.subproblem import Decision
from distbn.search.tasks import NodeTask
from tests.support.reference import create_families, create_random_scores, solve_by_subset_dp
from tests.support.strategies import assert_optimal, create_forced_solver
from tests.support.virtual_executors import VirtualExecutor


class ManyWorkerExecutor(VirtualExecutor):
    """Pickles every task and result."""

    def __init__(self, worker_count):
        super().__init__()
        self.tasks = []
        for _ in range(worker_count):
            self.add_worker()

    def start_task(self, worker_id, lease_id, task):
        self.tasks.append(task)
        event = run_task(worker_id, lease_id, round_trip_pickle(task), self.workspaces[worker_id])
        self.schedule_event(round_trip_pickle(event), 0.001 * (1 + worker_id % 3))
        return event.result


class OwnerKillingExecutor(ManyWorkerExecutor):
    """Kills the first five workers that wait for subtasks, while those are leased."""

    killed_count = 0

    def start_task(self, worker_id, lease_id, task):
        if super().start_task(worker_id, lease_id, task).subtasks and self.killed_count < 5:
            self.killed_count += 1
            self.schedule_event(WorkerLeft(worker_id, "it was killed"), 0.0035)


def round_trip_pickle(value):
    return pickle.loads(pickle.dumps(value))


def solve_and_verify(executor, scores, strategy, **overrides):
    """Return the node tasks that the executor ran."""
    families, bounds = create_families(scores), []
    solver = create_forced_solver(Problem(families, keep_proof=True), strategy, **overrides)
    Pool(executor).run_work(solver, on_result=lambda: bounds.append(solver.bound))
    assert_optimal(solver, bounds, solve_by_subset_dp(scores))
    certificate = Certificate(encode_families(families) | solver.export_proof(), 2**30)
    proved_bound = compute_tree_bound(certificate, GraphRules(len(scores), ()), 2**30)
    assert 0 <= proved_bound - solver.score < 2e-6
    return [task for task in executor.tasks if isinstance(task, NodeTask)]


@pytest.mark.slow
def test_nodes_share_trials_and_cuts_across_workers():
    tasks = []
    for seed in range(3):
        scores = create_random_scores(seed, 9, set_count=20)
        tasks += solve_and_verify(ManyWorkerExecutor(40), scores, "branching")
    assert any(len(task.shared_data.pseudo_costs.codes) for task in tasks)
    assert any(task.shared_data.decode_cuts(1) for task in tasks)


def test_suspended_node_moves_to_other_worker_when_owner_is_lost():
    executor, scores = OwnerKillingExecutor(12), create_random_scores(0, 9, set_count=20)
    solve_and_verify(executor, scores, "cuts", cut_round={"min_subtask_effort": 1})
    assert executor.killed_count


@pytest.mark.slow
@pytest.mark.parametrize("task_count", range(2, 30, 9))
def test_stopped_search_continues_on_other_workers(task_count):
    scores, bounds = create_random_scores(0, 9, set_count=20), []
    solver = create_forced_solver(Problem(create_families(scores)), "cuts", heuristics=True)
    first, second = ManyWorkerExecutor(8), ManyWorkerExecutor(0)
    Pool(first).run_work(solver, should_stop=lambda: len(first.tasks) >= task_count)
    assert not solver.is_finished
    second.workspaces[99] = None
    second.schedule_event(WorkerJoined(99, "virtual", 99), 0)
    Pool(second).run_work(solver, lambda: len(bounds) > 500, lambda: bounds.append(solver.bound))
    assert_optimal(solver, bounds, solve_by_subset_dp(scores))


def test_serialized_cuts_survive_repeated_pickling():
    expected = (ClusterCut((0, 1)), ClusterCut((1, 2, 3), 2))
    actual = round_trip_pickle(round_trip_pickle(SerializedCuts(expected)))
    assert (tuple(actual), len(actual)) == (expected, 2)


def test_shared_cuts_evict_oldest():
    shared_data, parameters = SharedSearchData(), SchedulingParameters(max_shared_cuts=3)
    for first in range(5):
        cuts = SerializedCuts((ClusterCut((first, 8)), ClusterCut((first, 9))))
        shared_data = shared_data.merge_data(SharedSearchData((cuts,)), parameters)
    assert [cut.members for cut in shared_data.decode_cuts(3)] == [(4, 8), (4, 9), (3, 8)]
    assert len(shared_data.cut_batches) == 2


def test_pseudo_costs_average_trials_and_use_overall_mean_when_untried():
    forward, backward, absent = Decision(0, 1, True), Decision(1, 0, True), Decision(0, 1, False)
    older = create_pseudo_costs([forward, backward], np.array([2.0, 6.0]))
    costs = older.merge_trials(create_pseudo_costs([forward], np.array([4.0])), max_count=10)
    drops, trial_counts = costs.estimate_drops([forward, backward, absent])
    assert drops.tolist() == pytest.approx([3.0, 6.0, 12 / 4])
    assert trial_counts.tolist() == [2, 1, 0]
