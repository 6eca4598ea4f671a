"""Continuing a run from its run directory."""

from distbn.formats.files import FilePath
from distbn.options.learn_options import MaxParents
from distbn.options.limits import Limits
from distbn.options.runtime_options import RuntimeOptions
from distbn.pipeline.context import open_run_context
from distbn.pipeline.input_source import Source
from distbn.pipeline.run import ResumedRun, execute_run
from distbn.results.progress import ProgressCallback
from distbn.results.result import Result


def resume(
    folder: FilePath,
    *,
    source: Source | None = None,
    max_parents: MaxParents | None = "auto",
    time_limit: float | None = None,
    gap: float = 0.0,
    memory: int | str | None = None,
    runtime: RuntimeOptions | None = None,
    on_progress: ProgressCallback | None = None,
) -> Result:
    """Continue a stopped or killed run, with new limits, and update its run directory.

    `source` is the run's input. It is needed only if the input has moved or was never a file,
    and then only for scoring or for analyses. `max_parents="none"` continues a run that was started
    with "auto" until its global gap closes; by default the run keeps its own setting.
    """
    with open_run_context(Limits(time_limit, gap, memory), runtime, on_progress) as context:
        return execute_run(ResumedRun(folder, source, max_parents=max_parents), context)
