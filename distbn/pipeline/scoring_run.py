"""Scoring of a table without a search."""

import dataclasses
import math

from distbn.enumeration.cost_model import CostModel
from distbn.enumeration.plan import EnumerationPlan
from distbn.errors import DistbnError, InputError
from distbn.formats.files import FilePath, validate_new_path
from distbn.formats.jkl import write_jkl
from distbn.learning.dataset_scoring import DatasetScoring
from distbn.model.local_scores import LocalScores
from distbn.pipeline.context import RunContext
from distbn.pipeline.input_source import InputSource
from distbn.results.progress import Progress
from distbn.runtime.pool import open_pool

_CONSTRAINTS_NOTE = "These scores depend on the class and knowledge. Pass the same ones to learn."


def execute_scoring(
    input_source: InputSource, context: RunContext, out: FilePath | None
) -> LocalScores | None:
    """Return the scores and write them to `out`, or return None if a signal stopped scoring."""
    if out is not None:
        validate_new_path(out)
    scores = _compute_scores(input_source, context)
    if scores is None:
        return None
    if scores.coverage.is_truncated:
        raise DistbnError(
            f"{input_source.name}: the scores do not fit in memory. "
            "Raise --memory or lower --max-parents."
        )
    if input_source.options.max_parents == "none" and scores.coverage.max_parents is not None:
        raise _create_size_error(input_source.name)
    if input_source.options.has_constraints:
        scores = dataclasses.replace(scores, notes=(*scores.notes, _CONSTRAINTS_NOTE))
    if out is not None:
        write_jkl(scores, out)
    return scores


def _compute_scores(source: InputSource, context: RunContext) -> LocalScores | None:
    context.on_progress(Progress("reading", context.elapsed_seconds))
    dataset = context.run_interruptibly(lambda: source.data)
    if isinstance(dataset, LocalScores):
        raise InputError(f"{source.name} holds local scores already. Give a table.")
    # Unlike a `Learner`, this imports no solver.
    scoring = context.run_interruptibly(
        lambda: DatasetScoring(dataset, source.options, context.memory)
    )
    enumerator, is_exhaustive = scoring.enumerator, source.options.max_parents == "none"
    if is_exhaustive:
        _validate_full_enumeration(enumerator.shared, source.name)
    with open_pool(context.runtime) as pool:

        def report_progress() -> None:
            progress = Progress(
                phase="scoring",
                seconds=context.elapsed_seconds,
                scored=enumerator.progress,
                workers=pool.worker_count,
                notes=scoring.notes,
            )
            context.on_progress(progress)

        def poll_observer_and_context() -> bool:
            report_progress()
            return context.should_stop

        pool.run_work(enumerator, poll_observer_and_context)
        while is_exhaustive and enumerator.is_finished and enumerator.widen_search_space(math.inf):
            pool.run_work(enumerator, poll_observer_and_context)
        report_progress()
    return enumerator.build_local_scores() if enumerator.is_finished else None


def _validate_full_enumeration(plan: EnumerationPlan, input_name: str) -> None:
    """Reject too many sets at once, if no pruning bound can end the enumeration early."""
    children = range(len(plan.required))
    bounds = (plan.scorer_set.get_scorer(v).compute_pruning_bounds(v).min() for v in children)
    if all(bound == math.inf for bound in bounds):
        try:
            CostModel(plan).resolve_max_parents(len(children))
        except InputError:
            raise _create_size_error(input_name) from None


def _create_size_error(input_name: str) -> InputError:
    return InputError(
        f"{input_name}: --max-parents none means too many parent sets to score. Give a number or "
        "auto, or use `distbn learn`, whose bound can rule out sets without scoring them."
    )
