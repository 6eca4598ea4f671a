"""Builders of certificates and of random proof steps."""

import numpy as np

from distbn.checker.certificate import Certificate
from distbn.checker.proof_tree import compute_tree_bound
from distbn.checker.rules import GraphRules
from distbn.relaxation.cuts.cluster import ClusterCut
from distbn.relaxation.cuts.local import LocalCut
from distbn.search.proof_log import ProofLog, encode_families
from tests.support.reference import create_random_scores, list_subsets, solve_by_subset_dp


def build_certificate(families, segments, memory_limit=2**30):
    proof_log = ProofLog()
    for segment in segments:
        proof_log.add_segment(segment)
    return Certificate(encode_families(families) | proof_log.export_state(), memory_limit)


def compute_proved_bound(families, segments, statements=(), memory_limit=2**30):
    rules = GraphRules(families.variable_count, statements)
    certificate = build_certificate(families, segments, memory_limit)
    return compute_tree_bound(certificate, rules, memory_limit)


def compute_solver_proved_bound(solver):
    families = solver.shared.families
    certificate = Certificate(encode_families(families) | solver.export_proof(), 2**30)
    return compute_tree_bound(certificate, GraphRules(families.variable_count), 2**30)


def create_random_local_cut(rng, count, rhs_deficit=0):
    """The right-hand side is the smallest valid one, minus `rhs_deficit`."""
    members = tuple(sorted(rng.sample(range(count), size := rng.randint(2, min(count, 5)))))
    weights = [
        {
            parents: rng.randint(1, 5)
            for parents in list_subsets({*range(size)} - {v})[1:]
            if rng.random() < 0.6
        }
        for v in range(size)
    ]
    weights[0][(1,)] = 2
    entries = [
        (v, sum(1 << p for p in parents), weight)
        for v in range(size)
        for parents, weight in sorted(weights[v].items(), key=lambda entry: -entry[1])
    ]
    rhs = round(solve_by_subset_dp([{(): 0, **local} for local in weights]))
    return LocalCut(members, np.array(entries, "<i4").tobytes(), rhs - rhs_deficit)


def create_random_weighted_cuts(rng, count):
    cuts = [create_random_local_cut(rng, count) for _ in range(3)]
    for _ in range(4):
        members = tuple(sorted(rng.sample(range(count), rng.randint(2, count))))
        cuts.append(ClusterCut(members, rng.randint(1, 2)))
    return tuple(cuts), np.array([rng.uniform(0, rng.choice([0.2, 2])) for _ in cuts])


def create_random_partition(rng, count):
    labels = [rng.randrange(3) for _ in range(count)]
    return tuple(tuple(v for v in range(count) if labels[v] == label) for label in {*labels})


def create_block_scores(seed):
    """Return four independent subproblems, which the search splits into components."""
    components = [create_random_scores(seed + index, 7) for index in range(4)]
    return [
        {tuple(7 * index + p for p in parents): score for parents, score in local.items()}
        for index, component in enumerate(components)
        for local in component
    ]
