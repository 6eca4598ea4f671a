"""The entry point for writing to a run: its locked directory, its manifest and its checkpoint."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from distbn.errors import DistbnError, InputError
from distbn.formats.files import FilePath
from distbn.options.learn_options import LearnOptions
from distbn.results.result import RunFailed
from distbn.storage.manifest import RunManifest, read_manifest, write_manifest
from distbn.storage.run_directory import RunDirectory

if TYPE_CHECKING:
    from distbn.storage.checkpoint import Checkpoint


class DefaultLocation(NamedTuple):
    """A new directory under `distbn-runs`, named after `source_path` and the current time."""

    source_path: Path


class RunStore:
    def __init__(self, directory: RunDirectory, manifest: RunManifest) -> None:
        self.directory, self.manifest = directory, manifest
        self.path = directory.path

    @cached_property
    def checkpoint(self) -> Checkpoint:
        # This import loads numpy, which must not delay the creation of the directory.
        from distbn.storage.checkpoint import Checkpoint

        return Checkpoint(self.directory, self.manifest)


@contextmanager
def create_run_store(
    location: FilePath | DefaultLocation,
    options: LearnOptions,
    input_digest: str,
    input_path: Path | None,
) -> Iterator[RunStore]:
    """Lock a new or empty directory, and write its manifest.

    If the run rejects its input or fails with nothing to resume, and has logged nothing, the files
    are removed, so that the corrected command can use the same location.
    """
    if isinstance(location, DefaultLocation):
        directory = RunDirectory.create_for_source(location.source_path)
    else:
        directory = RunDirectory.create_empty(location)
    with closing(directory):
        try:
            manifest = write_manifest(directory.path, options, input_digest, input_path)
            yield RunStore(directory, manifest)
        except DistbnError as error:
            is_resumable = isinstance(error, RunFailed) or directory.has_checkpoint
            if (isinstance(error, InputError) or not is_resumable) and directory.log_size == 0:
                directory.remove_files()
            raise


@contextmanager
def open_run_store(path: FilePath) -> Iterator[RunStore]:
    """Lock the directory of an existing run, and migrate it. Any other is rejected unmodified."""
    manifest = read_manifest(path)
    with closing(RunDirectory.open_existing(path)) as directory:
        directory.migrate_files()
        yield RunStore(directory, manifest)
