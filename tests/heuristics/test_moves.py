import math

import numpy as np
import pytest
from numba import njit

from distbn.compiled.random import create_random_state
from distbn.heuristics.annealing import Annealer, create_unordered_solution
from distbn.heuristics.crossover import compute_crossover
from distbn.heuristics.family_index import build_family_index
from distbn.heuristics.insert_move import SCORE_TOLERANCE, create_breakpoints, reinsert_variable
from tests.support.heuristics_reference import (
    compute_order_score,
    create_constrained_scores,
    list_insert_moves,
)
from tests.support.reference import create_families, create_random_scores, is_acyclic


@njit
def apply_insert_move(index, positions, selection, breakpoints, v, min_gain, random):
    reinsert_variable(index, positions, selection, breakpoints, v, min_gain, random)


def compute_order(positions):
    return np.argsort(positions[:-1]).tolist()


@pytest.mark.parametrize("min_gain", [-1e6, -2.5, 0.5])
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_insert_move_reaches_exactly_scores_within_min_gain(seed, min_gain):
    scores = create_constrained_scores(seed, 9)
    families = create_families(scores)
    index = build_family_index(families)
    breakpoints = create_breakpoints(9)
    random = create_random_state(seed)
    start = Annealer(families, seed).decode_order(np.random.default_rng(seed).permutation(9))
    current_score = compute_order_score(scores, compute_order(start.positions))
    for v in range(9):
        neighbor_scores = [
            compute_order_score(scores, order)
            for order in list_insert_moves(compute_order(start.positions), v)
        ]
        expected = {
            round(score, 6) for score in neighbor_scores if score - current_score >= min_gain
        }
        actual = set()
        for _ in range(600):
            positions, selection = start.positions.copy(), start.selection.copy()
            apply_insert_move(index, positions, selection, breakpoints, v, min_gain, random)
            actual.add(
                (tuple(compute_order(positions)), round(families.scores[selection].sum(), 6))
            )
        assert all(score == round(compute_order_score(scores, order), 6) for order, score in actual)
        # The current position is always allowed, but is rarely sampled.
        unchanged = {round(current_score, 6)}
        assert {score for _, score in actual} - unchanged == expected - unchanged


@pytest.mark.parametrize("seed", range(6))
def test_sweep_keeps_best_selection_of_feasible_order(seed):
    scores = create_constrained_scores(seed, 12)
    families = create_families(scores)
    annealer = Annealer(families, seed)
    solution = annealer.decode_order(np.arange(12))
    for temperature in [1e6, 30.0, 3.0, SCORE_TOLERANCE] * 10:
        before = families.scores[solution.selection].sum()
        annealer.run_sweeps(solution, np.array([temperature]))
        after = families.scores[solution.selection].sum()
        assert is_acyclic(families.get_parent_sets(solution.selection))
        assert after == pytest.approx(
            compute_order_score(scores, compute_order(solution.positions))
        )
        assert temperature > SCORE_TOLERANCE or after >= before - 1e-6


@pytest.mark.slow
def test_insert_move_finds_best_position_when_variable_has_many_children():
    """Variable 0 must follow its parent 1, and every other variable gains from following 0."""
    variable_count = 300
    scores = [{(): 0.0, (1,): 1000.0}, {(): 0.0}]
    scores += [{(): 0.0, (0,): 1.0} for _ in range(variable_count - 2)]
    families = create_families(scores)
    order = np.array([1, *np.random.default_rng(0).permutation(np.arange(2, variable_count)), 0])
    solution = Annealer(families, 0).decode_order(order)
    breakpoints, random = create_breakpoints(variable_count), create_random_state(0)
    apply_insert_move(
        build_family_index(families),
        solution.positions,
        solution.selection,
        breakpoints,
        0,
        variable_count - 2.5,
        random,
    )
    assert compute_order(solution.positions)[:2] == [1, 0]
    assert families.scores[solution.selection].sum() == 1000 + variable_count - 2


@pytest.mark.parametrize("seed", range(6))
def test_crossover_offspring_is_acyclic_and_no_worse_than_base(seed):
    families = create_families(create_random_scores(seed, 25, set_count=12, max_parents=2))
    annealer, rng = Annealer(families, seed), np.random.default_rng(seed)
    mixed_count = 0
    for _ in range(40):
        base, donor = (annealer.decode_order(rng.permutation(25)).selection for _ in range(2))
        offspring, _ = compute_crossover(families, base, donor)
        assert is_acyclic(families.get_parent_sets(offspring))
        assert ((offspring == base) | (offspring == donor)).all()
        assert math.fsum(families.scores[offspring]) >= math.fsum(families.scores[base])
        mixed_count += (offspring != base).any() and (offspring != donor).any()
    assert mixed_count > 20


def test_crossover_selects_better_families_in_each_component():
    # A reversed arc that is better in the donor, one better in the base, and a directed 3-cycle.
    arcs = {
        1: (0, 1.0),
        0: (1, 2.0),
        3: (2, 2.0),
        2: (3, 1.0),
        5: (4, 1.0),
        6: (5, 2.0),
        4: (6, 3.0),
    }
    families = create_families([{(): 0.0, (arcs[v][0],): arcs[v][1]} for v in range(7)])

    def build_selection(*children):
        return families.offsets[:-1] + [v not in children for v in range(7)]

    offspring, _ = compute_crossover(
        families, build_selection(1, 3, 5, 6), build_selection(0, 2, 4)
    )
    assert offspring.tolist() == build_selection(0, 3, 4, 6).tolist()


def test_resampled_order_escapes_local_optimum_of_insert_moves():
    # In the order 0, 1, 2, 3 no single insert can add the arc from 3 to 0.
    scores = [{(): 0.0, (3,): 1.0}, {(): 0.0, (0,): 5.0}, {(): 0.0}, {(): 0.0, (2,): 5.0}]
    families = create_families(scores)
    annealer = Annealer(families, 0)
    local_optimum = annealer.decode_order(np.arange(4))
    annealer.run_sweeps(local_optimum, np.zeros(1))
    resampled = create_unordered_solution(local_optimum.selection)
    annealer.run_sweeps(resampled, np.full(10, SCORE_TOLERANCE))
    assert [
        families.scores[solution.selection].sum() for solution in (local_optimum, resampled)
    ] == [10, 11]
