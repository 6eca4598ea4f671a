"""Verify a run's result against its certificate and its input."""

from pathlib import Path

from distbn.api.verification.run_verifier import RunVerifier
from distbn.formats.files import FilePath
from distbn.options.runtime_options import RuntimeOptions
from distbn.options.score_spec import ScoreFunction
from distbn.pipeline.input_source import Source
from distbn.pipeline.memory import compute_working_memory
from distbn.results.verification import Verification


def verify(
    folder: FilePath,
    *,
    source: Source | None = None,
    score: ScoreFunction | None = None,
    memory: int | str | None = None,
    runtime: RuntimeOptions | None = None,
) -> Verification:
    """Check the `result.json` of a run that stored a certificate, independently of the search.

    `folder` is the run directory. `source` is the run's input, if it has moved or was not a file,
    and `score` is its score, if that was a function. `runtime` is used only to rescore a dataset.
    """
    memory_limit = compute_working_memory(memory, RuntimeOptions(1, "local"))
    verifier = RunVerifier(Path(folder), memory_limit, runtime or RuntimeOptions())
    return verifier.verify_run(source, score)
