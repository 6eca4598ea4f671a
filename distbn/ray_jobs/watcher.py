"""Polls the status of a job, or of a run directory on this machine."""

import dataclasses
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from distbn.formats.files import FilePath
from distbn.ray_jobs.dashboard_client import ClusterUnreachableError, DashboardClient
from distbn.ray_jobs.job import RayJob, is_job_id
from distbn.results.run_status import ProgressRecord, RunStatus
from distbn.storage.file_names import PROGRESS_FILE, RESULT_FILE, SCORING_PROGRESS_FILE
from distbn.storage.migration import RunMigration
from distbn.storage.progress_log import parse_progress_records
from distbn.storage.status_reader import merge_result, merge_scoring_progress, read_run_status

_POLL_SECONDS = 1.0
_TAIL_LINE_COUNT = 200


def watch_run(
    target: FilePath, address: str | None = None, poll_seconds: float = _POLL_SECONDS
) -> Iterator[RunStatus]:
    """Yield the status of `target`, a job id or a run directory, until the run has ended."""
    poll_status: Callable[[], RunStatus] = partial(read_run_status, Path(target))
    if is_job_id(str(target)) and not Path(target, PROGRESS_FILE).exists():
        poll_status = _JobWatcher(RayJob(DashboardClient(address), str(target))).poll_status
    status = poll_status()
    yield status
    while not status.has_ended:
        time.sleep(poll_seconds)
        try:
            status = poll_status()
        except ClusterUnreachableError:
            status = dataclasses.replace(status, message="The cluster is unreachable; retrying.")
        yield status


def fetch_job_status(job: RayJob) -> RunStatus:
    """Return the job's current status, whose history is only the tail of its progress log."""
    return _JobWatcher(job, keeps_history=False).poll_status()


class _JobWatcher:
    def __init__(self, job: RayJob, keeps_history: bool = True) -> None:
        self._job = job
        self._keeps_history = keeps_history
        self._history: tuple[ProgressRecord, ...] = ()

    def poll_status(self) -> RunStatus:
        job, info = self._job, self._job.fetch_info()
        if not (node_id := info.node_id):
            return RunStatus(info.state, self._history, message=info.failure_message)
        file_names = job.list_files(node_id)
        # A job that an earlier release submitted writes format version 1.
        migration = RunMigration(
            lambda name: job.read_file(node_id, name) if name in file_names else None
        )
        if PROGRESS_FILE in file_names:
            self._update_history(node_id, migration)
        status = RunStatus(info.state, self._history, message=info.failure_message)
        if info.has_ended and RESULT_FILE in file_names:
            return merge_result(status, job.read_file(node_id, RESULT_FILE), migration, job.id)
        if not info.has_ended and SCORING_PROGRESS_FILE in file_names:
            return merge_scoring_progress(status, job.read_file(node_id, SCORING_PROGRESS_FILE))
        return status

    def _update_history(self, node_id: str, migration: RunMigration) -> None:
        """Download the whole log only if its tail does not overlap the known history."""

        def fetch_records(tail_line_count: int | None) -> tuple[ProgressRecord, ...]:
            log = self._job.read_file(node_id, PROGRESS_FILE, tail_line_count)
            return parse_progress_records(migration.migrate_log(log))

        tail = fetch_records(_TAIL_LINE_COUNT)
        if not (self._keeps_history and tail):
            self._history = tail
        elif tail[0] in self._history:
            self._history = self._history[: self._history.index(tail[0])] + tail
        else:
            self._history = fetch_records(None)
