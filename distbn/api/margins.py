"""The public `margins` function."""

from distbn.formats.files import FilePath
from distbn.options.analysis_options import DEFAULT_ABSENT_COUNT
from distbn.options.limits import Limits
from distbn.options.runtime_options import RuntimeOptions
from distbn.pipeline.context import open_run_context
from distbn.pipeline.input_source import Source
from distbn.pipeline.margins_run import compute_run_margins
from distbn.results.margins import Margins
from distbn.results.progress import ProgressCallback


def margins(
    folder: FilePath,
    *,
    source: Source | None = None,
    absent: int = DEFAULT_ABSENT_COUNT,
    time_limit: float | None = None,
    memory: int | str | None = None,
    runtime: RuntimeOptions | None = None,
    on_progress: ProgressCallback | None = None,
) -> Margins:
    """Compute the score lost without each edge of a run's DAG, and write `margins.json`.

    `folder` is the run directory. `absent` is the number of closest absent edges to rank. `source`
    is the run's input, if it has moved or was not a file. A second call reuses the adjacency and
    reversal margins that the first one proved.
    """
    with open_run_context(Limits(time_limit, memory=memory), runtime, on_progress) as context:
        return compute_run_margins(folder, source, absent, context)
