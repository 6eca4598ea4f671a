"""Scores, for each child, every subset of a small pool of candidate parents.

A child's best parents are often its descendants, so the top-scoring sets alone are feasible in few
DAGs. A pool holds those parents and the next best, and keeps the sets that are most often the best
when a random subset of the pool is excluded.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, chain
from typing import Any

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.compiled.kernel import kernel_without_refcounts
from distbn.enumeration.greedy.chain_codec import decode_parent_sets, decode_variables
from distbn.enumeration.greedy.pool_selection import PoolSeed, choose_pool_size, rank_candidates
from distbn.enumeration.lattice.group import build_group
from distbn.enumeration.lattice.set_iterator import SetIterator
from distbn.enumeration.lattice.store import SubsetStore
from distbn.enumeration.plan import EnumerationPlan
from distbn.enumeration.stage import EnumerationStage
from distbn.enumeration.workspace import ScoringWorkspace
from distbn.model.families import ParentSets
from distbn.model.family_batch import FamilyBatch, concatenate_batches
from distbn.options.parameters.enumeration import ParentPoolParameters


@dataclass(frozen=True, slots=True)
class ParentPoolJob:
    """Keeps sets of more than `covered_size` and at most `max_parents` parents."""

    seeds: tuple[PoolSeed, ...]
    covered_size: int
    max_parents: int
    seconds_per_child: float

    def run(self, workspace: ScoringWorkspace) -> FamilyBatch:
        workspace.plan.store.clear()
        workspace.cache.clear()
        return concatenate_batches(
            [_enumerate_pool_subsets(workspace, seed, self) for seed in self.seeds]
        )


class ParentPoolStage(EnumerationStage):
    """Builds the pools from the order search's `dags`, of which the first is the best.

    `recent_count` is the number of families that the last level and the order search kept.
    The pools of `completed_children` are skipped.
    """

    def __init__(
        self,
        plan: EnumerationPlan,
        dags: Sequence[ParentSets],
        covered_size: int,
        max_parents: int | None,
        recent_count: int,
        effort_factor: float,
        completed_children: Sequence[int] = (),
    ) -> None:
        super().__init__()
        self._completed_children = [*completed_children]
        self._arguments = {
            "dags": dags,
            "covered_size": covered_size,
            "max_parents": max_parents,
            "recent_count": recent_count,
            "effort_factor": effort_factor,
        }
        variable_count, parameters = len(plan.required), plan.parameters.parent_pools
        self._results: dict[int, FamilyBatch] = {}
        neighbours = [Counter[int]() for _ in plan.required]
        for child, parents in chain.from_iterable(map(enumerate, dags)):
            for parent in parents:
                neighbours[child][parent] += 2
                neighbours[parent][child] += 1
        can_grow = plan.rules.allowed.any(axis=1) & (plan.rules.limits > covered_size)
        can_grow[self._completed_children] = False
        seeds = [
            PoolSeed(v, dags[0][v], tuple(u for u, _ in neighbours[v].most_common()))
            for v in np.flatnonzero(can_grow).tolist()
        ]
        seconds_per_set = max(
            scorer.estimate_seconds(4, variable_count) for scorer in plan.scorer_set.scorers
        )
        ranking_seconds = 6 * variable_count * seconds_per_set
        # If the last level kept few families, larger sizes keep fewer, so the budget is reduced.
        seconds = effort_factor * min(1.0, recent_count / variable_count) * parameters.total_seconds
        seconds_per_child = min(
            max(seconds / variable_count, parameters.min_seconds_per_child),
            parameters.max_seconds_per_child,
        )
        step = math.ceil(parameters.task_seconds / (seconds_per_child + ranking_seconds))
        max_parents = variable_count if max_parents is None else max_parents
        self._jobs = [
            ParentPoolJob(batch, covered_size, max_parents, seconds_per_child)
            for batch in batched(seeds, step, strict=False)
        ]

    @property
    def progress(self) -> float:
        return len(self._results) / max(len(self._jobs), 1)

    def iterate_batches(self) -> Iterator[FamilyBatch]:
        yield from (self._results[index] for index in sorted(self._results))

    def encode_record(self) -> dict[str, Any]:
        """Return the state as JSON values, without the families of `iterate_batches`."""
        return self._arguments | {"completed_children": sorted(self._completed_children)}

    @classmethod
    def decode_record(cls, plan: EnumerationPlan, record: dict[str, Any]) -> ParentPoolStage:
        variable_count = len(plan.required)
        return cls(
            plan,
            [decode_parent_sets(dag, variable_count) for dag in record["dags"]],
            record["covered_size"],
            record["max_parents"],
            record["recent_count"],
            record["effort_factor"],
            decode_variables(record["completed_children"], variable_count),
        )

    def _record_result(self, index: int, result: FamilyBatch) -> None:
        self._completed_children += [seed.child for seed in self._jobs[index].seeds]
        self._results[index] = result

    def _create_next_job(self) -> ParentPoolJob | None:
        return self._jobs[self._issued_count] if self._issued_count < len(self._jobs) else None


def _enumerate_pool_subsets(
    workspace: ScoringWorkspace, seed: PoolSeed, job: ParentPoolJob
) -> FamilyBatch:
    covered_size, seconds = job.covered_size, job.seconds_per_child
    plan, child, parameters = workspace.plan, seed.child, workspace.plan.parameters.parent_pools
    variable_count, required_count = len(plan.required), len(plan.required[child])
    ranked, useful_count = rank_candidates(workspace, seed)
    max_size = min(
        max(useful_count, covered_size) + 1, int(plan.rules.limits[child]), job.max_parents
    )
    pool = plan.list_candidates(child)
    pool_size = choose_pool_size(workspace, child, max_size - required_count, seconds)
    pool = pool[np.isin(pool, ranked[:pool_size])]
    scorer_index = int(plan.scorer_set.scorer_indices[child])
    scorers = workspace.scorer_set.scorers
    group = build_group(scorers, scorer_index, plan.rules, np.array([child]), pool)
    lattice, batches = (
        workspace.create_lattice(group, SubsetStore(1, parameters.store_bytes), 0),
        [],
    )
    for size in range(2, min(max_size - required_count, len(pool)) + 2):
        iterator, kept_count = SetIterator(group, size), 0
        while len(sets := iterator.take_sets(lattice.compute_batch_size(size))):
            batches.append(lattice.score_sets(sets, store_entries=True).families)
            kept_count += batches[-1].family_count
        if not kept_count and size - 1 + required_count > covered_size:
            break
    batch = concatenate_batches(batches)
    is_selected = batch.sizes > covered_size
    max_families = max(
        parameters.total_families // variable_count, parameters.min_families_per_child
    )
    max_families = min(max_families, parameters.max_families_per_child)
    if is_selected.sum() > max_families:
        excluded_masks = _sample_excluded_masks(len(pool), max_families, child, parameters)
        win_counts = _compute_win_counts(batch, pool, variable_count, excluded_masks) * is_selected
        ranks = np.argsort(np.lexsort((-batch.scores, -win_counts)))
        is_selected &= (win_counts > 0) & (ranks < max_families)
    return batch.select_families(is_selected)


def _sample_excluded_masks(
    pool_size: int, family_count: int, seed: int, parameters: ParentPoolParameters
) -> Ints:
    """Draw random subsets of the pool, as bit masks, for ranking `family_count` families."""
    rng, sample_count = np.random.default_rng(seed), parameters.samples_per_family * family_count
    draws = rng.random((sample_count, pool_size))
    is_excluded = draws < parameters.max_excluded_fraction * rng.random((sample_count, 1))
    return is_excluded @ (1 << np.arange(pool_size))


def _compute_win_counts(
    batch: FamilyBatch, pool: Ints, variable_count: int, excluded_masks: Ints
) -> Floats:
    """Count for how many masks each family is the best one with no excluded parent."""
    bits = np.zeros(variable_count, np.int64)
    bits[pool] = 1 << np.arange(len(pool))
    masks = np.add.reduceat(bits[batch.parents], np.cumsum(batch.sizes) - batch.sizes)
    ordered, win_counts = np.argsort(-batch.scores, kind="stable"), np.zeros(len(masks))
    _count_wins(masks, ordered, excluded_masks, win_counts)
    return win_counts


@kernel_without_refcounts
def _count_wins(masks: Ints, ordered: Ints, excluded_masks: Ints, win_counts: Floats) -> None:
    for sample in range(len(excluded_masks)):
        for index in range(len(ordered)):
            if masks[ordered[index]] & excluded_masks[sample] == 0:
                win_counts[ordered[index]] += 1
                break
