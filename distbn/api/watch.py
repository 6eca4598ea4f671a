"""Following the score and the bound of a job, or of a run directory on this machine."""

from collections.abc import Iterator

from distbn.formats.files import FilePath
from distbn.ray_jobs.watcher import watch_run
from distbn.results.run_status import RunStatus


def watch(target: FilePath, *, address: str | None = None) -> Iterator[RunStatus]:
    """Yield the status of a job or a run directory once a second, until the run has ended.

    If the cluster becomes unreachable, polling continues for as long as the caller iterates.
    """
    return watch_run(target, address)
