"""The program that a submitted job runs on the cluster's head node."""

import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from distbn.errors import DistbnError, InputError
from distbn.runtime.actors.job_config import exclude_input_from_actors
from distbn.runtime.node_check import ERROR_PREFIX


def main() -> int:
    try:
        _run_job()
    except KeyboardInterrupt:
        print("Stopped before the first solution was found.", flush=True)
    except (DistbnError, OSError) as error:
        print(f"{ERROR_PREFIX}{error}", flush=True)
        return 2 if isinstance(error, InputError) else 1
    return 0


def _run_job() -> None:
    # These imports load numpy, which must happen after OPENBLAS_NUM_THREADS is set.
    from distbn.options.runtime_options import RuntimeOptions
    from distbn.pipeline.context import open_run_context
    from distbn.pipeline.input_source import InputSource
    from distbn.pipeline.run import NewRun, execute_run
    from distbn.ray_jobs.job_environment import fetch_input, get_log_directory, read_job_spec
    from distbn.results.claim_text import ClaimText
    from distbn.storage.mirror import mirror_directory
    from distbn.storage.uri_storage import UriStorage

    spec = read_job_spec()
    exclude_input_from_actors()
    run_directory = get_log_directory() / spec.job_id
    address = None if spec.runtime_name == "local" else os.environ["RAY_ADDRESS"]
    runtime = RuntimeOptions(spec.max_workers, spec.runtime_name, address)
    with ExitStack() as stack:
        context = stack.enter_context(open_run_context(spec.limits, runtime, owns_process=True))
        if spec.output_uri:
            stack.enter_context(mirror_directory(run_directory, UriStorage(spec.output_uri)))
        input_directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="distbn-input-"))
        input_path = fetch_input(spec.source, Path(input_directory))
        input_source = InputSource(input_path, spec.options, spec.original_path)
        result = execute_run(NewRun(input_source, run_directory), context)
    print(ClaimText.from_result(result).headline)
    bound = "unknown" if result.bound is None else result.bound
    bounds = f"bound {bound}, search-space bound {result.search_space.bound}"
    print(f"{result.status}: score {result.score}, {bounds}", flush=True)


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.exit(main())
