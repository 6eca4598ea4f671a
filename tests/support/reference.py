"""Naive reference solvers, which share no code with the search, and random problems."""

import functools
import itertools
import math
import random

from distbn.model.families import build_families_from_mappings
from distbn.model.work import Workspace
from distbn.solvers.defaults import create_solver


def list_subsets(items, max_size=None, min_size=0):
    items = sorted(items)
    sizes = range(min_size, len(items) + 1 if max_size is None else max_size + 1)
    return [chosen for size in sizes for chosen in itertools.combinations(items, size)]


def is_acyclic(parents):
    placed = set()
    while ready := {
        v for v, parent_set in enumerate(parents) if v not in placed and placed >= set(parent_set)
    }:
        placed |= ready
    return len(placed) == len(parents)


@functools.cache
def enumerate_dags(variable_count):
    """Every DAG on `variable_count` variables, as one tuple of parents per variable."""
    dags = set()
    for order in itertools.permutations(range(variable_count)):
        dags.update(
            itertools.product(
                *(list_subsets(order[: order.index(v)]) for v in range(variable_count))
            )
        )
    return sorted(dags)


def compute_score(scores, parents):
    return math.fsum(
        scores[v].get(tuple(parent_set), -math.inf) for v, parent_set in enumerate(parents)
    )


def compute_score_by_name(scores, parents):
    """As `compute_score`, for a result's `parents`, whose names are the variables' indices."""
    return compute_score(scores, [sorted(map(int, parents[str(v)])) for v in range(len(scores))])


def solve_by_brute_force(scores, is_feasible=lambda parents: True):
    scored = sorted(
        ((compute_score(scores, dag), dag) for dag in enumerate_dags(len(scores))), reverse=True
    )
    return next((score for score, dag in scored if is_feasible(dag)), -math.inf)


def solve_by_subset_dp(scores):
    """The best score of any DAG, by dynamic programming over the prefixes of an order."""
    ranked = [
        sorted(
            ((score, sum(1 << p for p in parent_set)) for parent_set, score in local.items()),
            reverse=True,
        )
        for local in scores
    ]
    best = [0.0]
    for placed in range(1, 1 << len(scores)):
        best.append(
            max(
                best[placed ^ 1 << v]
                + next((score for score, mask in ranked[v] if not mask & ~placed), -math.inf)
                for v in range(len(scores))
                if placed >> v & 1
            )
        )
    return best[-1]


def create_random_scores(seed, variable_count, set_count=30, max_parents=3):
    """Local scores that reward parents, so that cycles compete; odd seeds give many ties."""
    rng = random.Random(seed)
    value = functools.cache(lambda _: rng.randint(0, 4) if seed % 2 else rng.uniform(0, 4))
    scores = []
    for v in range(variable_count):
        candidates = list_subsets(set(range(variable_count)) - {v}, max_parents)[1:]
        chosen = [(), *rng.sample(candidates, min(set_count, len(candidates)))]
        # Terms shared by all members of a family make equivalent DAGs nearly tie, as in real data.
        scores.append(
            {
                parent_set: sum(value(frozenset((v, p))) for p in parent_set)
                + value(frozenset((v, *parent_set))) * bool(parent_set)
                - 50.0
                for parent_set in chosen
            }
        )
    return scores


def create_hard_scores():
    """Scores that no test can solve, so that a run on them is always unfinished."""
    rng, scores = random.Random(0), []
    for child in range(150):
        others = [v for v in range(150) if v != child]
        sets = [tuple(sorted(rng.sample(others, rng.randint(2, 4)))) for _ in range(120)]
        scores.append(
            {(): -100.0}
            | {parent_set: -100 + len(parent_set) * rng.uniform(1, 10) for parent_set in sets}
        )
    return scores


def create_families(scores):
    return build_families_from_mappings(scores)


def run_search(problem, solver=None):
    """Run a solver to its end on one worker. Return it, and every bound that it reported."""
    solver = solver or create_solver(problem)
    workspace, bounds = Workspace(solver.shared), [solver.bound]
    while not solver.is_finished:
        task = solver.lease_task(0)
        solver.accept_result(task, task.run(workspace))
        bounds.append(solver.bound)
    return solver, bounds
