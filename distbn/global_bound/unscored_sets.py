"""The surrogates that stand for all parent sets above the covered size."""

import math

import numpy as np

from distbn.arrays import Ints
from distbn.enumeration.plan import EnumerationPlan
from distbn.global_bound.partition_tree import PartitionTree, TreeInput
from distbn.global_bound.relaxed_families import (
    RelaxedFamilies,
    concatenate_families,
    wrap_scored_families,
    wrap_surrogates,
)
from distbn.model.families import Families, build_families
from distbn.model.family_batch import FamilyBatch, build_batch, concatenate_batches


class UnscoredSets:
    """Has one of `trees` per variable whose scorer bounds subsets, and else a single surrogate.

    `scored` must have each variable's family of only its required parents.
    """

    def __init__(self, plan: EnumerationPlan, scored: FamilyBatch, shared: TreeInput) -> None:
        self.shared, score_bound = shared, shared.score_bound
        required = build_batch(list(enumerate(plan.required)), score_bound.fits)
        added_counts = np.maximum(shared.covered_size + 1 - required.sizes, 1)
        has_surrogate = required.sizes + added_counts <= shared.max_sizes
        children = [
            child
            for child in np.flatnonzero(has_surrogate).tolist()
            if math.isfinite(score_bound.get_fit_bound(child).estimate_effort(child, 1))
        ]
        self.trees: dict[int, PartitionTree] = {}
        if children:
            families = build_families(len(plan.required), *scored)
            self.trees = {child: _create_tree(plan, families, child, shared) for child in children}
        has_surrogate[children] = False
        child, fits, sizes, parents = required.select_families(has_surrogate)
        penalties = score_bound.bound_penalties(child, sizes, parents, added_counts[has_surrogate])
        surrogates = FamilyBatch(child, fits - penalties, sizes, parents)
        self._fixed_families = concatenate_families(
            [
                wrap_scored_families(scored, score_bound),
                wrap_surrogates(surrogates, penalties, score_bound),
            ]
        )

    @property
    def has_leaves(self) -> bool:
        return any(len(tree.leaves) for tree in self.trees.values())

    def build_relaxed_families(self) -> RelaxedFamilies:
        """Return families that dominate every legal family, under every multiplier."""
        trees, score_bound = self.trees.values(), self.shared.score_bound
        new_families = concatenate_batches(tree.new_families for tree in trees)
        return concatenate_families(
            [
                self._fixed_families,
                wrap_scored_families(new_families, score_bound),
                *(wrap_surrogates(*tree.build_surrogates(), score_bound) for tree in trees),
            ]
        )

    def encode_splits(self) -> Ints:
        """Return one row of child, node and parent per split."""
        rows = [np.insert(tree.splits, 0, tree.child, axis=1) for tree in self.trees.values()]
        return np.concatenate([np.zeros((0, 3), np.int64), *rows])


def _create_tree(
    plan: EnumerationPlan, families: Families, child: int, shared: TreeInput
) -> PartitionTree:
    child_families = families.select_families(np.arange(*families.offsets[child : child + 2]))
    masks = np.diff(
        np.append(0, np.cumsum(1 << child_families.parents.astype(np.int64)))[child_families.starts]
    )
    required = sum(1 << parent for parent in plan.required[child])
    free = sum(1 << parent for parent in plan.list_candidates(child).tolist())
    return PartitionTree(child, required, free, masks, child_families.scores, shared)
