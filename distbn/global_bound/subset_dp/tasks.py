"""The dynamic program's tasks. They need no worker's state, and return None if stopped."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats
from distbn.global_bound.subset_dp.plan import SubsetDpPlan
from distbn.global_bound.subset_dp.set_values import compute_set_values
from distbn.global_bound.subset_dp.tables import (
    VariableIndices,
    append_inner_variables,
    maximise_over_subsets,
    raise_family_scores,
)
from distbn.model.work import Workspace


class Block(NamedTuple):
    """For each set of a block, the best DAG on it: its score, and the last variable of an order."""

    scores: Floats
    last_variables: VariableIndices


@dataclass(frozen=True, slots=True)
class BlockTask:
    """Solves the block whose outer mask is `key`.

    `previous_scores` maps each of its outer variables to the scores of the block without it.
    """

    key: int
    previous_scores: dict[int, Floats]

    def run(self, workspace: Workspace) -> Block | None:
        plan: SubsetDpPlan = workspace.shared
        inner_count, size = plan.inner_count, 1 << plan.inner_count
        inner_tables = np.full((inner_count, size // 2), -np.inf)
        tables = dict(enumerate(inner_tables))
        tables |= {child: np.full(size, -np.inf) for child in self.previous_scores}
        for outer_mask in _iterate_submasks(self.key):
            for _ in _score_families(workspace, tables, outer_mask):
                if workspace.should_stop():
                    return None
        scores, last_variables = np.full(size, -np.inf), np.zeros(size, np.uint8)
        if not self.key:
            scores[0] = 0.0
        for child, table in tables.items():
            if workspace.should_stop():
                return None
            _, allowed, required, _ = plan.children[child]
            maximise_over_subsets(
                table, *(_delete_bit(mask % size, child) for mask in (allowed, required))
            )
            if child >= inner_count:
                table += self.previous_scores[child]
                np.putmask(last_variables, table > scores, child)
                np.maximum(scores, table, out=scores)
        append_inner_variables(inner_tables, scores, last_variables)
        return Block(scores, last_variables)


@dataclass(frozen=True, slots=True)
class ParentTask:
    """Returns the best parents of the variable `key` within the bit mask `predecessors`."""

    key: int
    predecessors: int

    def run(self, workspace: Workspace) -> list[int] | None:
        plan: SubsetDpPlan = workspace.shared
        function_index, allowed, required, max_size = plan.children[self.key]
        optional = list_bits(self.predecessors & allowed & ~required)
        inner, outer = optional[: plan.inner_count - 1], optional[plan.inner_count - 1 :]
        best_score, best_parents = -np.inf, []
        for outer_mask in range(1 << len(outer)):
            if workspace.should_stop():
                return None
            included = list_bits(required) + [outer[bit] for bit in list_bits(outer_mask)]
            values = compute_set_values(
                plan.functions[function_index], included, [*inner, self.key]
            )
            table = np.full(len(values) // 2, -np.inf)
            raise_family_scores(
                table, values[len(table) :], values, len(inner), max_size - len(included)
            )
            if table[mask := int(table.argmax())] > best_score:
                best_score = table[mask]
                best_parents = included + [inner[bit] for bit in list_bits(mask)]
        return sorted(best_parents)


def list_bits(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


def _delete_bit(mask: int, bit: int) -> int:
    return mask % (1 << bit) | mask >> (bit + 1) << bit


def _iterate_submasks(mask: int) -> Iterator[int]:
    return (submask for submask in range(mask + 1) if not submask & ~mask)


def _score_families(
    workspace: Workspace, tables: dict[int, Floats], outer_mask: int
) -> Iterator[None]:
    """Raise `tables` by the families in the block `outer_mask`, and yield after each child."""
    plan: SubsetDpPlan = workspace.shared
    inner_count = plan.inner_count
    values, current_index = np.empty(0), None
    for child in sorted(tables, key=lambda child: plan.children[child].function_index):
        function_index, allowed, required, max_size = plan.children[child]
        parent_mask = outer_mask & ~(1 << child >> inner_count)
        max_inner_size = max_size - parent_mask.bit_count()
        is_legal = not (
            parent_mask & ~(allowed >> inner_count) or required >> inner_count & ~parent_mask
        )
        is_member = child < inner_count or parent_mask != outer_mask
        if not (is_member and is_legal and max_inner_size >= 0):
            continue
        if function_index != current_index:
            values = _get_block_values(workspace, function_index, outer_mask)
            current_index = function_index
        if child < inner_count:
            raise_family_scores(tables[child], values[1 << child :], values, child, max_inner_size)
        else:
            parent_values = _get_block_values(workspace, function_index, parent_mask)
            raise_family_scores(tables[child], values, parent_values, inner_count, max_inner_size)
        yield


def _get_block_values(workspace: Workspace, function_index: int, outer_mask: int) -> Floats:
    """The cache keeps the first blocks, whose small masks are subsets of the most others."""
    plan: SubsetDpPlan = workspace.shared
    cache: dict[tuple[int, int], Floats] = workspace.scratch.setdefault("block_values", {})
    if (values := cache.get((function_index, outer_mask))) is None:
        included = list_bits(outer_mask << plan.inner_count)
        function = plan.functions[function_index]
        values = compute_set_values(function, included, range(plan.inner_count))
        if len(cache) < plan.max_cached_block_count:
            cache[function_index, outer_mask] = values
    return values
