"""LP points: fractional selections of families, which are the input of separation."""

from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.model.families import Families


class WeightedArcs(NamedTuple):
    """The arcs of an LP point, as adjacency lists that include both directions.

    Variable v is adjacent to `neighbors[starts[v]:starts[v + 1]]`. In the same slice,
    `incoming_weights` holds the weight of the arc to v, and `outgoing_weights` that of the arc from
    v.
    """

    starts: Ints
    neighbors: Ints
    incoming_weights: Floats
    outgoing_weights: Floats


def build_lp_point(families: Families, weights: Floats) -> Families:
    """Return the families with a positive weight, with `weights` as their `scores`."""
    support = np.flatnonzero(weights > 1e-6)
    support = support[np.lexsort((-weights[support], families.child[support]))]
    return families._replace(scores=weights).select_families(support)


def build_weighted_arcs(point: Families) -> WeightedArcs:
    variable_count = point.variable_count
    sizes = np.diff(point.starts)
    child = np.repeat(point.child.astype(np.int64), sizes)
    parent = point.parents.astype(np.int64)
    weights = np.repeat(point.scores, sizes)
    pair_keys = np.concatenate((child * variable_count + parent, parent * variable_count + child))
    pairs, slots = np.unique(pair_keys, return_inverse=True)
    return WeightedArcs(
        np.searchsorted(pairs, np.arange(variable_count + 1) * variable_count),
        pairs % variable_count,
        np.bincount(slots[: len(child)], weights, len(pairs)).astype(np.float64),
        np.bincount(slots[len(child) :], weights, len(pairs)).astype(np.float64),
    )
