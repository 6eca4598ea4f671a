"""Decodes the splits of a global proof into a partition of each variable's unscored sets."""

from typing import NamedTuple

from distbn.checker.errors import require_condition


class Leaf(NamedTuple):
    """Holds the strict supersets of `included` within `included | free`."""

    included: frozenset[int]
    free: frozenset[int]


def apply_splits(root: Leaf, splits: list[tuple[int, int]], name: str) -> list[Leaf]:
    """Split i of a node on a parent creates node 2i + 1, with the parent, and 2i + 2, without it.

    A split replaces a leaf by two leaves and the first one's `included`, which hold the same sets.
    So each set of `root` is in one returned leaf, or is the `included` of one.
    """
    leaves = {0: root}
    for index, (node, parent) in enumerate(splits):
        require_condition(
            node in leaves and parent in leaves[node].free,
            f"Split {index} of {name!r} in 'global_splits' is invalid: node {node} is not a leaf, "
            f"or variable {parent} is not a free parent of it.",
        )
        included, free = leaves.pop(node)
        leaves[2 * index + 1] = Leaf(included | {parent}, free - {parent})
        leaves[2 * index + 2] = Leaf(included, free - {parent})
    return list(leaves.values())
