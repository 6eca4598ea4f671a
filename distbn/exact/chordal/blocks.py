"""Builds chordal graphs from the leaves up, keeping only the pieces that a bound lets pass.

A *piece* gives parents to a set U of variables. Its *anchor* is the set of its parents outside U,
which the rest of the graph must make a clique. Every DAG without v-structures arises from two
steps, as in the recurrences of Kangas, Niinimäki and Koivisto (2014):

- a variable of the anchor enters U, with parents that include the rest of the anchor;
- two disjoint pieces join, if their anchors share the variable that enters next, or are empty.

A piece is dropped if another on the same U scores more with a part of its anchor.
"""

from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.compiled.bits import count_trailing_zeros, popcount
from distbn.compiled.kernel import kernel, subroutine
from distbn.exact.chordal.bounds import SubsetBounds


class BlockTable(NamedTuple):
    """Those on U are `starts[U]:starts[U + 1]`, best first, and `best_scores[U]` is the best score.

    `best_unjoined_scores[U]` is the best among those whose last step was not a join.
    A piece was made from the piece `origins[p, 0]`, and from the piece or else the family
    `origins[p, 1]`, where a family f is written `~f`. Piece 0 is the empty one.
    """

    starts: SmallInts
    best_scores: Floats
    best_unjoined_scores: Floats
    boundaries: SmallInts
    scores: Floats
    origins: SmallInts


class BlockCandidates(NamedTuple):
    """The best piece so far on one U, by anchor. `boundaries` lists them; `compatible_blocks` is spare room."""

    scores: Floats
    origins: SmallInts
    boundaries: SmallInts
    compatible_blocks: SmallInts


@kernel
def build_blocks(
    bounds: SubsetBounds,
    blocks: BlockTable,
    candidates: BlockCandidates,
    threshold: float,
    first_subset: int,
    effort_limit: int,
) -> int:
    """Go through the sets from `first_subset`, until effort or room ends, and give the next."""
    full_mask, total_effort, members = len(bounds.prefix_scores) - 1, 0, first_subset
    while members <= full_mask and total_effort < effort_limit:
        end = blocks.starts[members]
        if end + len(candidates.boundaries) > len(blocks.scores):
            break
        subset_threshold = threshold - bounds.prefix_scores[full_mask ^ members]
        blocks.best_scores[members] = blocks.best_unjoined_scores[members] = -np.inf
        candidate_count = 0
        if bounds.suffix_scores[members] > subset_threshold:
            candidate_count, effort = _extend_blocks(
                bounds, blocks, candidates, members, subset_threshold, threshold
            )
            total_effort += effort
            candidate_count, effort = _join_blocks(
                bounds, blocks, candidates, members, subset_threshold, threshold, candidate_count
            )
            total_effort += effort
        kept_count, effort = _store_undominated(blocks, candidates, candidate_count, end)
        for block in range(end + kept_count - 1, end - 1, -1):
            blocks.best_scores[members] = blocks.scores[block]
            if blocks.origins[block, 1] < 0:
                blocks.best_unjoined_scores[members] = blocks.scores[block]
        total_effort += effort + 5
        members += 1
        blocks.starts[members] = end + kept_count
    return members


@subroutine
def _extend_blocks(
    bounds: SubsetBounds,
    blocks: BlockTable,
    candidates: BlockCandidates,
    members: int,
    subset_threshold: float,
    threshold: float,
) -> tuple[int, int]:
    candidate_count, effort, remaining, compatible_blocks = (
        0,
        0,
        members,
        candidates.compatible_blocks,
    )
    while remaining:
        v = count_trailing_zeros(remaining)
        remaining &= remaining - 1
        previous_members, compatible_count = members ^ 1 << v, 0
        for block in range(blocks.starts[previous_members], blocks.starts[previous_members + 1]):
            compatible_blocks[compatible_count] = block
            compatible_count += (previous_members == 0) | (blocks.boundaries[block] >> v & 1)
        effort += 10 + blocks.starts[previous_members + 1] - blocks.starts[previous_members]
        if compatible_count == 0:
            continue
        min_family_score = subset_threshold - blocks.scores[compatible_blocks[0]]
        for family in range(bounds.offsets[v], bounds.offsets[v + 1]):
            if bounds.scores[family] <= min_family_score:
                break
            effort += 1
            boundary = bounds.masks[family]
            if boundary & members:
                continue
            min_score = _compute_min_score(
                bounds, candidates, members, boundary, subset_threshold, threshold
            )
            effort += 8
            for index in range(compatible_count):
                block = compatible_blocks[index]
                score = blocks.scores[block] + bounds.scores[family]
                effort += 1
                if score <= min_score:
                    break
                if blocks.boundaries[block] & ~boundary & ~members == 0:
                    candidate_count = _record_candidate(
                        candidates,
                        candidate_count,
                        boundary,
                        score,
                        block,
                        ~bounds.family_indices[family],
                    )
                    break
    return candidate_count, effort


@subroutine
def _join_blocks(
    bounds: SubsetBounds,
    blocks: BlockTable,
    candidates: BlockCandidates,
    members: int,
    subset_threshold: float,
    threshold: float,
    candidate_count: int,
) -> tuple[int, int]:
    """The piece with the lowest variable is not a join itself, or its parts could be moved over."""
    starts, best_scores, best_unjoined_scores, boundaries, scores, origins = blocks
    upper_members, effort, compatible_blocks = (
        members & members - 1,
        0,
        candidates.compatible_blocks,
    )
    right_members = upper_members
    while right_members:
        left_members = members ^ right_members
        effort += 2
        if best_unjoined_scores[left_members] + best_scores[right_members] > subset_threshold:
            compatible_count = 0
            for block in range(starts[right_members], starts[right_members + 1]):
                if scores[block] + best_unjoined_scores[left_members] <= subset_threshold:
                    break
                compatible_blocks[compatible_count] = block
                compatible_count += boundaries[block] & members == 0
                effort += 1
            for block in range(
                starts[left_members], starts[left_members + 1] if compatible_count else 0
            ):
                if scores[block] + scores[compatible_blocks[0]] <= subset_threshold:
                    break
                effort += 2
                left_boundary = np.int64(boundaries[block])
                for index in range(
                    compatible_count
                    if left_boundary & members == 0 and origins[block, 1] < 0
                    else 0
                ):
                    right_block = compatible_blocks[index]
                    score = scores[block] + scores[right_block]
                    if score <= subset_threshold:
                        break
                    effort += 3
                    boundary = left_boundary | boundaries[right_block]
                    if popcount(boundary) > bounds.max_clique_size:
                        continue
                    if (
                        left_boundary & boundaries[right_block] or boundary == 0
                    ) and score > _compute_min_score(
                        bounds, candidates, members, boundary, subset_threshold, threshold
                    ):
                        candidate_count = _record_candidate(
                            candidates, candidate_count, boundary, score, right_block, block
                        )
            effort += 20
        right_members = right_members - 1 & upper_members
    return candidate_count, effort


@subroutine
def _compute_min_score(
    bounds: SubsetBounds,
    candidates: BlockCandidates,
    members: int,
    boundary: int,
    subset_threshold: float,
    threshold: float,
) -> float:
    if bounds.clique_scores[boundary] == -np.inf:
        return np.inf
    outside_members = len(bounds.prefix_scores) - 1 - members - boundary
    return max(
        subset_threshold,
        candidates.scores[boundary],
        threshold - bounds.clique_scores[boundary] - bounds.suffix_scores[outside_members],
    )


@subroutine
def _record_candidate(
    candidates: BlockCandidates,
    candidate_count: int,
    boundary: int,
    score: float,
    block: int,
    second_origin: int,
) -> int:
    if candidates.scores[boundary] == -np.inf:
        candidates.boundaries[candidate_count] = boundary
        candidate_count += 1
    (
        candidates.scores[boundary],
        candidates.origins[boundary, 0],
        candidates.origins[boundary, 1],
    ) = score, block, second_origin
    return candidate_count


@subroutine
def _store_undominated(
    blocks: BlockTable, candidates: BlockCandidates, candidate_count: int, end: int
) -> tuple[int, int]:
    """Move the offers to the pieces from `end` on, best first."""
    boundaries, scores = candidates.boundaries, candidates.scores
    gap, effort = candidate_count, 0
    while gap > 1:  # Shell sort
        gap = gap * 5 // 11 if gap > 4 else 1
        for index in range(gap, candidate_count):
            boundary, slot = boundaries[index], index
            while slot >= gap and scores[boundaries[slot - gap]] < scores[boundary]:
                boundaries[slot] = boundaries[slot - gap]
                slot -= gap
            boundaries[slot] = boundary
        effort += 10 * candidate_count
    last = better_end = end
    for index in range(candidate_count):
        boundary = boundaries[index]
        while better_end < last and blocks.scores[better_end] > scores[boundary]:
            better_end += 1
        dominator = end
        while dominator < better_end and blocks.boundaries[dominator] & ~boundary:
            dominator += 1
        effort += dominator - end
        if dominator == better_end:
            blocks.boundaries[last], blocks.scores[last] = boundary, scores[boundary]
            blocks.origins[last, 0], blocks.origins[last, 1] = (
                candidates.origins[boundary, 0],
                candidates.origins[boundary, 1],
            )
            last += 1
        scores[boundary] = -np.inf
    return last - end, effort


def extract_selection(blocks: BlockTable, block: int) -> Ints:
    """Return the families of a piece, in the table's order."""
    family_indices, pending = [], [block]
    while pending:
        if (origin := pending.pop()) < 0:
            family_indices.append(~origin)
        elif origin > 0:
            pending += blocks.origins[origin].tolist()
    return np.sort(np.array(family_indices, np.int64))
