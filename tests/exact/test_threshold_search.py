import math

import pytest

from distbn.exact.chordal.threshold_search import ThresholdSearch, ThresholdState
from distbn.model.problem import Problem
from tests.support.reference import (
    create_families,
    create_random_scores,
    list_subsets,
    solve_by_brute_force,
)


class ChordalConstraint:
    """Accepts the DAGs without v-structures, and has no primal heuristic."""

    def is_satisfied_by(self, parents):
        return all(
            first in parents[second] or second in parents[first]
            for child_parents in parents
            for first, second in list_subsets(child_parents, 2, 2)
        )

    def find_solutions(self, *_):
        return ()


def run_threshold_search(families, known_optimum=None):
    state = ThresholdState(math.inf)
    problem = Problem(families, ChordalConstraint(), known_optimum=known_optimum)
    list(ThresholdSearch(problem, state).run_steps())
    return state


@pytest.mark.parametrize("seed", range(4))
def test_threshold_search_proves_known_optimum(seed):
    scores = create_random_scores(seed, 4)
    families = create_families(scores)
    state = run_threshold_search(families, run_threshold_search(families).selection)
    expected = solve_by_brute_force(scores, ChordalConstraint().is_satisfied_by)
    assert [state.score, state.bound] == pytest.approx([expected, expected])


def test_threshold_search_raises_when_bound_is_below_known_optimum():
    families = create_families(create_random_scores(0, 4))
    cyclic_selection = families.offsets[:-1]
    with pytest.raises(AssertionError, match="below the known optimum"):
        run_threshold_search(families, cyclic_selection)
