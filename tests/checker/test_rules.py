import functools
import math
import random

import numpy as np
import pytest

from distbn.checker.chordal import compute_chordal_bound
from distbn.checker.errors import InvalidCertificateError
from distbn.checker.forests import compute_forest_bound, compute_rerooting_loss
from distbn.checker.rules import GraphRules
from distbn.constraints.constraint_set import ConstraintSet
from distbn.constraints.separation import separate_constraint_cuts
from distbn.constraints.statements import Statement
from distbn.options.parameters.constraints import ConstraintParameters
from distbn.relaxation.cuts.counting import CountingCut
from distbn.search.proof_steps import LagrangianStep, ProofSegment
from tests.support.proofs import compute_proved_bound
from tests.support.reference import (
    compute_score,
    create_families,
    create_random_scores,
    enumerate_dags,
    list_subsets,
)

PAIRS = ("required", "forbidden", "adjacent", "non_adjacent", "ancestors", "non_ancestors")
OTHERS = [
    ("chordal", None),
    ("max_degree", 2),
    ("tiers", [(0,), (1, 3)]),
    ("within", [(0, 1), (1, 2), (2, 3), (3, 0)]),
    ("max_parents", (2, 1)),
    ("constant", 3),
    ("numbers", np.array([False, True, True, False])),
]


def build_constraint_set(statements):
    return ConstraintSet(4, [Statement(*statement, "") for statement in statements])


@pytest.mark.parametrize("seed", range(20))
def test_checker_and_solver_accept_same_dags(seed):
    rng = random.Random(seed)
    statements = [(kind, tuple(rng.sample(range(4), 2))) for kind in rng.sample(PAIRS, 2)]
    statements += [[("forest", None)], [("tree", None)], *(rng.sample(OTHERS, 2),) * 3][seed % 5]
    rules, constraints = GraphRules(4, statements), build_constraint_set(statements)
    for dag in enumerate_dags(4):
        assert rules.is_satisfied_by(dag) == constraints.is_satisfied_by(dag)
        assert not rules.is_satisfied_by(dag) or all(
            rules.is_family_allowed(*family) for family in enumerate(dag)
        )


def is_accepted(row, statements):
    step = LagrangianStep((row,), np.ones(1), -math.inf)
    try:
        compute_proved_bound(
            create_families([{(): 0}] * 4), [ProofSegment((), (), (step,))], statements
        )
    except InvalidCertificateError:
        return False
    return True


def compute_activity(row, dag):
    counted = (
        t for t in row.terms if t.min_count <= len({*t.variables} & {*dag[t.child]}) <= t.max_count
    )
    return sum(term.weight for term in counted)


def mutate_row(rng, row):
    terms = list(row.terms)
    index, field = rng.randrange(len(terms)), rng.choice(terms[0]._fields)
    value = rng.choice(list_subsets(range(4))) if field == "variables" else rng.randrange(4)
    other = terms[index]._replace(**{field: value})
    terms[index : index + 1] = rng.choice([[other], [other], [other, terms[index]], []])
    return CountingCut(tuple(terms or [other]), row.rhs - (rng.random() < 0.2))


@pytest.mark.slow
@pytest.mark.parametrize(
    "statement",
    [
        ("adjacent", (0, 1)),
        ("tree", None),
        ("max_degree", 1),
        ("chordal", None),
        ("ancestors", (0, 2)),
        ("non_ancestors", (3, 1)),
    ],
)
def test_checker_accepts_only_valid_rows(statement):
    rng, constraints = random.Random(0), build_constraint_set([statement])
    feasible_dags = [dag for dag in enumerate_dags(4) if constraints.is_satisfied_by(dag)]
    points = (
        create_families([{parents: 1.0} for parents in dag]) for dag in enumerate_dags(4)[::5]
    )
    rows = [
        *dict.fromkeys(
            row
            for point in points
            for row in separate_constraint_cuts(point, constraints, ConstraintParameters())
        )
    ]
    assert all(is_accepted(row, [statement]) and not is_accepted(row, []) for row in rows)
    for _ in range(300):
        row = mutate_row(rng, rng.choice(rows))
        if is_accepted(row, [statement]):
            assert max(compute_activity(row, dag) for dag in feasible_dags) <= row.rhs


FORESTS = [dag for dag in enumerate_dags(5) if max(map(len, dag)) <= 1]


def compute_best_forest_score(scores, rules, root=None):
    chosen = (dag for dag in FORESTS if root is None or not dag[root])
    ranked = sorted(chosen, key=lambda dag: -compute_score(scores, dag))
    return next(compute_score(scores, dag) for dag in ranked if rules.is_satisfied_by(dag))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "statements",
    [
        [("forest", None)],
        [("tree", None)],
        [("tree", None), ("adjacent", (0, 1)), ("adjacent", (3, 2))],
        [("max_degree", 1), ("adjacent", (4, 2))],
    ],
)
def test_forest_bound_equals_optimum(statements, seed):
    scores, rules = create_random_scores(seed, 5, max_parents=1), GraphRules(5, statements)
    scores = [
        {parents: score - 4 * len(parents) for parents, score in local.items()} for local in scores
    ]
    del scores[0][(2,)], scores[1][()]
    assert (
        0
        <= compute_forest_bound(create_families(scores), rules)
        - compute_best_forest_score(scores, rules)
        < 1e-9
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["forest", "tree"])
def test_rerooting_loss_bounds_actual_loss(kind, seed):
    rng, rules = random.Random(seed), GraphRules(5, [(kind, None), ("max_degree", 2)])
    scores = [
        {parents: score + len(parents) * rng.uniform(-4.1, -4) for parents, score in local.items()}
        for local in create_random_scores(seed, 5, max_parents=1)
    ]
    loss = compute_best_forest_score(scores, rules) - min(
        compute_best_forest_score(scores, rules, root) for root in range(5)
    )
    assert loss <= compute_rerooting_loss(create_families(scores), rules) <= 0.5


@functools.cache
def enumerate_moral_dags():
    def is_moral(dag):
        return all(
            a in dag[b] or b in dag[a] for parents in dag for a in parents for b in parents if a < b
        )

    return [*filter(is_moral, enumerate_dags(5))]


def create_equivalent_scores(seed, max_parents):
    rng = random.Random(seed)
    value = {
        parents: len(parents) * rng.randint(0, 6) / (1 + seed % 2 * 0.37)
        for parents in list_subsets(range(5))
    }
    value[0, 1, 2, 3, 4] -= 1e13 * (seed % 3)
    return [
        {
            parents: value[tuple(sorted((v, *parents)))]
            - value[parents]
            + rng.uniform(0, 1e-8) * (seed > 3)
            for parents in list_subsets({*range(5)} - {v}, max_parents)
        }
        for v in range(5)
    ]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    "create_scores",
    [
        lambda seed: create_equivalent_scores(seed, 4),
        lambda seed: create_equivalent_scores(seed, 2),
        lambda seed: create_random_scores(seed, 5, max_parents=4),
        lambda seed: create_random_scores(seed, 5, set_count=7),
    ],
)
def test_chordal_bound_is_max_of_threshold_and_optimum(create_scores, seed):
    scores = create_scores(seed)
    optimum = max(compute_score(scores, dag) for dag in enumerate_moral_dags())
    for threshold in (optimum - 100, optimum - 2, optimum - 1e-4, optimum, optimum + 1):
        assert (
            optimum
            <= compute_chordal_bound(create_families(scores), threshold, 10**6)
            < max(threshold, optimum) + 4e-7
        )
