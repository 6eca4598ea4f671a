"""Simulated annealing over single-arc moves, among the DAGs that satisfy the constraints."""

import math
from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints, Words
from distbn.compiled.kernel import kernel, subroutine
from distbn.compiled.random import create_random_state, draw_integer, draw_uniform
from distbn.constraints.constraint_set import ConstraintSet
from distbn.constraints.temperature import compute_temperature_factor
from distbn.model.families import Families
from distbn.model.family_lookup import compute_family_hashes
from distbn.options.parameters.constraints import ConstraintParameters

_ADJACENT, _ANCESTOR, _NON_ANCESTOR = range(3)


class _KernelConstraints(NamedTuple):
    """`pairs` has one row per pairwise constraint: its kind and its two variables."""

    is_moral: bool
    max_roots: int
    max_degree: int
    pairs: Ints


class _FamilyHashTable(NamedTuple):
    """An open-addressing hash table from a family's hash to its index."""

    salts: Ints
    keys: Ints
    slots: Ints


class ArcAnnealer:
    """Rejects every move that raises the violation count, and accepts every one that lowers it."""

    def __init__(
        self, families: Families, constraints: ConstraintSet, parameters: ConstraintParameters
    ) -> None:
        self._families, self._parameters = families, parameters
        kinds = constraints.adjacent, constraints.ancestors, constraints.non_ancestors
        pairs = [(kind, *pair) for kind, kind_pairs in enumerate(kinds) for pair in kind_pairs]
        pair_rows = np.array(pairs, np.int64).reshape(-1, 3)
        self._constraints = _KernelConstraints(
            constraints.is_moral, constraints.max_roots, constraints.max_degree, pair_rows
        )
        slots = np.full(2 << families.family_count.bit_length(), -1)
        self._hash_table = _FamilyHashTable(*compute_family_hashes(families), slots)
        _fill_hash_table(self._hash_table)
        self._sparsest_selection = _argmax_per_variable(
            families, -np.diff(families.starts).astype(np.float64)
        )
        gains = families.scores[families.offsets[:-1]] - families.scores[self._sparsest_selection]
        self._score_scale = float(gains.mean()) + 1e-3

    def find_selection(
        self, start: Ints | None, family_priorities: Floats | None, effort_limit: int, seed: int
    ) -> Ints | None:
        """Return the best feasible selection found within `effort_limit`, or None.

        The first moves apply each variable's top family by `family_priorities` to `start`.
        """
        selection = (self._sparsest_selection if start is None else start).copy()
        initial_moves = np.zeros(0, np.int64)
        parameters = self._parameters
        temperature = self._score_scale * compute_temperature_factor(
            seed, parameters.arc_temperature_min_exponent, parameters.arc_temperature_exponent_range
        )
        if family_priorities is not None:
            top_families = _argmax_per_variable(self._families, family_priorities)
            initial_moves = np.tile(top_families, parameters.guided_pass_count)
            temperature /= parameters.guided_arc_temperature_divisor
        best, buffer = np.full(len(selection), -1), np.zeros((3, len(selection)), np.int64)
        state = (selection, best, buffer, create_random_state(seed))
        _run_annealing(
            self._families,
            self._hash_table,
            self._constraints,
            *state,
            initial_moves,
            temperature,
            effort_limit,
        )
        return best if best[0] >= 0 else None


def _argmax_per_variable(families: Families, values: Floats) -> Ints:
    max_values = np.maximum.reduceat(values, families.offsets[:-1])
    tied = np.flatnonzero(values == max_values[families.child])
    return tied[np.searchsorted(tied, families.offsets[:-1])]


@kernel
def _fill_hash_table(hash_table: _FamilyHashTable) -> None:
    for family in range(len(hash_table.keys)):
        hash_table.slots[_find_slot(hash_table, hash_table.keys[family])] = family


@subroutine
def _find_slot(hash_table: _FamilyHashTable, key: int) -> int:
    slot = key & len(hash_table.slots) - 1
    while hash_table.slots[slot] >= 0 and hash_table.keys[hash_table.slots[slot]] != key:
        slot = slot + 1 & len(hash_table.slots) - 1
    return slot


@kernel
def _run_annealing(
    families: Families,
    hash_table: _FamilyHashTable,
    constraints: _KernelConstraints,
    selection: Ints,
    best: Ints,
    buffer: Ints,
    random_state: Words,
    initial_moves: Ints,
    temperature: float,
    effort_limit: int,
) -> None:
    scores, count = families.scores, len(selection)
    violation_count, gain, best_gain, effort, step = 1 << 40, 0.0, -np.inf, 0, -1
    while effort < effort_limit or step < len(initial_moves):
        if step < len(initial_moves):
            first = second = initial_moves[step] if step >= 0 else selection[0]
        else:
            first, second = _draw_move(families, hash_table, selection, random_state)
        step += 1
        effort += 50
        if first < 0 or second < 0:
            continue
        v, w = families.child[first], families.child[second]
        old_v, old_w = selection[v], selection[w]
        change = scores[first] - scores[old_v] + (v != w) * (scores[second] - scores[old_w])
        min_change = (
            temperature
            * (1 - effort / effort_limit) ** 2
            * math.log(1 - draw_uniform(random_state))
        )
        is_acceptable = change >= min_change or step <= len(initial_moves)
        if not is_acceptable and violation_count == 0:
            continue
        selection[v], selection[w] = first, second
        new_violation_count = _count_violations(
            families, constraints, selection, buffer, violation_count
        )
        effort += count * (20 + 2 * len(constraints.pairs))
        if new_violation_count > violation_count or (
            new_violation_count == violation_count and not is_acceptable
        ):
            selection[v], selection[w] = old_v, old_w
            continue
        violation_count, gain = new_violation_count, gain + change
        if violation_count == 0 and gain > best_gain + 1e-9:
            best_gain = gain
            for variable in range(count):
                best[variable] = selection[variable]


@subroutine
def _draw_move(
    families: Families, hash_table: _FamilyHashTable, selection: Ints, random_state: Words
) -> tuple[int, int]:
    """Draw one or two new family indices; -1 stands for a family that does not exist."""
    offsets, _, _, starts, parents = families
    # `kind` 0 replaces the family, 1-2 add a parent, 3-4 swap one, 5 removes one, 6-7 reverse one.
    v, kind = draw_integer(random_state, len(selection)), draw_integer(random_state, 8)
    size = starts[selection[v] + 1] - starts[selection[v]]
    # Higher-scoring families are drawn with higher probability.
    drawn = offsets[v] + int((offsets[v + 1] - offsets[v] + 1) ** draw_uniform(random_state)) - 1
    if kind == 0:
        return drawn, drawn
    key = hash_table.keys[selection[v]]
    if kind < 5:
        added = draw_integer(random_state, len(selection))
        drawn_size = starts[drawn + 1] - starts[drawn]
        if kind % 2 and drawn_size:
            added = parents[starts[drawn] + draw_integer(random_state, drawn_size)]
        key ^= hash_table.salts[1, added]
    removed = -1
    if kind > 2 and size:
        removed = parents[starts[selection[v]] + draw_integer(random_state, size)]
        key ^= hash_table.salts[1, removed]
    family = hash_table.slots[_find_slot(hash_table, key)]
    if kind < 6 or removed < 0:
        return family, family
    reversed_key = hash_table.keys[selection[removed]] ^ hash_table.salts[1, v]
    return family, hash_table.slots[_find_slot(hash_table, reversed_key)]


@subroutine
def _count_violations(
    families: Families,
    constraints: _KernelConstraints,
    selection: Ints,
    buffer: Ints,
    max_count: int,
) -> int:
    """Count the constraint violations, returning early once the count exceeds `max_count`."""
    _, _, _, starts, parents = families
    out_degree, order, is_descendant = buffer[0], buffer[1], buffer[2]
    count, violation_count, root_count = len(selection), 0, 0
    for v in range(count):
        out_degree[v] = 0
    for v in range(count):
        root_count += starts[selection[v]] == starts[selection[v] + 1]
        for slot in range(starts[selection[v]], starts[selection[v] + 1]):
            out_degree[parents[slot]] += 1
            for previous_slot in range(starts[selection[v]], slot if constraints.is_moral else 0):
                violation_count += not _is_adjacent(
                    families, selection, parents[slot], parents[previous_slot]
                )
        if violation_count > max_count:
            return violation_count
    violation_count += max(0, root_count - constraints.max_roots)
    sorted_count = 0
    for v in range(count):
        violation_count += max(
            0,
            out_degree[v]
            + starts[selection[v] + 1]
            - starts[selection[v]]
            - constraints.max_degree,
        )
        order[sorted_count] = v
        sorted_count += out_degree[v] == 0
    if violation_count > max_count:
        return violation_count
    for index in range(count):
        family = selection[order[index]]
        for slot in range(starts[family], starts[family + 1] if index < sorted_count else 0):
            out_degree[parents[slot]] -= 1
            if out_degree[parents[slot]] == 0:
                order[sorted_count] = parents[slot]
                sorted_count += 1
    if sorted_count < count:
        return violation_count + len(constraints.pairs) + 1 + count - sorted_count
    for row in range(len(constraints.pairs)):
        kind = constraints.pairs[row, 0]
        start = constraints.pairs[row, 1]
        end = constraints.pairs[row, 2]
        if kind == _ADJACENT:
            violation_count += not _is_adjacent(families, selection, np.int32(start), np.int32(end))
            continue
        for index in range(count - 1, -1, -1):
            v = order[index]
            is_descendant[v] = v == start
            for slot in range(starts[selection[v]], starts[selection[v] + 1]):
                is_descendant[v] |= is_descendant[parents[slot]]
        violation_count += is_descendant[end] != (kind == _ANCESTOR)
    return violation_count


@subroutine
def _is_adjacent(families: Families, selection: Ints, first: np.int32, second: np.int32) -> bool:
    is_adjacent = False
    for slot in range(families.starts[selection[first]], families.starts[selection[first] + 1]):
        is_adjacent |= families.parents[slot] == second
    for slot in range(families.starts[selection[second]], families.starts[selection[second] + 1]):
        is_adjacent |= families.parents[slot] == first
    return is_adjacent
