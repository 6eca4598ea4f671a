"""Solves the resamples of a bootstrap, as one `Work`.

One worker scores and solves each resample, with a seed derived from the resample's index. So the
result, including the choice among tied optima, depends neither on the worker count nor on when the
run was stopped and resumed.
"""

import dataclasses
import math
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from distbn.analysis.context import AnalysisContext
from distbn.analysis.resampling import draw_resample
from distbn.formats.error_context import add_error_location
from distbn.learning.learner import Learner, create_learner
from distbn.model.dataset import Dataset
from distbn.model.work import Work, Workspace
from distbn.options.learn_options import LearnOptions
from distbn.results.bootstrap import Bootstrap, ResampleOptimum
from distbn.results.scope import determine_scope


def run_bootstrap(
    dataset: Dataset,
    options: LearnOptions,
    context: AnalysisContext,
    previous: Bootstrap,
    save_bootstrap: Callable[[Bootstrap], None],
) -> Bootstrap:
    """Solve the resamples that `previous` lacks.

    `save_bootstrap` receives intermediate results and the last one, also after an error.
    """
    requested_count = previous.options.resamples
    unsolved_indices = (index for index in range(requested_count) if index not in previous.solved)
    work = BootstrapWork(ResampleInput(dataset, options, context.memory), unsolved_indices)

    def describe_activity() -> str:
        solved_count = len(previous.solved) + len(work.solved)
        return f"resamples, {solved_count:,} of {requested_count:,} solved"

    def save_progress(is_final: bool = False) -> Bootstrap:
        solved = {**previous.solved, **work.solved}
        status = context.determine_status(len(solved) == requested_count, is_final)
        bootstrap = dataclasses.replace(previous, status=status, solved=solved)
        save_bootstrap(bootstrap)
        return bootstrap

    try:
        context.run_work(work, describe_activity, save_progress)
    except BaseException:
        save_progress()
        raise
    return save_progress(is_final=True)


@dataclass(frozen=True, slots=True)
class ResampleInput:
    """`memory` is the limit per worker, in bytes."""

    dataset: Dataset
    options: LearnOptions
    memory: int

    def solve_resample(
        self, resample_index: int, should_stop: Callable[[], bool]
    ) -> Generator[None, None, ResampleOptimum | None]:
        """Yield after each task of the learner. Return None if a proof exceeds the memory."""
        random = np.random.default_rng([self.options.seed, resample_index])
        resample = draw_resample(self.dataset, random)
        seed = int(random.integers(2**31))
        options = dataclasses.replace(self.options, seed=seed, certificate=False)
        learner = create_learner(resample, options, self.memory, "its scores")
        enumerator, is_exhaustive = learner.enumerator, options.max_parents == "none"
        assert enumerator is not None
        while True:
            yield from _run_serially(enumerator, should_stop)
            if enumerator.is_out_of_memory:
                return None
            yield from self._solve_search_space(learner, should_stop)
            if not (learner.is_search_complete and learner.incumbent):
                return None
            if is_exhaustive and not learner.is_proved:
                yield from _tighten_global_bound(learner, should_stop)
            if learner.is_proved or not is_exhaustive:
                _, cpdag = learner.build_graphs(learner.incumbent)
                scope, space = determine_scope(learner.is_proved), learner.search_space
                return ResampleOptimum(learner.score, scope, space.max_parents, cpdag)
            if not enumerator.widen_search_space(math.inf):
                return None

    def _solve_search_space(
        self, learner: Learner, should_stop: Callable[[], bool]
    ) -> Iterator[None]:
        """Try with little memory first, which is enough for most resamples."""
        scored_input = learner.collect_scores()
        initial_memory = min(self.memory, self.options.parameters.analysis.resample_memory_bytes)
        for memory in sorted({initial_memory, self.memory}):
            learner.start_solver(scored_input, memory)
            yield from _run_serially(learner.solver, should_stop)
            learner.validate_feasibility()
            if learner.is_search_complete:
                return


def _tighten_global_bound(learner: Learner, should_stop: Callable[[], bool]) -> Iterator[None]:
    # An analysis of local scores does not import the scoring kernels.
    from distbn.learning.unscored_search import UnscoredSearch

    assert learner.enumerator is not None
    learner.update_global_bound()
    unscored_search = UnscoredSearch(learner, learner.enumerator)
    if (search := unscored_search.create_bound_search()) is not None:
        yield from _run_serially(search, should_stop)
        unscored_search.apply_bound_search(search)


def _run_serially(work: Work, should_stop: Callable[[], bool]) -> Iterator[None]:
    workspace = Workspace(work.shared, should_stop)
    while not work.is_finished:
        if workspace.shared is not work.shared:
            workspace = Workspace(work.shared, should_stop)
        task = work.lease_task(0)
        assert task is not None
        work.accept_result(task, task.run(workspace))
        yield


class ResampleTaskResult(NamedTuple):
    """A finished resample has no `optimum` if it ran out of memory."""

    is_finished: bool
    optimum: ResampleOptimum | None = None


@dataclass(frozen=True, slots=True)
class ResampleTask:
    """Continues a resample for one time slice. A worker without its state restarts it."""

    resample_index: int

    def run(self, workspace: Workspace) -> ResampleTaskResult:
        resample_input: ResampleInput = workspace.shared
        suspended_index, steps = workspace.scratch.pop("resample", (None, None))
        if suspended_index != self.resample_index:
            steps = resample_input.solve_resample(self.resample_index, workspace.should_stop)
        task_seconds = resample_input.options.parameters.analysis.resample_task_seconds
        deadline = time.monotonic() + task_seconds
        with add_error_location(f"Resample {self.resample_index}"):
            try:
                while time.monotonic() < deadline and not workspace.should_stop():
                    next(steps)
            except StopIteration as stop:
                return ResampleTaskResult(is_finished=True, optimum=stop.value)
        workspace.scratch["resample"] = self.resample_index, steps
        return ResampleTaskResult(is_finished=False)


class BootstrapWork:
    """A `Work` that solves the resamples with `resample_indices`, in that order."""

    phase: Literal["search"] = "search"

    def __init__(self, resample_input: ResampleInput, resample_indices: Iterable[int]) -> None:
        self.shared = resample_input
        self.solved: dict[int, ResampleOptimum] = {}
        self._pending = dict.fromkeys(resample_indices)
        self._leased: set[int] = set()
        self._index_by_worker: dict[int, int] = {}

    @property
    def is_finished(self) -> bool:
        return not self._pending

    def lease_task(self, worker_id: int) -> ResampleTask | None:
        # The pool leases a worker's next task as soon as its result arrives, so a started resample
        # that is not leased has lost its worker.
        index = self._index_by_worker.get(worker_id)
        if index not in self._pending or index in self._leased:
            index = next((i for i in self._pending if i not in self._leased), None)
        if index is None:
            return None
        self._index_by_worker[worker_id] = index
        self._leased.add(index)
        return ResampleTask(index)

    def accept_result(self, task: ResampleTask, result: ResampleTaskResult) -> None:
        self.release_task(task)
        if result.is_finished:
            del self._pending[task.resample_index]
        if result.optimum is not None:
            self.solved[task.resample_index] = result.optimum

    def release_task(self, task: ResampleTask) -> None:
        self._leased.remove(task.resample_index)
