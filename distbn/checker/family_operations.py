"""Reductions over `Families`, and their restriction to a subset of the variables."""

import numpy as np

from distbn.arrays import Bools, Floats, Ints
from distbn.compiled.kernel import kernel
from distbn.model.families import Families


def sum_over_parents(families: Families, values: Ints) -> Ints:
    """Sum `values`, indexed by variable, over each family's parents, modulo 2^64."""
    prefix_sums = np.concatenate(([0], np.cumsum(values[families.parents])))
    return np.diff(prefix_sums[families.starts])


def compute_parent_masks(families: Families, members: Ints) -> Ints:
    """Return each family's parents among up to 64 `members`; bit i stands for `members[i]`."""
    bits = np.zeros(families.variable_count, np.int64)
    bits[members] = 1 << np.arange(len(members))
    return sum_over_parents(families, bits)


def compute_max_per_variable(families: Families, values: Floats) -> Floats:
    """Every variable must have a family."""
    return np.maximum.reduceat(values, families.offsets[:-1])


def has_acyclic_selection(families: Families) -> bool:
    remaining = np.ones(families.variable_count, np.int64)
    while remaining.any():
        ready = families.child[sum_over_parents(families, remaining) == 0]
        if not remaining[ready].any():
            return False
        remaining[ready] = 0
    return True


def restrict_to_variables(families: Families, variables: Ints) -> Families:
    """Keep the ascending `variables`, reindexed from 0, and delete all other parents.

    A family is dropped if a preceding family's parents are a subset of its parents: substituting
    that family loses no score and closes no cycle.
    """
    new_indices = np.full(families.variable_count, -1, np.int32)
    new_indices[variables] = np.arange(len(variables))
    selected = families.select_families(np.flatnonzero(new_indices[families.child] >= 0))
    parents = new_indices[selected.parents]
    starts = np.concatenate(([0], np.cumsum(parents >= 0)))[selected.starts]
    offsets = np.append(selected.offsets[variables], selected.family_count)
    projected = Families(
        offsets, new_indices[selected.child], selected.scores, starts, parents[parents >= 0]
    )
    return projected.select_families(np.flatnonzero(_mark_undominated(projected)))


@kernel
def _mark_undominated(families: Families) -> Bools:
    offsets, child, _, starts, parents = families
    is_undominated = np.zeros(len(child), np.bool_)
    parent_stamps = np.zeros(len(offsets), np.int64)
    for family in range(len(child)):
        for slot in range(starts[family], starts[family + 1]):
            parent_stamps[parents[slot]] = family + 1
        is_undominated[family] = True
        for better in range(offsets[child[family]], family):
            slot = starts[better]
            while slot < starts[better + 1] and parent_stamps[parents[slot]] == family + 1:
                slot += 1
            if slot == starts[better + 1]:
                is_undominated[family] = False
                break
    return is_undominated
