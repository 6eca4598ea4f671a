"""Naive definitions of the cut coefficients, and random LP points to separate."""

import itertools
import math
import random
from typing import NamedTuple

import numpy as np

from distbn.compiled.random import create_random_state
from distbn.options.parameters.separation import SeparationParameters
from distbn.relaxation.cuts.cluster import ClusterCut
from distbn.relaxation.cuts.counting import CountingCut
from distbn.relaxation.point import build_lp_point
from distbn.separators.clusters import separate_clusters, separate_k_clusters
from distbn.separators.local_cuts import separate_local_cuts
from distbn.separators.peeling import separate_clusters_by_peeling
from tests.support.reference import (
    create_families,
    create_random_scores,
)

PARAMETERS = SeparationParameters()


class RealValuedCut(NamedTuple):
    """A type that the package does not know: the cluster cut on `members`, times `weight`."""

    members: tuple[int, ...]
    weight: float
    type_code: int = 99

    has_integer_coefficients = False
    multiplier_scale = cluster_k = entries = None

    @property
    def rhs(self):
        return self.weight * (len(self.members) - 1)

    def compute_coefficients(self, families):
        family_indices, values = ClusterCut(self.members).compute_coefficients(families)
        return family_indices, values * np.float32(self.weight)


def compute_naive_coefficient(cut, child, parents):
    parents = set(parents)
    if isinstance(cut, CountingCut):
        terms = [term for term in cut.terms if term.child == child]
        return sum(
            t.weight for t in terms if t.min_count <= len(parents & set(t.variables)) <= t.max_count
        )
    if child not in cut.members:
        return 0
    if isinstance(cut, ClusterCut):
        return int(len(parents & set(cut.members)) >= cut.k)
    parent_mask = sum(1 << position for position, v in enumerate(cut.members) if v in parents)
    child_entries = [
        (mask, weight)
        for entry_position, mask, weight in cut.entries
        if cut.members[entry_position] == child
    ]
    return max(
        (int(weight) for mask, weight in child_entries if not mask & ~parent_mask), default=0
    )


def compute_activity(cut, point):
    return sum(
        weight * compute_naive_coefficient(cut, point.child[f], point.get_parents(f))
        for f, weight in enumerate(point.scores)
    )


def create_random_point(seed, variable_count):
    families = create_families(
        create_random_scores(seed, variable_count, set_count=15, max_parents=variable_count - 1)
    )
    rng, weights = random.Random(seed), np.zeros(families.family_count)
    for first, last in itertools.pairwise(families.offsets):
        empty = next(f for f in range(first, last) if not families.get_parents(f))
        for family in (empty, *rng.sample(range(first, last), 3)):
            weights[family] += rng.uniform(0, 3 if family == empty else 1)
        weights[first:last] /= weights[first:last].sum()
    return families, build_lp_point(families, weights)


def separate_all_cuts(families, point):
    variable_count = families.variable_count
    local_cuts, _ = separate_local_cuts(
        families, point, [tuple(range(variable_count))], math.inf, PARAMETERS
    )
    peeled_cuts, _ = separate_clusters_by_peeling(point, create_random_state(0), 10**9, PARAMETERS)
    return [
        *separate_clusters(point, 200, PARAMETERS),
        *peeled_cuts,
        *separate_k_clusters(point, 2, PARAMETERS),
        *local_cuts,
    ]
