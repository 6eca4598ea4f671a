"""Local search over variable orders: many short annealing runs, combined by crossover."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.heuristics.annealing import (
    CALL_EFFORT,
    Annealer,
    OrderedSolution,
    create_unordered_solution,
)
from distbn.heuristics.crossover import compute_crossover
from distbn.heuristics.insert_move import SCORE_TOLERANCE
from distbn.model.families import Families
from distbn.options.parameters.heuristics import HeuristicParameters

_HILL_CLIMBING_SCHEDULE = np.zeros(1)
_PLATEAU_SCHEDULE = np.array([SCORE_TOLERANCE, SCORE_TOLERANCE, 0.0])


@dataclass(slots=True)
class _AnnealingRun:
    solution: OrderedSolution
    temperatures: Floats
    is_restart: bool


class OrderSearch:
    """Tracks the best DAG found. A unit of effort takes about 1 ns.

    `best_selection` is None until a DAG is found, and stays None only if `families` contains no
    DAG.
    """

    def __init__(self, families: Families, seed: int, parameters: HeuristicParameters) -> None:
        self.best_score = -np.inf
        self.best_selection: Ints | None = None
        self.best_order: Ints = np.arange(families.variable_count)
        self._families, self._parameters = families, parameters
        self._annealer = Annealer(families, seed)
        self._generator = np.random.default_rng(seed % 2**64)
        self._typical_gain = _compute_typical_gain(families)
        self._excess_effort = 0
        self._run_count = 0
        self._run: _AnnealingRun | None = None
        # DAGs that `continue_search` has not yet crossed with `best_selection`.
        self._pending_selections: deque[Ints] = deque(maxlen=parameters.max_pending_selections)
        # Pairs of a number of merged restarts and their offspring, by descending number.
        self._tournament: list[tuple[int, Ints]] = []

    def improve_order(self, order: Ints, effort_limit: int) -> None:
        """Hill-climb from `order`, which may be infeasible, then anneal up to `effort_limit`."""
        annealer = self._annealer
        solution = annealer.decode_order(order)
        if solution is None:
            return
        final_effort = annealer.effort + effort_limit
        selection = self._anneal_solution(solution, _HILL_CLIMBING_SCHEDULE)
        while annealer.effort < final_effort:
            candidate = self._anneal_solution(
                create_unordered_solution(selection),
                self._sample_schedule(
                    self._parameters.min_sweep_count, self._parameters.improvement_temperature_range
                ),
            )
            selection = self._apply_crossover(candidate, selection)
        self._pending_selections.append(selection)

    def continue_search(self, effort_limit: int) -> None:
        """Continue the annealing runs. Effort above `effort_limit` is deducted from later calls."""
        annealer = self._annealer
        final_effort = annealer.effort + effort_limit - self._excess_effort
        if self.best_selection is None:
            self.improve_order(self.best_order, 0)
        while annealer.effort < final_effort and self.best_selection is not None:
            if self._pending_selections:
                self._apply_crossover(self._pending_selections.pop(), self.best_selection)
                continue
            run = self._run = self._run or self._create_run(self.best_selection)
            run.temperatures = annealer.run_sweeps(
                run.solution, run.temperatures, final_effort - annealer.effort
            )
            if len(run.temperatures) == 0:
                self._run = None
                selection = self._record_solution(run.solution)
                self._pending_selections.append(
                    self._merge_tournament(selection) if run.is_restart else selection
                )
        self._excess_effort = max(annealer.effort - final_effort, 0)

    def submit_selection(self, selection: Ints) -> None:
        """Locally optimize a DAG from another source, and queue it for crossover."""
        self._pending_selections.append(
            self._anneal_solution(create_unordered_solution(selection), _PLATEAU_SCHEDULE)
        )

    def _create_run(self, best_selection: Ints) -> _AnnealingRun:
        """Alternate random restarts with reheats of `best_selection`, adding a sweep each time."""
        sweep_count = self._parameters.min_sweep_count + self._run_count
        self._run_count += 1
        if self._run_count % 2 == 0:
            return _AnnealingRun(
                create_unordered_solution(best_selection),
                self._sample_schedule(sweep_count, self._parameters.reheat_temperature_range),
                is_restart=False,
            )
        solution = self._annealer.decode_order(self._generator.permutation(len(best_selection)))
        assert solution is not None  # `best_selection` shows that a DAG exists.
        return _AnnealingRun(
            solution,
            self._sample_schedule(sweep_count, self._parameters.restart_temperature_range),
            is_restart=True,
        )

    def _sample_schedule(self, sweep_count: int, fraction_range: tuple[float, float]) -> Floats:
        low, high = fraction_range
        initial_temperature = self._typical_gain * low * (high / low) ** self._generator.random()
        return initial_temperature * (np.arange(sweep_count, -1, -1) / sweep_count) ** 3

    def _merge_tournament(self, selection: Ints) -> Ints:
        """Cross `selection` with the offspring of equally many restarts, repeatedly.

        This improves independent solutions before they are crossed with `best_selection`.
        """
        run_count = 1
        while self._tournament and self._tournament[-1][0] == run_count:
            selection = self._apply_crossover(selection, self._tournament.pop()[1])
            run_count *= 2
        self._tournament.append((run_count, selection))
        return selection

    def _apply_crossover(self, first: Ints, second: Ints) -> Ints:
        candidates = [first, second]
        for base, donor in (first, second), (second, first):
            offspring, effort = compute_crossover(self._families, base, donor)
            self._annealer.effort += effort + CALL_EFFORT
            candidates.append(offspring)
        best_selection = max(candidates, key=self._compute_score)
        if best_selection is first or best_selection is second:
            return best_selection
        return self._anneal_solution(create_unordered_solution(best_selection), _PLATEAU_SCHEDULE)

    def _anneal_solution(self, solution: OrderedSolution, temperatures: Floats) -> Ints:
        self._annealer.run_sweeps(solution, temperatures)
        return self._record_solution(solution)

    def _record_solution(self, solution: OrderedSolution) -> Ints:
        score = self._compute_score(solution.selection)
        if score > self.best_score:
            self.best_score, self.best_selection = score, solution.selection
            self.best_order = np.argsort(solution.positions[:-1])
        return solution.selection

    def _compute_score(self, selection: Ints) -> float:
        return float(self._families.scores[selection].sum())


def _compute_typical_gain(families: Families) -> float:
    """Return the 2/3 quantile, robust to outliers, of a variable's gain from its best parents."""
    baseline_families = families.offsets[1:] - 1
    empty_families = np.flatnonzero(np.diff(families.starts) == 0)
    baseline_families[families.child[empty_families]] = empty_families
    has_alternatives = np.diff(families.offsets) > 1
    gains = (
        families.scores[families.offsets[:-1][has_alternatives]]
        - families.scores[baseline_families[has_alternatives]]
    )
    gains = np.sort(gains[gains > 0])
    return float(gains[len(gains) * 2 // 3]) if len(gains) else 1.0
