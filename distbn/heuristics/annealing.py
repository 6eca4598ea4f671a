"""Simulated annealing that alternates between a DAG and its topological orders.

Insert moves alone stall on large DAGs, because an order fixes many precedences that the DAG does
not require. Sampling a new topological order before each sweep randomizes those precedences, and
never decreases the score.
"""

from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints, Words
from distbn.compiled.kernel import inlined, kernel
from distbn.compiled.random import create_random_state, draw_integer, draw_uniform
from distbn.heuristics.decoding import compute_min_regret_order
from distbn.heuristics.family_index import (
    FamilyIndex,
    build_family_index,
    compute_last_parent_position,
)
from distbn.heuristics.insert_move import (
    FAMILY_EFFORT,
    SCORE_TOLERANCE,
    Breakpoints,
    create_breakpoints,
    reinsert_variable,
)
from distbn.model.families import Families

CALL_EFFORT = 20_000
_VARIABLE_EFFORT = 150


class OrderedSolution(NamedTuple):
    """A DAG, and the position of each variable in one of its topological orders.

    `positions` ends with the extra 0 that `compute_last_parent_position` requires.
    """

    selection: Ints
    positions: Floats


class Annealer:
    """Runs the annealing kernels on `families`, and accumulates their `effort`."""

    def __init__(self, families: Families, seed: int) -> None:
        variable_count = families.variable_count
        self.effort = 0
        self._index = build_family_index(families)
        self._breakpoints = create_breakpoints(variable_count)
        self._visit_order = np.arange(variable_count)
        self._path = np.empty(variable_count, np.int64)
        self._random = create_random_state(seed)

    def decode_order(self, order: Ints) -> OrderedSolution | None:
        """Return the best DAG for `order`, repaired if infeasible, or None if no DAG exists."""
        variable_count, families = len(order), self._index.families
        solution = create_unordered_solution(np.empty(variable_count, np.int64))
        sorted_positions = np.arange(1, variable_count + 1) / (variable_count + 1)
        solution.positions[order] = sorted_positions
        self.effort += _select_best_families(self._index, solution)
        if (solution.selection < 0).any():
            family_priorities = np.full(families.family_count, -np.inf)
            family_priorities[solution.selection[solution.selection >= 0]] = 0.0
            feasible_order = compute_min_regret_order(families, family_priorities, self._index.arcs)
            solution.positions[feasible_order] = sorted_positions
            self.effort += _select_best_families(self._index, solution)
            self.effort += FAMILY_EFFORT * len(families.parents)
        return None if (solution.selection < 0).any() else solution

    def run_sweeps(
        self, solution: OrderedSolution, temperatures: Floats, effort_limit: int = 2**62
    ) -> Floats:
        """Sweep once per temperature, up to `effort_limit`; return the remaining `temperatures`.

        At a positive temperature, a sweep starts from `solution.selection` and accepts losses of
        about that magnitude. At 0, it starts from `solution.positions` and repeats until no insert
        move improves the score.
        """
        buffers = self._breakpoints, self._visit_order, self._path
        sweep_count, effort = _run_sweeps(
            self._index, solution, temperatures, int(effort_limit), *buffers, self._random
        )
        self.effort += effort + CALL_EFFORT
        return temperatures[sweep_count:]


def create_unordered_solution(selection: Ints) -> OrderedSolution:
    """Copy `selection`. The first sweep at a positive temperature assigns its positions."""
    return OrderedSolution(np.array(selection, np.int64), np.zeros(len(selection) + 1))


@kernel
def _run_sweeps(
    index: FamilyIndex,
    solution: OrderedSolution,
    temperatures: Floats,
    effort_limit: int,
    breakpoints: Breakpoints,
    visit_order: Ints,
    path: Ints,
    random: Words,
) -> tuple[int, int]:
    selection, positions = solution
    sweep_count, effort = 0, 0
    while sweep_count < len(temperatures) and effort < effort_limit:
        temperature = temperatures[sweep_count]
        sweep_count += 1
        if temperature > 0.0:
            _sample_order(index.families, solution, visit_order, path, random)
        effort += _select_best_families(index, solution)
        while True:
            score = _sum_scores(index.families, selection)
            for v in visit_order:
                min_gain = (
                    temperature * np.log(1.0 - draw_uniform(random)) - SCORE_TOLERANCE
                    if temperature > 0.0
                    else SCORE_TOLERANCE
                )
                effort += _VARIABLE_EFFORT + reinsert_variable(
                    index, positions, selection, breakpoints, v, min_gain, random
                )
            if temperature > 0.0 or not _sum_scores(index.families, selection) > score:
                break
    return sweep_count, effort


@kernel
def _select_best_families(index: FamilyIndex, solution: OrderedSolution) -> int:
    """Select each variable's best family under the order, or -1 if none; return the effort."""
    selection, positions = solution
    offsets = index.families.offsets
    effort = 0
    for v in range(len(selection)):
        family, end = offsets[v], offsets[v + 1]
        while (
            family < end
            and compute_last_parent_position(index, positions, family, positions[v]) >= positions[v]
        ):
            family += 1
        selection[v] = family if family < end else -1
        effort += FAMILY_EFFORT * (family - offsets[v])
    return effort


@inlined
def _sum_scores(families: Families, selection: Ints) -> float:
    score = 0.0
    for family in selection:
        score += families.scores[family]
    return score


@inlined
def _sample_order(
    families: Families, solution: OrderedSolution, visit_order: Ints, path: Ints, random: Words
) -> None:
    """Shuffle `visit_order`, and place each variable directly after its unplaced ancestors."""
    selection, positions = solution
    variable_count = len(selection)
    for v in range(variable_count):
        other = draw_integer(random, v + 1)
        visit_order[v] = visit_order[other]
        visit_order[other] = v
        positions[v] = 0.0
    placed_count = 0
    for root in visit_order:
        depth = 0 if positions[root] == 0.0 else -1
        path[0] = root
        while depth >= 0:
            v = path[depth]
            positions[v] = 1.0
            unplaced_count = 0
            for k in range(families.starts[selection[v]], families.starts[selection[v] + 1]):
                if positions[families.parents[k]] == 0.0:
                    unplaced_count += 1
                    if unplaced_count == 1 or draw_integer(random, unplaced_count) == 0:
                        path[depth + 1] = families.parents[k]
            if unplaced_count > 0:
                depth += 1
            else:
                placed_count += 1
                positions[v] = placed_count / (variable_count + 1)
                depth -= 1
