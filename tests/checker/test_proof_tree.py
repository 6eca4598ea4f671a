import math
import random
from fractions import Fraction

import numpy as np
import pytest

from distbn.checker.errors import InvalidCertificateError
from distbn.model.problem import Problem
from distbn.model.work import Workspace
from distbn.relaxation.cuts.cluster import ClusterCut
from distbn.relaxation.cuts.local import LocalCut
from distbn.search.proof_steps import (
    BranchStep,
    LagrangianStep,
    LeafStep,
    OrderGraphStep,
    ProofSegment,
    SplitStep,
)
from distbn.search.subproblem import Decision
from distbn.solvers.defaults import create_solver
from tests.support.proofs import (
    compute_proved_bound,
    compute_solver_proved_bound,
    create_block_scores,
    create_random_local_cut,
    create_random_partition,
    create_random_weighted_cuts,
)
from tests.support.reference import (
    create_families,
    create_random_scores,
    run_search,
    solve_by_subset_dp,
)

NO_CUTS = ((), np.zeros(0))


def create_root_proof(*steps):
    return [ProofSegment((), (), steps)]


def create_random_segments(rng, count, typical_score, component=(), path=()):
    """Return well-formed but otherwise arbitrary proof segments."""
    steps, child_segments = [], []
    for _ in range(rng.randrange(3)):
        steps.append(
            LagrangianStep(
                *create_random_weighted_cuts(rng, count), typical_score + rng.uniform(-10, 25)
            )
        )
    last_kind = rng.choice(["branch", "branch", "split", "order", "exhaust"][len(path) // 2 :])
    if last_kind == "branch":
        arc = rng.sample(range(count), 2)
        steps.append(BranchStep(*arc))
        for present in (True, False):
            child_segments += create_random_segments(
                rng, count, typical_score, component, (*path, Decision(*arc, present))
            )
    elif last_kind == "split" and not path:
        components = [
            variables for variables in create_random_partition(rng, count) if len(variables) > 1
        ]
        steps.append(SplitStep(tuple(components)))
        for index, variables in enumerate(components):
            component_score = typical_score * len(variables) / count
            child_segments += create_random_segments(
                rng, len(variables), component_score, (*component, index)
            )
    elif last_kind == "order":
        groups = (create_random_partition(rng, count),)
        steps.append(
            OrderGraphStep(
                *create_random_weighted_cuts(rng, count), groups, typical_score + rng.uniform(-5, 1)
            )
        )
    else:
        steps.append(LeafStep())
    return [ProofSegment(component, path, tuple(steps)), *child_segments]


@pytest.mark.parametrize("seed", range(8))
def test_random_proof_never_bounds_below_optimum(seed):
    rng, scores = random.Random(seed), create_random_scores(seed, 7)
    optimum, families = solve_by_subset_dp(scores), create_families(scores)
    bounds = [
        compute_proved_bound(families, create_random_segments(rng, 7, optimum)) for _ in range(25)
    ]
    assert optimum <= min(bounds) < compute_proved_bound(families, [])


@pytest.mark.parametrize("seed", range(20))
def test_order_graph_bound_is_max_of_threshold_and_optimum(seed):
    rng = random.Random(seed)
    scores = create_random_scores(seed, 9, set_count=(4, 90)[seed % 4 // 2])
    if seed % 3 == 0:
        del scores[0][()]
    optimum = solve_by_subset_dp(scores)
    for threshold in (optimum - 30, optimum - 1e-3, optimum, optimum + 0.5):
        partitions = (create_random_partition(rng, 9), create_random_partition(rng, 9))
        step = OrderGraphStep(*create_random_weighted_cuts(rng, 9), partitions, threshold)
        assert (
            optimum
            <= compute_proved_bound(create_families(scores), create_root_proof(step))
            <= max(threshold, optimum) + 1e-8
        )


def test_order_graph_bound_supports_64_variables():
    ring = [{(): 0.0, ((v + 1) % 64,): 1.0 + v} for v in range(64)]
    groups = tuple(tuple(range(first, first + 8)) for first in range(0, 64, 8))
    optimum = sum(range(2, 65))
    step = OrderGraphStep(*NO_CUTS, (groups,), optimum - 0.5)
    assert compute_proved_bound(create_families(ring), create_root_proof(step)) == pytest.approx(
        optimum, abs=1e-8
    )


@pytest.mark.parametrize("uses_cut", [True, False])
def test_subset_dp_respects_memory_limit(uses_cut):
    members = tuple(range(18))
    cut = LocalCut(members, np.array([0, 2, 1], "<i4").tobytes(), 1)
    step = (
        LagrangianStep((cut,), np.ones(1), -math.inf)
        if uses_cut
        else OrderGraphStep(*NO_CUTS, ((members,),), -0.5)
    )
    families = create_families([{(): 0.0, ((v + 1) % 18,): -1.0} for v in members])
    assert math.isfinite(
        compute_proved_bound(families, create_root_proof(step), memory_limit=3 * 10**7)
    )
    with pytest.raises(MemoryError):
        compute_proved_bound(families, create_root_proof(step), memory_limit=10**7)


def test_order_graph_bound_respects_memory_limit():
    step = OrderGraphStep(*NO_CUTS, (tuple((v,) for v in range(14)),), -1e4)
    with pytest.raises(MemoryError):
        compute_proved_bound(
            create_families(create_random_scores(0, 14)),
            create_root_proof(step),
            memory_limit=10**4,
        )


@pytest.mark.parametrize("seed", range(10))
def test_rounding_never_lowers_bound(seed):
    rng = random.Random(seed)
    empty_score, gain = -rng.uniform(1e3, 1e9), rng.uniform(0, 1)
    scores = [{(): empty_score, (1,): empty_score + gain}, {(): 0.1, (0,): 0.1 + gain}]
    (first, second) = ([*map(Fraction, local_scores.values())] for local_scores in scores)
    multiplier = gain / 3
    exact = max(first[0], first[1] - Fraction(multiplier)) + max(
        second[0], second[1] - Fraction(multiplier)
    )
    step = LagrangianStep((ClusterCut((0, 1)),), np.array([multiplier]), -math.inf)
    excess = (
        Fraction(compute_proved_bound(create_families(scores), create_root_proof(step)))
        - exact
        - Fraction(multiplier)
    )
    assert 0 <= excess < 1e-14 * abs(empty_score)


@pytest.mark.parametrize("seed", range(10))
def test_local_cut_validation_is_exact(seed):
    families = create_families(create_random_scores(0, 6))
    tight, invalid = (
        create_random_local_cut(random.Random(seed), 6, rhs_deficit) for rhs_deficit in (0, 1)
    )
    assert math.isfinite(
        compute_proved_bound(
            families, create_root_proof(LagrangianStep((tight,), np.ones(1), -math.inf))
        )
    )
    with pytest.raises(InvalidCertificateError, match="not valid"):
        compute_proved_bound(
            families, create_root_proof(LagrangianStep((invalid,), np.ones(1), -math.inf))
        )


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (LagrangianStep((ClusterCut((0, 0, 1)),), np.ones(1), -math.inf), "ascending"),
        (LagrangianStep((ClusterCut((0, 1), 3),), np.ones(1), -math.inf), "k = 3"),
        (LagrangianStep((ClusterCut((0, 4)),), np.ones(1), -math.inf), "unknown variable"),
        (LagrangianStep((ClusterCut((0, 1)),), np.array([np.nan]), -math.inf), "multiplier"),
        (OrderGraphStep(*NO_CUTS, (((0, 1), (2,)),), -1e3), "partition"),
        (OrderGraphStep(*NO_CUTS, (((0, 1), (1, 2, 3)),), -1e3), "partition"),
        (SplitStep(((0, 1), (1, 2))), "overlap"),
    ],
)
def test_proof_tree_rejects_malformed_step(step, reason):
    with pytest.raises(InvalidCertificateError, match=reason):
        compute_proved_bound(create_families(create_random_scores(0, 4)), create_root_proof(step))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "scores", [lambda seed: create_random_scores(seed, 21, set_count=12), create_block_scores]
)
def test_solver_proof_establishes_optimum(scores, seed):
    families = create_families(scores(seed))
    solver, _ = run_search(Problem(families, keep_proof=True))
    assert 0 <= compute_solver_proved_bound(solver) - solver.score < 2e-6


@pytest.mark.slow
def test_solver_proof_establishes_current_bound_when_tasks_are_lost():
    rng = random.Random(0)
    families = create_families(create_random_scores(0, 70, set_count=5, max_parents=2))
    solver = create_solver(problem := Problem(families, keep_proof=True))
    workspaces = [Workspace(problem, lambda: rng.random() < 0.2) for _ in range(2)]
    for _ in range(10):
        tasks = [(solver.lease_task(worker_id), workspaces[worker_id]) for worker_id in range(2)]
        for task, workspace in (pair for pair in tasks if pair[0]):
            result = task.run(workspace)
            if rng.random() < 0.2:
                solver.release_task(task)
            else:
                solver.accept_result(task, result)
        assert solver.score <= compute_solver_proved_bound(solver) < solver.bound + 2e-6
