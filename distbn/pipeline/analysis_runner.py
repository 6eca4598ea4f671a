"""Runs the requested analyses after a search, and stores their results in the run directory."""

from collections.abc import Callable
from pathlib import Path

from distbn.analysis.alternatives import find_alternatives
from distbn.analysis.audit import audit_graph
from distbn.analysis.bootstrap import run_bootstrap
from distbn.analysis.context import AnalysisContext
from distbn.analysis.evaluation import GraphEvaluator
from distbn.errors import InputError
from distbn.learning.learner import Learner
from distbn.model.dataset import Dataset
from distbn.pipeline.analysis_context import PoolAnalysisContext
from distbn.pipeline.context import RunContext
from distbn.pipeline.input_source import InputSource
from distbn.pipeline.margins_run import update_margins
from distbn.results.answers import Answers
from distbn.results.audit import Audit
from distbn.results.bootstrap import Bootstrap
from distbn.runtime.pool import Pool
from distbn.storage.analysis_store import AnalysisStore


class AnalysisRunner:
    """The constructor validates the request, so that invalid input fails before the search."""

    def __init__(self, source: InputSource, run_directory: Path | None) -> None:
        self._source, self._store = source, AnalysisStore(run_directory)
        data, options, analyses = source.data, source.options, source.options.analyses
        if analyses.resamples:
            if not isinstance(data, Dataset):
                raise InputError(
                    f"{source.name} contains local scores, which have no rows to resample. "
                    "Give the data table instead."
                )
            template = Bootstrap("interrupted", data.variables, options.seed, analyses, {})
            self._previous_bootstrap = self._store.load_bootstrap(template)
        if analyses.audit is not None:
            self._evaluator = GraphEvaluator(data, options, source.name)
            self._user_graph = self._evaluator.evaluate_user_graph(analyses.audit)

    def run_analyses(
        self,
        learner: Learner,
        run_context: RunContext,
        pool: Pool,
        report_activity: Callable[[str], None],
    ) -> Answers:
        """An analysis that a limit stops returns valid intervals instead of exact values."""
        if learner.incumbent is None:
            return Answers()
        context = PoolAnalysisContext(run_context, pool, report_activity)
        data, analyses = self._source.data, self._source.options.analyses
        alternatives = audit = margins = bootstrap = None
        if analyses.top > 1:
            alternatives = find_alternatives(learner, data, context, analyses.top)
        if analyses.audit is not None:
            audit = self._run_audit(learner, context)
        if analyses.margins:
            margins = update_margins(learner, data, context, self._store, analyses.absent)
        if analyses.resamples:
            assert isinstance(data, Dataset)
            bootstrap = run_bootstrap(
                data,
                self._source.options,
                context,
                self._previous_bootstrap,
                self._store.save_bootstrap,
            )
        return Answers(alternatives, audit, margins, bootstrap, self._store.warnings)

    def _run_audit(self, learner: Learner, context: AnalysisContext) -> Audit:
        audit = audit_graph(learner, self._source.data, context, self._evaluator, self._user_graph)
        self._store.save_audit(audit)
        return audit
