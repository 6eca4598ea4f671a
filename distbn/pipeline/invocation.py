"""One invocation of a run, from its input or its checkpoint to its result."""

import dataclasses
from typing import TYPE_CHECKING

from distbn.errors import DistbnError, InputError
from distbn.learning.learner import Learner, create_learner
from distbn.model.dataset import Dataset
from distbn.options.learn_options import LearnOptions
from distbn.pipeline.checkpoint_writer import CheckpointWriter
from distbn.pipeline.context import RunContext
from distbn.pipeline.input_locator import require_input
from distbn.pipeline.input_source import InputSource
from distbn.pipeline.observers import ProgressLogger, ThrottledCallback, WriteErrorRecorder
from distbn.pipeline.phase_runner import PhaseRunner
from distbn.pipeline.phase_timer import PhaseTimer
from distbn.pipeline.progress_reporter import ProgressReporter
from distbn.pipeline.restoration import restore_learner, restore_scoring
from distbn.pipeline.result_builder import build_result, determine_status
from distbn.pipeline.scheduler import PhaseScheduler
from distbn.results.answers import Answers
from distbn.results.progress import Progress, ProgressCallback
from distbn.results.result import Result, ResultStatus, RunFailed
from distbn.runtime.pool import Pool, open_pool
from distbn.storage.checkpoint import CheckpointState
from distbn.storage.run_store import RunStore

if TYPE_CHECKING:
    from distbn.pipeline.analysis_runner import AnalysisRunner

_LOST_INPUT_NOTE = (
    "The run's input was not found, so no further parent sets were scored. Name it with --input."
)
_STALE_SCORES_NOTE = (
    "The checkpoint's scores were computed by an earlier release, and are inaccurate on these "
    "nearly collinear columns. The table was scored and searched again."
)


def prepare_invocation(
    options: LearnOptions,
    source: InputSource | None,
    store: RunStore | None,
    context: RunContext,
) -> Invocation:
    """Load the checkpoint, and read the input if it is of use. `source` is None if it is lost."""
    state = store.checkpoint.load_state() if store else CheckpointState()
    timer = PhaseTimer(context, state.durations)
    callback = ThrottledCallback(context.on_progress)
    analysis_runner = None
    if source is None and (options.analyses.has_analyses or not state.is_scoring_complete):
        assert store
        source = require_input(store.manifest)
    notes: tuple[str, ...] = ()
    if store and source and _has_stale_scores(state, source, context):
        store.checkpoint.delete_state()
        state, notes = CheckpointState(durations=state.durations), (_STALE_SCORES_NOTE,)
    if source is None and options.max_parents == "none" and _can_score_more(state, options):
        notes = (_LOST_INPUT_NOTE,)
    can_score = source is not None and _can_score_more(state, options)
    if source is not None and (can_score or options.analyses.has_analyses):
        callback(Progress("reading", timer.total_seconds))
        analysis_runner = _read_input(source, store, context)
    if source is not None and can_score:
        learner = _create_learner(source, store, state, timer, context)
    else:
        assert store
        learner = restore_learner(store, state, options, context.memory)
    invocation = Invocation(learner, analysis_runner, store, context, timer, callback, notes)
    invocation.synchronize_files(state)
    return invocation


def _has_stale_scores(state: CheckpointState, source: InputSource, context: RunContext) -> bool:
    if not state.has_version_1_scores or source.options.score.definition.is_custom:
        return False
    if state.scored_input is not None:
        table_shape = state.scored_input.table_shape
        if table_shape is None or None not in table_shape.labels.values():
            return False
    from distbn.pipeline.stale_scores import has_stale_scores

    data = context.run_interruptibly(lambda: source.data, input_name=source.name)
    return isinstance(data, Dataset) and context.run_interruptibly(
        lambda: has_stale_scores(state, data, source.options)
    )


def _can_score_more(state: CheckpointState, options: LearnOptions) -> bool:
    """A score written in Python is not stored, so a resumed run only searches what it scored."""
    if state.scored_input is None or state.scored_input.is_truncated:
        return True
    is_covered = state.scored_input.covers_problem(options.requested_max_parents)
    return not (is_covered or options.score.definition.is_custom)


def _read_input(
    source: InputSource, store: RunStore | None, context: RunContext
) -> AnalysisRunner | None:
    """Read the input, and validate the requested analyses against it before any search."""
    context.run_interruptibly(lambda: source.data, input_name=source.name)
    if not source.options.analyses.has_analyses:
        return None
    from distbn.pipeline.analysis_runner import AnalysisRunner

    return context.run_interruptibly(lambda: AnalysisRunner(source, store.path if store else None))


def _create_learner(
    source: InputSource,
    store: RunStore | None,
    state: CheckpointState,
    timer: PhaseTimer,
    context: RunContext,
) -> Learner:
    arguments = source.data, source.options, context.memory, source.name
    if not isinstance(source.data, Dataset):
        timer.enter_phase("search")
        return create_learner(*arguments)
    timer.enter_phase("scoring")
    learner = context.run_interruptibly(lambda: create_learner(*arguments))
    if store:
        restore_scoring(learner, store, state)
    return learner


class Invocation:
    """Connects a learner to the observers, runs its phases on a pool, and writes the result."""

    def __init__(
        self,
        learner: Learner,
        analysis_runner: AnalysisRunner | None,
        store: RunStore | None,
        context: RunContext,
        timer: PhaseTimer,
        callback: ProgressCallback,
        notes: tuple[str, ...],
    ) -> None:
        self._notes = notes
        self._learner, self._analysis_runner = learner, analysis_runner
        self._store, self._context, self._timer = store, context, timer
        self._write_errors = WriteErrorRecorder()
        checkpoint = store.checkpoint if store else None
        self._writer = CheckpointWriter(checkpoint, learner, timer, self._write_errors)
        self._observers: list[ProgressCallback] = [callback, self._writer.save_if_due]
        if store:
            self._observers.insert(0, ProgressLogger(store.directory, timer, self._write_errors))

    def synchronize_files(self, state: CheckpointState) -> None:
        """Make the log and the checkpoint consistent with the learner, which started at `state`."""
        if self._store is None:
            return
        # The run repeats whatever was logged after the checkpoint.
        self._store.directory.truncate_log(state.log_size)
        if self._learner.enumerator is None and not state.is_scoring_complete:
            self._writer.save_scored_input()

    def compute_result(self) -> Result:
        """Run to a proof or a limit. After a failure, the incumbent is still written."""
        learner, context = self._learner, self._context
        with open_pool(context.runtime) as pool:
            reporter = ProgressReporter(learner, pool, self._timer, self._observers)
            pool.gauge_source = lambda: (learner.score, learner.bound, learner.search_space_bound)
            phase_runner = PhaseRunner(pool, self._timer, reporter)
            scheduler = PhaseScheduler(learner, phase_runner, context, self._writer)
            answers = Answers()
            try:
                scheduler.run_phases()
                self._writer.save_search()
                if runner := self._analysis_runner:
                    answers = runner.run_analyses(learner, context, pool, reporter.report_activity)
            except (Exception, KeyboardInterrupt) as error:
                if not learner.has_solver:
                    if isinstance(error, InputError):
                        raise
                    scheduler.update_solver()
                result = self._build_partial_result(pool, error)
                if result and isinstance(error, DistbnError | MemoryError):
                    raise RunFailed(str(error) or "Out of memory.", result) from error
                raise
            return self._write_result(pool, determine_status(learner, answers, context), answers)

    def _build_partial_result(self, pool: Pool, error: BaseException) -> Result | None:
        if self._learner.incumbent is None:
            return None
        # The pool raises `DistbnError` between solver steps. Any other error may occur inside a
        # step, and leave a state that must not be checkpointed.
        if isinstance(error, DistbnError):
            self._writer.save_search()
        note = f"The run failed: {str(error) or type(error).__name__}"
        try:
            return self._write_result(pool, "interrupted", Answers(), note)
        except RunFailed as write_failure:
            return write_failure.result

    def _write_result(
        self, pool: Pool, status: ResultStatus, answers: Answers, *notes: str
    ) -> Result:
        learner = self._learner
        if learner.incumbent is None:
            raise DistbnError(f"{learner.name}: no network was found yet. Raise --time-limit.")
        if learner.options.certificate:
            self._writer.save_certificate()
        if message := self._write_errors.first_message:
            notes += (f"The checkpoint or the progress log may be out of date. {message}",)
        durations, notes = self._timer.durations, (*self._notes, *notes)
        result = build_result(learner, answers, status, durations, pool.worker_records, notes)
        if self._store is None:
            return result
        try:
            self._store.directory.write_result(result)
        except DistbnError as error:
            remedy = "Once the directory is writable, `distbn resume` writes the result."
            raise RunFailed(f"{error} {remedy}", result) from None
        return dataclasses.replace(result, folder=self._store.path)
