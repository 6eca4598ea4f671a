"""Querying a submitted job, stopping it, and downloading its run directory."""

from pathlib import Path

from distbn.formats.files import FilePath
from distbn.ray_jobs.collection import collect_run
from distbn.ray_jobs.dashboard_client import DashboardClient
from distbn.ray_jobs.job import RayJob
from distbn.ray_jobs.watcher import fetch_job_status
from distbn.results.run_status import RunStatus


def status(job_id: str, *, address: str | None = None) -> RunStatus:
    """Return a job's state, with its current score (primal bound) and dual bound."""
    return fetch_job_status(RayJob(DashboardClient(address), job_id))


def stop(job_id: str, *, address: str | None = None) -> RunStatus:
    """Stop a job, and wait until it has written its best DAG and its checkpoint."""
    job = RayJob(DashboardClient(address), job_id)
    job.stop_and_wait()
    return fetch_job_status(job)


def collect(job_id: str, out: FilePath, *, address: str | None = None) -> list[str]:
    """Copy a job's run directory into `out`, which must be new or empty, and list its files.

    A running or killed job has no result, but `resume` can continue from the copy. `job_id` may
    also be the URI that was passed to `submit` as `out`.
    """
    return collect_run(job_id, Path(out), address)
