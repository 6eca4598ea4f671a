from distbn.model.problem import Problem
from distbn.model.work import Workspace
from distbn.search.tasks import HeuristicTask, NodeTask
from distbn.solvers.chordal_solver import ChordalSolver, ThresholdTask
from distbn.solvers.portfolio import Portfolio
from tests.support.reference import create_families, create_random_scores
from tests.support.strategies import create_forced_solver


def test_worker_releases_suspended_node_when_it_takes_serial_task():
    problem = Problem(create_families(create_random_scores(0, 20, set_count=12)))
    tree = create_forced_solver(problem, "cuts", heuristics=True)
    portfolio = Portfolio(ChordalSolver(problem), tree, initial_tree_effort=10**9)
    workspace = Workspace(portfolio.shared)
    while not isinstance(task := portfolio.lease_task(0), NodeTask):
        portfolio.accept_result(task, task.run(workspace))
    second_worker_task = portfolio.lease_task(1)
    portfolio.accept_result(task, task.run(workspace))
    assert portfolio.has_reserved_task(0)
    assert isinstance(portfolio.lease_task(0), ThresholdTask)
    portfolio.release_task(second_worker_task)
    assert isinstance(portfolio.lease_task(1), NodeTask | HeuristicTask)
    assert not portfolio.has_reserved_task(0)
