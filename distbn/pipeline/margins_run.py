"""Computes the margins of a run, and updates its `margins.json`."""

import dataclasses

from distbn.analysis.context import AnalysisContext
from distbn.analysis.margins import compute_margins
from distbn.errors import InputError
from distbn.formats.files import FilePath
from distbn.learning.learner import Learner
from distbn.model.dataset import Dataset
from distbn.model.local_scores import LocalScores
from distbn.options.analysis_options import Asked
from distbn.pipeline.analysis_context import PoolAnalysisContext
from distbn.pipeline.context import RunContext
from distbn.pipeline.input_locator import require_input
from distbn.pipeline.input_source import Source
from distbn.pipeline.restoration import load_learner
from distbn.results.margins import Margins
from distbn.results.progress import Progress
from distbn.runtime.pool import open_pool
from distbn.storage.analysis_store import AnalysisStore
from distbn.storage.run_store import open_run_store


def compute_run_margins(
    run_directory: FilePath, source: Source | None, absent_count: int, run_context: RunContext
) -> Margins:
    """Open a stored run and compute its margins. `source` overrides the stored input path."""
    absent_count = Asked(margins=True, absent=absent_count).absent
    with open_run_store(run_directory) as run_store, open_pool(run_context.runtime) as pool:
        input_source = run_context.run_interruptibly(
            lambda: require_input(run_store.manifest, source)
        )
        data = run_context.run_interruptibly(lambda: input_source.data, input_source.name)

        def report_activity(activity: str) -> None:
            seconds = run_context.elapsed_seconds
            run_context.on_progress(
                Progress("search", seconds, 1.0, workers=pool.worker_count, activity=activity)
            )

        context = PoolAnalysisContext(run_context, pool, report_activity)
        store = AnalysisStore(run_store.path)
        learner = load_learner(run_store, run_context.memory)
        if margins := learner and update_margins(learner, data, context, store, absent_count):
            return margins
    raise InputError(
        f"{run_directory}: the run stopped before it had complete scores and a DAG among them. "
        "Continue it with `distbn resume` first."
    )


def update_margins(
    learner: Learner,
    data: Dataset | LocalScores,
    context: AnalysisContext,
    store: AnalysisStore,
    absent_count: int,
) -> Margins | None:
    """Continue from the margins in `store`, and save the new ones. See `compute_margins`."""

    def add_warnings(margins: Margins) -> Margins:
        return dataclasses.replace(margins, notes=(*margins.notes, *store.warnings))

    def save_margins(margins: Margins) -> None:
        store.save_margins(add_warnings(margins))

    previous = store.load_margins(data.variables)
    margins = compute_margins(learner, data, context, absent_count, previous, save_margins)
    return margins and add_warnings(margins)
