"""Mirrors a job's run directory to URI storage, where it persists after the cluster stops."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from distbn.errors import InputError
from distbn.storage.paths import select_complete_files
from distbn.storage.uri_storage import UriStorage

_SYNC_INTERVAL_SECONDS = 30.0


@contextmanager
def mirror_directory(directory: Path, storage: UriStorage) -> Iterator[None]:
    """Sync `directory` to `storage`, which must be new or empty, periodically and on exit."""
    storage.create_empty_directory()
    mirror, stop_event = DirectoryMirror(directory, storage), threading.Event()

    def sync_periodically() -> None:
        while not stop_event.wait(_SYNC_INTERVAL_SECONDS):
            # A storage outage must not end the run. The final sync raises if it persists.
            with suppress(InputError, OSError):
                mirror.sync_files()

    thread = threading.Thread(target=sync_periodically)
    thread.start()
    try:
        yield
    finally:
        stop_event.set()
        thread.join()
        mirror.sync_files()


class DirectoryMirror:
    def __init__(self, directory: Path, storage: UriStorage) -> None:
        self._directory = directory
        self._storage = storage
        self._synced_versions: dict[str, tuple[int, int]] = {}

    def sync_files(self) -> None:
        """Copy changed files, oldest first, then delete removed ones.

        In this order, an interrupted sync leaves a consistent run directory.
        """
        paths = (str(path) for path in self._directory.rglob("*") if path.is_file())
        versions = {
            name: self._get_file_version(name)
            for name in select_complete_files(paths, str(self._directory))
        }
        for name in sorted(versions, key=versions.__getitem__):
            if self._synced_versions.get(name) != versions[name]:
                self._storage.write_file(name, (self._directory / name).read_bytes())
                self._synced_versions[name] = versions[name]
        for name in self._synced_versions.keys() - versions.keys():
            self._storage.delete_file(name)
            del self._synced_versions[name]

    def _get_file_version(self, name: str) -> tuple[int, int]:
        file_stat = (self._directory / name).stat()
        return file_stat.st_mtime_ns, file_stat.st_size
