import numpy as np
import pytest

from distbn.heuristics.neighborhood_heuristic import solve_neighborhood
from distbn.model.problem import find_acyclic_selection
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS
from tests.support.reference import (
    create_families,
    create_random_scores,
    is_acyclic,
    solve_by_subset_dp,
)


@pytest.mark.parametrize("seed", range(4))
def test_neighborhood_search_improves_and_stays_acyclic(seed):
    parameters = DEFAULT_PARAMETERS.override_values(primal={"neighborhood_size": 5})
    families = create_families(create_random_scores(seed, 20, set_count=10))
    selection, generator = find_acyclic_selection(families), np.random.default_rng(seed)
    improvement_count = 0
    for _ in range(25):
        if (improved := solve_neighborhood(families, selection, generator, parameters)) is not None:
            assert families.scores[improved].sum() > families.scores[selection].sum()
            assert is_acyclic(families.get_parent_sets(improved))
            selection, improvement_count = improved, improvement_count + 1
    assert improvement_count >= 3


def test_neighborhood_of_all_variables_gives_optimum():
    scores, generator = create_random_scores(0, 6), np.random.default_rng(0)
    families = create_families(scores)
    initial = find_acyclic_selection(families)
    selection = solve_neighborhood(families, initial, generator, DEFAULT_PARAMETERS)
    assert families.scores[selection].sum() == pytest.approx(solve_by_subset_dp(scores))
