"""A binary partition of one variable's unscored parent sets, with a score bound for each leaf."""

import copy
import math
from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.model.family_batch import FamilyBatch, concatenate_batches
from distbn.model.fit_bound import unpack_masks
from distbn.options.parameters.global_bound import GlobalBoundParameters
from distbn.scores.score_bound import ScoreBound
from distbn.scores.scorer_set import ScorerSet

# A smaller gain over a subset is rounding error.
_TIE_TOLERANCE = 1e-10
_MAX_COMPARED_PAIRS, _EFFORT_PER_PAIR = 1 << 18, 2
_RANKED_FAMILY_COUNT = 1000

# A leaf holds the unscored strict supersets of `included` within `included | free`. None of them
# scores above `fit - penalty`. `subset_score` is the score of a known subset of `included`.
_LEAF = np.dtype(
    [(name, np.int64) for name in ("node", "included", "free")]
    + [(name, np.float64) for name in ("fit", "penalty", "subset_score")]
)


class TreeInput(NamedTuple):
    """What all trees share. Sets with more than `covered_size` parents are unscored."""

    scorer_set: ScorerSet
    score_bound: ScoreBound
    covered_size: int
    max_sizes: Ints
    parameters: GlobalBoundParameters


class PartitionTree:
    """Parent sets are masks. Split i creates node 2i + 1, with its parent, and 2i + 2, without it.

    Invariant: each unscored set is in one of `leaves`, or is dominated by a known family. The known
    families are the scored `masks`, best first, and include `new_families`.
    """

    def __init__(
        self, child: int, required: int, free: int, masks: Ints, scores: Floats, shared: TreeInput
    ) -> None:
        self.child, self._masks, self._scores = child, masks, scores
        #: One row of node and parent per split.
        self.splits: Ints = np.zeros((0, 2), np.int64)
        self.new_families = concatenate_batches([])
        self._variables = np.arange(len(shared.max_sizes))
        # The default is to split first on the parents of the best families.
        is_parent = unpack_masks(masks[:_RANKED_FAMILY_COUNT], self._variables)
        ranks = np.where(is_parent.any(axis=0), is_parent.argmax(axis=0), len(is_parent))
        self._branch_order = np.argsort(ranks, kind="stable")
        fit, subset_score = shared.score_bound.fits[child], scores[masks == required].max()
        root = np.array([(0, required, free, fit, 0.0, subset_score)], _LEAF)
        self.leaves = self._prune_leaves(root, shared)

    def build_surrogates(self) -> tuple[FamilyBatch, Floats]:
        """Return one optimistic family per leaf, and its penalty."""
        leaves = self.leaves
        batch = self._build_batch(leaves["included"], leaves["fit"] - leaves["penalty"])
        return batch, leaves["penalty"]

    def split_leaves(self, shared: TreeInput, predecessors: Ints) -> tuple[PartitionTree, int]:
        """Return a copy with the most optimistic leaves split, and the effort that this took.

        `predecessors` has the child's mask for each of some orders. A leaf that would be selected
        in one of them is split first.
        """
        tree, parameters, leaves = copy.copy(self), shared.parameters, self.leaves
        fit_bound = shared.score_bound.get_fit_bound(self.child)
        mean_size = float(np.bitwise_count(leaves["included"] | leaves["free"]).mean())
        split_effort = fit_bound.estimate_effort(self.child, mean_size)
        split_effort += _EFFORT_PER_PAIR * len(self._masks)
        count = max(parameters.min_split_count, parameters.split_fraction * len(leaves))
        count = int(max(1, min(count, parameters.max_step_effort / split_effort)))
        scores = leaves["fit"] - leaves["penalty"]
        is_selected = leaves["included"] & ~predecessors[:, None] == 0
        is_selected &= scores > self._find_subset_scores(predecessors)[:, None]
        order = np.lexsort((leaves["subset_score"] - scores, ~is_selected.any(axis=0)))
        new_leaves = tree._split_nodes(leaves[order[:count]], shared)
        tree.leaves = np.concatenate([leaves[order[count:]], new_leaves])
        effort = parameters.step_effort + parameters.leaf_effort * len(leaves)
        return tree, int(effort + min(count, len(leaves)) * split_effort)

    def _split_nodes(self, nodes: np.ndarray, shared: TreeInput) -> np.ndarray:
        fit_bound = shared.score_bound.get_fit_bound(self.child)
        candidates = nodes["included"] | nodes["free"]
        parents = fit_bound.select_branch_parents(self.child, candidates, nodes["free"])
        if parents is None:
            is_free = unpack_masks(nodes["free"], self._branch_order)
            parents = self._branch_order[is_free.argmax(axis=1)]
        first_nodes = 2 * (len(self.splits) + np.arange(len(nodes))) + 1
        self.splits = np.concatenate([self.splits, np.column_stack([nodes["node"], parents])])
        nodes["free"] ^= 1 << parents
        with_parent, without_parent = nodes.copy(), nodes
        with_parent["node"], without_parent["node"] = first_nodes, first_nodes + 1
        with_parent["included"] |= 1 << parents
        with_parent["subset_score"] = self._score_included_sets(with_parent["included"], shared)
        fits = fit_bound.bound_fits(self.child, candidates ^ 1 << parents)
        without_parent["fit"] = np.minimum(without_parent["fit"], fits)
        return self._prune_leaves(np.concatenate([with_parent, without_parent]), shared)

    def _score_included_sets(self, masks: Ints, shared: TreeInput) -> Floats:
        """Make each unscored set known unless it is dominated. Return the best subset scores."""
        subset_scores, scores = self._find_subset_scores(masks), np.full(len(masks), -np.inf)
        is_scored_parent = ~shared.scorer_set.traits.is_constant
        sizes = np.bitwise_count(masks)
        for size in np.unique(sizes[sizes > shared.covered_size]).tolist():
            indices = np.flatnonzero(sizes == size)
            is_parent = unpack_masks(masks[indices], self._variables) & is_scored_parent
            parents = np.nonzero(is_parent)[1].astype(np.int32).reshape(len(indices), -1)
            scores[indices] = shared.scorer_set.score_families(self.child, parents).values
        if (is_new := scores > subset_scores + _TIE_TOLERANCE).any():
            batch = self._build_batch(masks[is_new], scores[is_new])
            self.new_families = concatenate_batches([self.new_families, batch])
            known_scores = np.append(self._scores, batch.scores)
            order = np.argsort(-known_scores, kind="stable")
            self._masks, self._scores = (
                np.append(self._masks, masks[is_new])[order],
                known_scores[order],
            )
        return np.where(is_new, scores, subset_scores)

    def _find_subset_scores(self, masks: Ints) -> Floats:
        """Return the best known score of a subset of each mask; the required set is always one."""
        chunk_count = math.ceil(len(masks) * len(self._masks) / _MAX_COMPARED_PAIRS)
        indices = [
            (self._masks & ~chunk[:, None] == 0).argmax(axis=1)
            for chunk in np.array_split(masks, chunk_count)
        ]
        return self._scores[np.concatenate(indices)]

    def _prune_leaves(self, leaves: np.ndarray, shared: TreeInput) -> np.ndarray:
        """Set the penalties, and drop the leaves that are empty or dominated."""
        child, _, sizes, parents = self._build_batch(leaves["included"], leaves["fit"])
        added_counts = np.maximum(shared.covered_size + 1 - sizes, 1)
        leaves["penalty"] = shared.score_bound.bound_penalties(child, sizes, parents, added_counts)
        return leaves[
            (added_counts <= np.bitwise_count(leaves["free"]))
            & (sizes + added_counts <= shared.max_sizes[self.child])
            & (leaves["fit"] - leaves["penalty"] > leaves["subset_score"])
        ]

    def _build_batch(self, masks: Ints, scores: Floats) -> FamilyBatch:
        is_parent = unpack_masks(masks, self._variables)
        child = np.full(len(masks), self.child, np.int32)
        parents = np.nonzero(is_parent)[1].astype(np.int32)
        return FamilyBatch(child, scores, is_parent.sum(axis=1), parents)
