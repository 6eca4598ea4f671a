"""A dynamic program over all variable subsets that finds the best DAG without v-structures.

In such a DAG, the parents that a variable and its descendants have outside that set are all parents
of the variable. A *block* is a selection of families for a set U, and its *anchor* is its parents
outside U; the block is compatible with any graph in which the anchor is a clique. A variable's
block is the union of the blocks of the variables whose last parent it is, plus its family. The
union of the roots' blocks is the DAG. No block of an optimal DAG is dominated by a higher-scoring
block on the same set whose anchor is a subset of its anchor.
"""

from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.compiled.kernel import kernel, subroutine


class BlockBounds(NamedTuple):
    """Upper bounds for pruning: only DAGs that score above `threshold` are relevant.

    A block on U scores at most `suffix[U]` and the other variables at most
    `prefix[~U]`. If the anchor is A, they also score at most `clique[A] + suffix[~U - A]`.
    """

    prefix: Floats
    suffix: Floats
    clique: Floats
    threshold: float


class BlockTable(NamedTuple):
    """The blocks on U are `starts[U]:starts[U + 1]`, sorted by descending score."""

    starts: SmallInts
    best_scores: Floats
    anchors: SmallInts
    scores: Floats


# For the current set: the best score by anchor, the anchors that have a score, and their count.
type _Candidates = tuple[Floats, SmallInts, Ints]


@kernel
def build_blocks(
    offsets: Ints, masks: Ints, values: Floats, bounds: BlockBounds, blocks: BlockTable
) -> bool:
    """Fill `blocks` from each variable's families, best first. Return False if it overflows."""
    set_count = len(blocks.best_scores)
    candidates = np.full(set_count, -np.inf), np.zeros(set_count, np.int32), np.zeros(1, np.int64)
    index_buffer = np.zeros(set_count, np.int32)
    blocks.starts[1] = 1
    for members in range(1, set_count):
        if bounds.suffix[members] + bounds.prefix[set_count - 1 - members] > bounds.threshold:
            for child in range(len(offsets) - 1):
                if members >> child & 1:
                    first, last = offsets[child], offsets[child + 1]
                    child_families = masks[first:last], values[first:last]
                    _extend_blocks(
                        bounds,
                        blocks,
                        candidates,
                        index_buffer,
                        members,
                        1 << child,
                        child_families,
                    )
            _join_blocks(bounds, blocks, candidates, index_buffer, members)
        if blocks.starts[members] + candidates[2][0] > len(blocks.scores):
            return False
        _store_undominated(blocks, members, candidates)
    return True


@subroutine
def _extend_blocks(
    bounds: BlockBounds,
    blocks: BlockTable,
    candidates: _Candidates,
    compatible: SmallInts,
    members: int,
    child: int,
    families: tuple[Ints, Floats],
) -> None:
    """Add candidates that put a family of `child`, a one-bit mask, on a block of its descendants.

    The family's parents must include every other variable of that block's anchor.
    """
    (prefix, suffix, clique, threshold), (starts, _, anchors, scores) = bounds, blocks
    masks, values = families
    complement, descendants, count = len(prefix) - 1 - members, members ^ child, 0
    for block in range(starts[descendants], starts[descendants + 1]):
        if descendants == 0 or anchors[block] & child:
            compatible[count] = block
            count += 1
    min_block_score = threshold - prefix[complement]
    for family in range(len(masks) if count else 0):
        anchor = masks[family]
        if values[family] + scores[compatible[0]] <= min_block_score:
            break
        if anchor & members == 0:
            min_score = max(
                min_block_score,
                candidates[0][anchor],
                threshold - clique[anchor] - suffix[complement ^ anchor],
            )
            for index in range(count):
                score = values[family] + scores[compatible[index]]
                if score <= min_score:
                    break
                if anchors[compatible[index]] & complement & ~anchor == 0:
                    _add_candidate(candidates, anchor, score)
                    break


@subroutine
def _join_blocks(
    bounds: BlockBounds,
    blocks: BlockTable,
    candidates: _Candidates,
    compatible: SmallInts,
    members: int,
) -> None:
    """Add the unions of two blocks whose anchors intersect or are both empty."""
    (prefix, suffix, clique, threshold), (starts, best_scores, anchors, scores) = bounds, blocks
    complement, above_lowest = len(prefix) - 1 - members, members & members - 1
    min_block_score, subset = threshold - prefix[complement], above_lowest
    while subset:
        first_part, second_part, count = subset, members ^ subset, 0
        subset = subset - 1 & above_lowest
        if best_scores[first_part] + best_scores[second_part] <= min_block_score:
            continue
        for block in range(starts[first_part], starts[first_part + 1]):
            if scores[block] + best_scores[second_part] <= min_block_score:
                break
            compatible[count] = block
            count += anchors[block] & members == 0
        for block in range(starts[second_part], starts[second_part + 1]):
            if count == 0 or scores[block] + scores[compatible[0]] <= min_block_score:
                break
            for index in range(0 if anchors[block] & members else count):
                partner = compatible[index]
                score, anchor = scores[block] + scores[partner], anchors[block] | anchors[partner]
                if score <= min_block_score:
                    break
                is_joinable = anchors[block] & anchors[partner] or anchor == 0
                if is_joinable and score + clique[anchor] + suffix[complement ^ anchor] > threshold:
                    _add_candidate(candidates, anchor, score)


@subroutine
def _add_candidate(candidates: _Candidates, anchor: int, score: float) -> None:
    anchor_scores, candidate_anchors, count = candidates
    if anchor_scores[anchor] == -np.inf:
        candidate_anchors[count[0]] = anchor
        count[0] += 1
    anchor_scores[anchor] = max(anchor_scores[anchor], score)


@subroutine
def _store_undominated(blocks: BlockTable, members: int, candidates: _Candidates) -> None:
    """Append the undominated `candidates` to `blocks`, and clear `candidates`."""
    starts, best_scores, anchors, scores = blocks
    anchor_scores, candidate_anchors, count = candidates
    end = starts[members]
    if count[0]:
        negated_scores = np.empty(count[0])
        for index in range(len(negated_scores)):
            negated_scores[index] = -anchor_scores[candidate_anchors[index]]
        for index in np.argsort(negated_scores):
            anchor, dominator = candidate_anchors[index], starts[members]
            while dominator < end and anchors[dominator] & ~anchor:
                dominator += 1
            if dominator == end or scores[dominator] == anchor_scores[anchor]:
                anchors[end], scores[end] = anchor, anchor_scores[anchor]
                end += 1
            anchor_scores[anchor] = -np.inf
        best_scores[members], count[0] = scores[starts[members]], 0
    starts[members + 1] = end
