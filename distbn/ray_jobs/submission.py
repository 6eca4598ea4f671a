"""Validates a run on the client, and submits it as a Ray job."""

import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urlsplit

from distbn.errors import InputError
from distbn.formats.files import validate_size
from distbn.options.learn_options import LearnOptions
from distbn.options.limits import Limits, parse_size
from distbn.options.runtime_options import RuntimeOptions
from distbn.pipeline.input_source import InputSource
from distbn.ray_jobs.dashboard_client import DashboardClient
from distbn.ray_jobs.job import RayJob, generate_job_id
from distbn.ray_jobs.job_spec import JobSpec, encode_job_spec
from distbn.ray_jobs.packages import build_input_packages, build_spec_package
from distbn.storage.paths import is_uri

_RUNNER_MODULE = "distbn.ray_jobs.job_runner"
# A larger input is validated only on the cluster, since it may exceed this machine's memory.
_MAX_VALIDATED_BYTES = 32 << 20


def submit_job(
    source: str,
    options: LearnOptions,
    limits: Limits,
    runtime: RuntimeOptions,
    address: str | None,
    output_uri: str | None,
) -> str:
    """Submit a run to the dashboard at `address`, and return the job's id."""
    if not isinstance(options.score.name, str):
        raise InputError("A score defined in Python cannot be submitted. Use distbn.learn.")
    if limits.memory is not None:
        parse_size(limits.memory)
    if output_uri is not None and not is_uri(output_uri):
        raise InputError(
            f"--out is {output_uri!r}, but a job writes on the cluster. Use a URI such as "
            "s3://bucket/run or file:///shared/run, or fetch the run later with `distbn collect`."
        )
    client = DashboardClient(address)
    client.validate_connection()
    input_packages: Iterable[bytes] = ()
    if not is_uri(source):
        _validate_input_file(Path(source), options)
        input_packages = build_input_packages(Path(source))
    spec = JobSpec(
        job_id=generate_job_id(),
        source=source if is_uri(source) else Path(source).name,
        original_path=_get_original_path(source),
        options=options,
        limits=limits,
        max_workers=runtime.workers,
        runtime_name=runtime.runtime,
        output_uri=output_uri,
    )
    spec_package = build_spec_package(encode_job_spec(spec))
    RayJob(client, spec.job_id).submit_module(_RUNNER_MODULE, spec_package, input_packages)
    return spec.job_id


def _get_original_path(source: str) -> Path | None:
    if not is_uri(source):
        return Path(source).absolute()
    uri = urlsplit(source, allow_fragments=False)
    return Path(unquote(uri.path)) if uri.scheme == "file" else None


def _validate_input_file(path: Path, options: LearnOptions) -> None:
    """Raise the `InputError` that the job would otherwise raise after the client has exited."""
    if not (path.is_file() and os.access(path, os.R_OK)):
        raise InputError(f"{path}: there is no such readable file. Check the path.")
    size = path.stat().st_size
    validate_size(size, path)
    if size <= _MAX_VALIDATED_BYTES:
        data = InputSource(path, options).data
        if options.has_constraints:
            from distbn.learning.compiled_constraints import CompiledConstraints

            CompiledConstraints.compile_for_data(options, data).validate_consistency()
