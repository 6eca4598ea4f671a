import math

import numpy as np
import pytest

from distbn.exact.order_graph.layered_search import LayeredSearch
from distbn.exact.order_graph.layers import StateExpander
from distbn.exact.order_graph.pattern_database import build_pattern_database
from distbn.options.parameters.order_graph import OrderGraphParameters
from distbn.relaxation.dual import compute_lagrangian_bound
from distbn.relaxation.rows import build_rows
from tests.support.cuts import RealValuedCut, create_random_point, separate_all_cuts
from tests.support.reference import create_random_scores, solve_by_subset_dp

PARAMETERS = OrderGraphParameters(expansion_batch_size=4)


@pytest.mark.parametrize("seed", range(6))
def test_layered_search_finds_optimum_when_dual_has_unknown_cut_type(seed):
    families, point = create_random_point(seed, 7)
    optimum = solve_by_subset_dp(create_random_scores(seed, 7, set_count=15, max_parents=6))
    cuts = [RealValuedCut((0, 2, 4, 6), 0.375), *separate_all_cuts(families, point)]
    multipliers = np.random.default_rng(seed).random(len(cuts))
    dual = compute_lagrangian_bound(families, cuts, build_rows(families, cuts), multipliers)
    database, _ = build_pattern_database(families, dual, 3, PARAMETERS)
    expander = StateExpander(families, database, PARAMETERS)
    search = LayeredSearch(families, PARAMETERS)
    while not search.is_finished:
        for successors in expander.generate_successors(search.pop_states(10), -math.inf):
            search.add_successors(successors)
        search.advance_layer()
        assert search.bound >= optimum - 1e-9
    assert families.scores[search.selection].sum() == pytest.approx(optimum)
