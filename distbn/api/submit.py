"""Submitting a run as a job on a Ray cluster."""

import os
from typing import Any

from distbn.api.options_builder import build_learn_options
from distbn.formats.files import FilePath
from distbn.options.limits import Limits
from distbn.options.runtime_options import RuntimeOptions
from distbn.ray_jobs.submission import submit_job


def submit(
    source: FilePath,
    *,
    address: str | None = None,
    out: str | None = None,
    time_limit: float | None = None,
    gap: float = 0.0,
    memory: int | str | None = None,
    runtime: RuntimeOptions | None = None,
    **options: Any,
) -> str:
    """Start `learn` on the cluster whose dashboard is at `address`, and return the job's id.

    `source` is a local file, which is uploaded, or a URI that the cluster reads, such as
    `s3://bucket/x.csv` or `file:///shared/x.csv`. `out` is a URI to which the job mirrors its run
    directory, where it persists after the cluster stops. The other keywords are those of `learn`.
    """
    runtime, limits = runtime or RuntimeOptions(), Limits(time_limit, gap, memory)
    address = address or runtime.address
    learn_options = build_learn_options(**options)
    return submit_job(os.fspath(source), learn_options, limits, runtime, address, out)
