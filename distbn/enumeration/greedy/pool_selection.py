"""Choosing the pool of candidate parents for one child."""

import math
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from distbn.enumeration.lattice.lattice import FAMILY_COST_FACTOR, estimate_visit_seconds
from distbn.enumeration.workspace import ScoringWorkspace


class PoolSeed(NamedTuple):
    """What the order search found for `child`.

    `parents` are from the best DAG, and `neighbours` are adjacent in any of its latest DAGs.
    """

    child: int
    parents: tuple[int, ...]
    neighbours: tuple[int, ...]


def rank_candidates(workspace: ScoringWorkspace, seed: PoolSeed) -> tuple[list[int], int]:
    """Return the candidate parents by priority, and the size of the largest greedy parent set."""
    plan, child, parameters = workspace.plan, seed.child, workspace.plan.parameters.parent_pools
    required, allowed = plan.required[child], plan.rules.allowed[child]
    candidates = plan.list_candidates(child)
    rankings: list[list[int]] = []

    def find_best_addition(parents: tuple[int, ...]) -> int | None:
        _, addable, gains = workspace.neighbour_scorer.score_additions(child, parents, candidates)
        best = np.argsort(-gains, kind="stable")[: parameters.max_pool_size]
        rankings.append(addable[best].tolist())
        return rankings[-1][0] if len(best) and gains[best[0]] > 0 else None

    if len(seed.parents) <= parameters.max_extended_size:
        find_best_addition(seed.parents)
    greedy = required
    while len(greedy) < len(required) + parameters.greedy_step_count:
        if (parent := find_best_addition(greedy)) is None:
            break
        greedy = (*greedy, parent)
        if len(candidates) > parameters.max_candidates:
            ranked_so_far = [*seed.parents, *seed.neighbours, *chain.from_iterable(rankings)]
            candidates = candidates[np.isin(candidates, ranked_so_far)]
    # A parent can be informative only given another parent, which greedy selection can miss.
    for neighbour in seed.neighbours[: parameters.greedy_step_count]:
        if allowed[neighbour]:
            find_best_addition((*required, neighbour))
    interleaved = chain.from_iterable(zip_longest(*rankings, fillvalue=child))
    ranked = dict.fromkeys([*seed.parents, *seed.neighbours, *greedy, *interleaved])
    return [v for v in ranked if allowed[v]], max(len(greedy), len(seed.parents))


def choose_pool_size(workspace: ScoringWorkspace, child: int, max_size: int, seconds: float) -> int:
    """Return the largest pool size whose subsets of up to `max_size` are scored in `seconds`."""
    scorer, parameters = (
        workspace.scorer_set.get_scorer(child),
        workspace.plan.parameters.parent_pools,
    )
    seconds_by_size = {
        k: estimate_visit_seconds(k + 1)
        + FAMILY_COST_FACTOR * scorer.estimate_seconds(k + 1, 2 * parameters.min_pool_size)
        for k in range(1, min(max_size, 2 * parameters.greedy_step_count) + 1)
    }
    for pool_size in range(parameters.min_pool_size, parameters.max_pool_size):
        if sum(math.comb(pool_size + 1, k) * cost for k, cost in seconds_by_size.items()) > seconds:
            return pool_size
    return parameters.max_pool_size
