"""A tampered global proof is rejected, or proves only a bound that is still true."""

import numpy as np
import pytest

from distbn.checker.errors import InvalidCertificateError
from tests.support.global_bounds import (
    create_collider_dataset,
    create_dense_dataset,
    create_parity_dataset,
    create_unrestricted_problem,
    run_bound_search,
)

COVERED_SIZE = 2


@pytest.fixture(scope="module")
def problem():
    return create_unrestricted_problem(create_collider_dataset(), "bic")


@pytest.fixture(scope="module")
def proof(problem):
    return run_bound_search(problem.create_search(COVERED_SIZE))[-1].proof


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("global_covered_size", [3], "covers 2 parents"),
        ("global_covered_size", [-1], "covers 2 parents"),
        ("global_covered_size", [1.5], "covers 2 parents"),
        ("global_multiplier", [1.5], r"not in \[0, 1\]"),
        ("global_multiplier", [-0.1], r"not in \[0, 1\]"),
        ("global_multiplier", [np.nan], "one finite number"),
        ("global_multiplier", [0, 0], "one finite number"),
        ("global_splits", [[0, 0, 0]], "not a free parent"),
        ("global_splits", [[0, 0, 1], [0, 0, 2]], "node 0 is not a leaf"),
        ("global_splits", [[0, 0, 1], [0, 2, 1]], "not a free parent"),
        ("global_splits", [[7, 0, 1]], "integer rows"),
        ("global_splits", [0, 0, 1], "integer rows"),
    ],
)
def test_checker_rejects_invalid_array(problem, proof, key, value, message):
    with pytest.raises(InvalidCertificateError, match=message):
        problem.check_proof(proof | {key: np.array(value)}, COVERED_SIZE)


def test_checker_proves_weaker_bound_without_splits(problem, proof):
    tampered = proof | {"global_splits": proof["global_splits"][:0]}
    assert problem.check_proof(tampered, COVERED_SIZE) > problem.optimum + 10


def test_checker_proves_weaker_bound_without_steps(problem, proof):
    tampered = proof | {"global_nodes": np.frombuffer(b"[]", np.uint8)}
    assert problem.check_proof(tampered, COVERED_SIZE) > problem.optimum + 10


def remove_relaxed_families(proof, is_kept):
    counts, sizes = proof["global_set_counts"], proof["global_set_sizes"]
    child = np.repeat(np.arange(len(counts)), counts)
    return proof | {
        "global_set_counts": np.bincount(child[is_kept], minlength=len(counts)),
        "global_set_sizes": sizes[is_kept],
        "global_parents": proof["global_parents"][np.repeat(is_kept, sizes)],
        "global_scores": proof["global_scores"][is_kept],
    }


def test_checker_rejects_relaxed_problem_without_empty_sets(problem, proof):
    tampered = remove_relaxed_families(proof, proof["global_set_sizes"] > 0)
    with pytest.raises(InvalidCertificateError, match="has no subset"):
        problem.check_proof(tampered, COVERED_SIZE)


@pytest.mark.parametrize(
    "dataset", [create_parity_dataset(0, 6, 300), create_dense_dataset(0, 6, 300)]
)
def test_checker_bound_stays_true_when_relaxed_problem_is_tampered(dataset):
    """The optimum needs a set of more than `COVERED_SIZE` parents, which each change hides."""
    problem = create_unrestricted_problem(dataset, "bic")
    proof = run_bound_search(problem.create_search(COVERED_SIZE))[-1].proof
    is_covered = proof["global_set_sizes"] <= COVERED_SIZE
    for tampered in (
        remove_relaxed_families(proof, is_covered),
        proof | {"global_scores": proof["global_scores"] - 100},
        proof | {"global_scores": proof["global_scores"] - 100 * ~is_covered},
        proof | {"global_multiplier": np.array([0.5])},
        proof | {"global_covered_size": np.array([1])},
    ):
        assert problem.check_proof(tampered, COVERED_SIZE) >= problem.optimum - 1e-6
