"""Scoring a table without searching."""

from distbn.api.options_builder import (
    ClassSource,
    KnowledgeSource,
    ScoreSource,
    build_learn_options,
)
from distbn.formats.files import FilePath
from distbn.model.local_scores import LocalScores
from distbn.options.learn_options import MaxParents
from distbn.options.limits import Limits
from distbn.options.runtime_options import RuntimeOptions
from distbn.options.table_options import TableOptions
from distbn.pipeline.context import open_run_context
from distbn.pipeline.input_source import InputSource, Source
from distbn.pipeline.scoring_run import execute_scoring
from distbn.results.progress import ProgressCallback


def score(
    source: Source,
    *,
    score: ScoreSource = "bic",
    max_parents: MaxParents | None = "auto",
    graph_class: ClassSource = "dag",
    knowledge: KnowledgeSource = None,
    table: TableOptions | None = None,
    memory: int | str | None = None,
    runtime: RuntimeOptions | None = None,
    out: FilePath | None = None,
    on_progress: ProgressCallback | None = None,
) -> LocalScores:
    """Return a table's pruned local scores, which `learn` takes; `out` names a new `.jkl`."""
    options = build_learn_options(
        score=score,
        max_parents=max_parents,
        graph_class=graph_class,
        knowledge=knowledge,
        table=table,
    )
    with open_run_context(Limits(memory=memory), runtime, on_progress) as context:
        scores = execute_scoring(InputSource(source, options), context, out)
    if scores is None:
        raise KeyboardInterrupt
    return scores
