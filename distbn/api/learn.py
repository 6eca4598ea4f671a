"""Learning the best network from a table or from local scores."""

from distbn.api.options_builder import (
    ClassSource,
    KnowledgeSource,
    ScoreSource,
    build_learn_options,
)
from distbn.formats.files import FilePath
from distbn.options.analysis_options import Asked
from distbn.options.learn_options import MaxParents
from distbn.options.limits import Limits
from distbn.options.runtime_options import RuntimeOptions
from distbn.options.table_options import TableOptions
from distbn.pipeline.context import open_run_context
from distbn.pipeline.input_source import InputSource, Source
from distbn.pipeline.run import NewRun, execute_run
from distbn.results.progress import ProgressCallback
from distbn.results.result import Result


def learn(
    source: Source,
    *,
    score: ScoreSource = "bic",
    max_parents: MaxParents | None = "auto",
    graph_class: ClassSource = "dag",
    knowledge: KnowledgeSource = None,
    table: TableOptions | None = None,
    top: int = 1,
    asked: Asked | None = None,
    time_limit: float | None = None,
    gap: float = 0.0,
    memory: int | str | None = None,
    runtime: RuntimeOptions | None = None,
    seed: int = 0,
    out: FilePath | None = None,
    certificate: bool = False,
    on_progress: ProgressCallback | None = None,
) -> Result:
    """Find the best-scoring network, and an upper bound on the score of all others.

    `source` is a path to a table or a `.jkl`; a pandas, polars or Arrow table; a numpy array; or
    `LocalScores`. `max_parents` is a limit, "none" or None for a proof over every DAG, or "auto",
    which tries for that proof within a fixed amount of scoring.

    `score` is a name, a `ScoreSpec`, or a function of a child's name and its parents' names.
    `graph_class` is a name or a `GraphClass`; `knowledge` is a `Knowledge`, a dict or a TOML file.
    Ctrl-C returns the incumbent. Nothing is written unless `out` names a run directory, which
    `resume` can then continue. `top` is the number of best equivalence classes to find, and `asked`
    selects the analyses in `Result.answers`. With `certificate`, the run directory stores the
    proof, for `verify`.

        result = distbn.learn("survey.csv", score="bdeu", max_parents=4, time_limit=60)
    """
    options = build_learn_options(
        score=score,
        max_parents=max_parents,
        graph_class=graph_class,
        knowledge=knowledge,
        table=table,
        top=top,
        asked=asked,
        seed=seed,
        certificate=certificate,
    )
    with open_run_context(Limits(time_limit, gap, memory), runtime, on_progress) as context:
        return execute_run(NewRun(InputSource(source, options), out), context)
