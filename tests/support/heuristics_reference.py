"""Naive reference implementations for the heuristics, and local scores to test them on."""

import itertools
import math
import random

from tests.support.reference import create_random_scores


def compute_order_score(scores, order):
    placed, total = set(), 0.0
    for v in order:
        total += max(
            (score for parents, score in scores[v].items() if placed >= set(parents)),
            default=-math.inf,
        )
        placed.add(v)
    return total


def list_insert_moves(order, v):
    other_variables = [u for u in order if u != v]
    return [[*other_variables[:i], v, *other_variables[i:]] for i in range(len(order))]


def create_constrained_scores(seed, variable_count, set_count=12, max_parents=6):
    """Create scores with large parent sets, in which half of the variables require a parent."""
    scores = create_random_scores(seed, variable_count, set_count, max_parents)
    rng = random.Random(seed)
    feasible_order = rng.sample(range(variable_count), variable_count)
    for position in rng.sample(range(1, variable_count), variable_count // 2):
        local_scores = scores[feasible_order[position]]
        local_scores[(rng.choice(feasible_order[:position]),)] = local_scores.pop(())
    return scores


def create_chain_scores(seed, variable_count):
    """Create a shuffled chain whose arcs score 1 in either direction, with at most one parent.

    The optimal DAG has every arc, so it points away from one root and scores `variable_count - 1`.
    """
    chain = random.Random(seed).sample(range(variable_count), variable_count)
    scores = [{(): 0.0} for _ in chain]
    for u, v in itertools.pairwise(chain):
        scores[u][(v,)] = scores[v][(u,)] = 1.0
    return scores
