import random

import pytest

from distbn.search.components import create_root_component
from distbn.search.frontier import Frontier
from distbn.search.subproblem import Subproblem
from tests.support.reference import create_families


@pytest.mark.parametrize("seed", range(5))
def test_frontier_matches_naive_queue_under_mixed_selection(seed):
    rng, families = random.Random(seed), create_families([{(): 0.0}])
    frontier, queue = Frontier(families, create_root_component(families)), []
    for _ in range(400):
        if not queue or rng.random() < 0.52:
            queue.append(Subproblem((), rng.randint(1, 20)))
            frontier.push_subproblem(queue[-1])
        else:
            is_depth_first = rng.random() < 0.6
            best = max(reversed(queue), key=lambda subproblem: subproblem.bound)
            expected = queue[-1] if is_depth_first else best
            assert frontier.pop_subproblem(is_depth_first) is expected
            frontier.leased.clear()
            queue.remove(expected)
        assert frontier.bound == max((each.bound for each in queue), default=frontier.score)
        assert frontier.queued_bytes == sum(each.size_in_bytes for each in queue)
