"""What a running job finds on its node: its specification, its input and Ray's log directory."""

import json
import sys
from pathlib import Path

from distbn.errors import DistbnError
from distbn.ray_jobs.job_spec import JobSpec, decode_job_spec
from distbn.ray_jobs.packages import JOB_SPEC_FILE, assemble_input, find_packaged_file
from distbn.storage.paths import is_uri
from distbn.storage.uri_storage import UriStorage


def read_job_spec() -> JobSpec:
    path = find_packaged_file(JOB_SPEC_FILE)
    if path is None:
        raise DistbnError("This module runs only as a job. Use `distbn submit`.")
    return decode_job_spec(json.loads(path.read_bytes()))


def fetch_input(source: str, directory: Path) -> Path:
    """Write the input that `JobSpec.source` names into `directory`, and return its path."""
    if is_uri(source):
        return UriStorage(source).download_file(directory)
    assemble_input(directory / source)
    return directory / source


def get_log_directory() -> Path:
    """Return the directory of this job's log file, which the dashboard serves."""
    import psutil

    files = psutil.Process().open_files()
    return next(Path(file.path).parent for file in files if file.fd == sys.stdout.fileno())
