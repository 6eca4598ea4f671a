"""The branch that the node loop takes when no rule selects one, which makes it complete."""

import numpy as np

from distbn.search.node_context import NodeContext
from distbn.search.plugins import Branch


def find_undecided_branch(node: NodeContext) -> Branch | None:
    """Find an arc that only some of its child's families have, preferably in the LP's solution.

    Return None if every variable has a single family.
    """
    assert node.relaxation is not None
    families = node.families
    arc_families = np.repeat(np.arange(families.family_count), np.diff(families.starts))
    children = families.child[arc_families].astype(np.int64)
    _, arc_indices, family_counts = np.unique(
        children * families.variable_count + families.parents,
        return_inverse=True,
        return_counts=True,
    )
    undecided = np.flatnonzero(family_counts[arc_indices] < np.diff(families.offsets)[children])
    if not len(undecided):
        return None
    index = undecided[np.argmax(node.relaxation.weights[arc_families[undecided]] > 0.5)]
    return Branch(int(families.parents[index]), int(children[index]))
