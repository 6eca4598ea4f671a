import math
from types import SimpleNamespace

import pytest

from distbn.learning.bound_tracker import BoundTracker
from distbn.model.global_bound import GlobalBound
from distbn.model.scope import Scope
from distbn.model.solution import Solution

FORWARD, BACKWARD = ((), (0,)), ((1,), ())


def create_fake_solver(solution, bound):
    score = solution.score if solution else -math.inf
    return SimpleNamespace(incumbent=solution, score=score, bound=bound)


def create_tracker(solution, bound, scope=Scope.SEARCH_SPACE):
    tracker = BoundTracker()
    tracker.replace_solver(create_fake_solver(solution, bound), scope)
    return tracker


def get_bounds(tracker):
    return tracker.get_bound(Scope.SEARCH_SPACE), tracker.get_bound(Scope.REQUESTED_PROBLEM)


def test_tracker_has_infinite_bounds_without_solver():
    tracker = BoundTracker()
    assert (tracker.incumbent, tracker.score) == (None, -math.inf)
    assert get_bounds(tracker) == (math.inf, math.inf)


@pytest.mark.parametrize(
    ("scope", "expected"), [(Scope.SEARCH_SPACE, math.inf), (Scope.REQUESTED_PROBLEM, 3.0)]
)
def test_solver_bound_is_global_only_when_solver_covers_request(scope, expected):
    assert get_bounds(create_tracker(Solution(FORWARD, 1.0), 3.0, scope)) == (3.0, expected)


def test_replace_solver_keeps_incumbent_and_drops_solver_bound():
    tracker = create_tracker(Solution(FORWARD, 1.0), 1.0)
    tracker.replace_solver(create_fake_solver(None, 5.0), Scope.SEARCH_SPACE)
    assert tracker.incumbent == Solution(FORWARD, 1.0)
    assert get_bounds(tracker) == (5.0, math.inf)


def test_global_bound_never_increases_and_limits_search_space_bound():
    tracker = create_tracker(Solution(FORWARD, 1.0), 3.0)
    for value in (4.0, 6.0):
        tracker.submit_global_bound(GlobalBound(value, {}))
    assert get_bounds(tracker) == (3.0, 4.0)
    tracker.replace_solver(create_fake_solver(None, 5.0), Scope.SEARCH_SPACE)
    assert get_bounds(tracker) == (4.0, 4.0)


def test_submitted_solution_replaces_incumbent_only_when_better():
    tracker = create_tracker(Solution(FORWARD, 3.0), 3.0)
    tracker.submit_solution(Solution(BACKWARD, 3.0))
    assert tracker.incumbent.parents == FORWARD
    tracker.submit_solution(Solution(BACKWARD, 4.0))
    assert (tracker.incumbent.parents, tracker.get_bound(Scope.SEARCH_SPACE)) == (BACKWARD, 4.0)
