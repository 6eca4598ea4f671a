"""Decreases a threshold until a chordal graph exceeds it. Each failed pass proves a bound."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np

from distbn.arrays import Ints
from distbn.exact.chordal.blocks import BlockCandidates, BlockTable, build_blocks, extract_selection
from distbn.exact.chordal.bounds import (
    SubsetBounds,
    build_subset_bounds,
    estimate_table_bytes,
    prune_families,
)
from distbn.model.problem import Problem, compute_infeasibility_cutoff, compute_tolerance
from distbn.model.solution import compute_selection_score

_BYTES_PER_BLOCK = 20


@dataclass(slots=True)
class ThresholdState:
    """The state from which any worker can continue the search.

    The next threshold is `bound - threshold_step`. `is_finished` means that the search has proved
    optimality or has reached the memory limit.
    """

    bound: float
    threshold_step: float = 0.0
    score: float = -math.inf
    selection: Ints | None = None
    is_finished: bool = False

    @property
    def cutoff(self) -> float:
        if self.selection is None:
            return -math.inf
        return self.score + compute_tolerance(self.score, 1.0)


class ThresholdSearch:
    """The dynamic program, tuned by `problem.parameters.chordal`.

    `run_steps` yields frequently. Between steps, the caller may store a better incumbent in
    `state`.
    """

    def __init__(self, problem: Problem, state: ThresholdState) -> None:
        self.state = state
        self._problem, self._families = problem, problem.families
        self._parameters = problem.parameters.chordal

    def run_steps(self) -> Iterator[None]:
        state, families, parameters = self.state, self._families, self._parameters
        for _ in range(parameters.initial_heuristic_call_count):
            self._run_heuristic()
            yield
        bounds = yield from build_subset_bounds(families)
        state.bound = min(state.bound, float(bounds.prefix_scores[-1]))
        self._validate_bound()
        min_threshold = compute_infeasibility_cutoff(families)
        previous_count = parameters.min_block_count
        if not state.threshold_step:
            state.threshold_step = (
                min((state.bound - state.score) / 3, 1e-2 * abs(state.bound)) + 1e-3
            )
        while state.bound > (final_threshold := max(state.cutoff, min_threshold)):
            is_final = state.bound - 1.5 * state.threshold_step <= final_threshold
            threshold = final_threshold if is_final else state.bound - state.threshold_step
            blocks = yield from self._run_pass(prune_families(bounds, threshold), threshold)
            if blocks is None:
                break
            state.bound = max(threshold, float(blocks.best_scores[-1]))
            self._validate_bound()
            if blocks.best_scores[-1] > threshold:
                self._submit_selection(extract_selection(blocks, int(blocks.starts[-2])))
                break
            block_count = max(int(blocks.starts[-1]), parameters.min_block_count)
            growth = max(math.log(block_count / previous_count), 1e-9)
            max_factor = 1.0 if block_count > parameters.min_block_count else 1.5
            factor = math.log(parameters.block_growth_factor) / growth
            state.threshold_step *= min(max(factor, 0.3), max_factor)
            previous_count = block_count
        state.is_finished = True

    def _run_pass(
        self, bounds: SubsetBounds, threshold: float
    ) -> Generator[None, None, BlockTable | None]:
        """Build all blocks that can exceed `threshold`; return None if they exceed the memory."""
        subset_count = len(bounds.prefix_scores)
        boundary_count = int(np.count_nonzero(bounds.clique_scores > -np.inf)) + 1
        table_bytes = estimate_table_bytes(self._families.variable_count)
        available_bytes = self._problem.memory // 2 - table_bytes
        max_capacity = min(available_bytes // _BYTES_PER_BLOCK, 2**31 - 1)
        origins = np.zeros((subset_count, 2), np.int32)
        candidates = BlockCandidates(
            np.full(subset_count, -np.inf), origins, *np.zeros((2, boundary_count), np.int32)
        )
        starts = np.zeros(subset_count + 1, np.int32)
        blocks = BlockTable(
            starts,
            np.zeros(subset_count),
            np.zeros(subset_count),
            starts[:1].copy(),
            np.zeros(1),
            origins[:1].copy(),
        )
        starts[1] = members = 1
        step_count = 0
        while members < subset_count:
            if (required_capacity := int(starts[members]) + boundary_count) > len(blocks.scores):
                if required_capacity > max_capacity:
                    return None
                blocks = _resize_blocks(blocks, min(2 * required_capacity, max_capacity))
            members = build_blocks(
                bounds, blocks, candidates, threshold, members, self._parameters.step_effort
            )
            if (step_count := step_count + 1) % self._parameters.steps_per_heuristic_call == 0:
                self._run_heuristic()
            yield
        return blocks

    def _validate_bound(self) -> None:
        """Raise `AssertionError` if the bound is below the score of `Problem.known_optimum`."""
        if self._problem.known_optimum is not None:
            score = compute_selection_score(self._families, self._problem.known_optimum)
            if self.state.bound < score - compute_tolerance(score, 1.0) - 1e-9 * abs(score):
                raise AssertionError(
                    f"chordal bound {self.state.bound} is below the known optimum {score}"
                )

    def _run_heuristic(self) -> None:
        constraint, families = self._problem.constraint, self._families
        assert constraint is not None
        for selection in constraint.find_solutions(families, families.scores, self.state.selection):
            self._submit_selection(selection)

    def _submit_selection(self, selection: Ints) -> None:
        constraint, state = self._problem.constraint, self.state
        assert constraint is not None
        score = compute_selection_score(self._families, selection)
        if score > state.score and constraint.is_satisfied_by(
            self._families.get_parent_sets(selection)
        ):
            state.score, state.selection = score, selection


def _resize_blocks(blocks: BlockTable, capacity: int) -> BlockTable:
    return blocks._replace(
        boundaries=np.resize(blocks.boundaries, capacity),
        scores=np.resize(blocks.scores, capacity),
        origins=np.resize(blocks.origins, (capacity, 2)),
    )
