"""Array operations on subsets of families."""

import numpy as np

from distbn.arrays import Bools, Floats, Ints
from distbn.model.families import Families
from distbn.search.subproblem import Decision


def compute_minimum_by_child(families: Families, indices: Ints, values: Floats) -> Floats:
    """Return each variable's minimum of `values` over its families in `indices`, or infinity."""
    minima = np.full(families.variable_count, np.inf)
    np.minimum.at(minima, families.child[indices], values[indices])
    return minima


def build_arc_matrix(families: Families, selection: Ints) -> Bools:
    """Return the adjacency matrix of a DAG, indexed `[child, parent]`."""
    selected = families.select_families(selection)
    arcs = np.zeros((families.variable_count,) * 2, np.bool_)
    arcs[np.repeat(selected.child, np.diff(selected.starts)), selected.parents] = True
    return arcs


def mark_families_without_arc(families: Families, tail: int, head: int, is_reversed: bool) -> Bools:
    """Mark the families that are consistent with the absence of the arc from `tail` to `head`.

    The opposite arc is required if `is_reversed`, and forbidden otherwise.
    """
    return ~(
        Decision(tail, head, False).compute_exclusion_mask(families)
        | Decision(head, tail, is_reversed).compute_exclusion_mask(families)
    )
