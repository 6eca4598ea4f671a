"""Downloads a job's run directory, from the cluster or from its mirror."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from distbn.errors import DistbnError, InputError
from distbn.formats.files import write_atomically
from distbn.ray_jobs.dashboard_client import DashboardClient
from distbn.ray_jobs.job import RayJob
from distbn.storage.file_names import PROGRESS_FILE, RESULT_FILE
from distbn.storage.paths import is_uri
from distbn.storage.run_directory import RunDirectory


def collect_run(job_id_or_uri: str, output_directory: Path, address: str | None) -> list[str]:
    """Copy a run directory into `output_directory`, and return the relative paths of its files."""
    if is_uri(job_id_or_uri):
        from distbn.storage.uri_storage import UriStorage

        storage = UriStorage(job_id_or_uri)
        if PROGRESS_FILE not in (file_names := storage.list_files()):
            raise InputError(f"{storage.redacted_uri}: this is not a run directory. Check the URI.")
        return _copy_files(file_names, storage.read_file, output_directory)
    job = RayJob(DashboardClient(address), job_id_or_uri)
    info = job.fetch_info()
    if not (info.node_id and (file_names := job.list_files(info.node_id))):
        cause = f": {info.failure_message}" if info.failure_message else "."
        raise DistbnError(f"{job.id} is {info.state} and has written no files{cause}")
    return _copy_files(file_names, partial(job.read_file, info.node_id), output_directory)


def _copy_files(
    file_names: list[str], read_file: Callable[[str], bytes], output_directory: Path
) -> list[str]:
    with closing(RunDirectory.create_empty(output_directory)) as run_directory:
        try:
            contents = {name: read_file(name) for name in file_names}
        except BaseException:
            run_directory.remove_files()
            raise
        # The result is written last, so that its presence implies a complete copy.
        for name in sorted(file_names, key=lambda name: name == RESULT_FILE):
            (output_directory / name).parent.mkdir(parents=True, exist_ok=True)
            if name == PROGRESS_FILE:
                run_directory.replace_log(contents[name])
            else:
                write_atomically(output_directory / name, contents[name])
        run_directory.migrate_files()
    return file_names
