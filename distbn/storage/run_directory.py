"""Creation and locking of a run directory, and the files of its progress and result."""

import contextlib
import itertools
import json
import re
import shutil
import tempfile
import time
from pathlib import Path

from distbn.errors import InputError
from distbn.formats.files import FilePath, write_atomically
from distbn.formats.graphs.dot_writer import format_dot
from distbn.formats.graphs.edge_list import format_edge_list
from distbn.formats.graphs.graphml import format_graphml
from distbn.formats.json_text import format_json
from distbn.results.progress import Progress
from distbn.results.result import Result
from distbn.storage.file_names import (
    AUDIT_FILE,
    BOOTSTRAP_FILE,
    CHECKPOINT_DIRECTORY,
    MANIFEST_FILE,
    MARGINS_FILE,
    RESULT_FILE,
    SCORING_PROGRESS_FILE,
)
from distbn.storage.migration import CONTENT_ERRORS, convert_log_size, create_local_migration
from distbn.storage.progress_log import ProgressLog

_DEFAULT_PARENT_DIRECTORY = Path("distbn-runs")


class RunDirectory:
    """A directory that is locked for writing by this process, until `close`."""

    def __init__(self, path: Path, is_new: bool, was_created: bool = False) -> None:
        self.path = path
        self._was_created = was_created
        self._log = ProgressLog(path, is_new)

    @classmethod
    def create_empty(cls, path: FilePath) -> RunDirectory:
        """Lock a new or empty directory."""
        path = Path(path)
        not_empty_error = InputError(
            f"{path}: this is not an empty directory, and nothing is ever overwritten. "
            "Choose another --out, or continue a run there with `distbn resume`."
        )
        try:
            was_created = _create_directory(path)
            if not path.is_dir() or any(path.iterdir()):
                raise not_empty_error
            # Of two runs that both found the directory empty, only one can create the log.
            return cls(path, is_new=True, was_created=was_created)
        except FileExistsError:
            raise not_empty_error from None
        except OSError as error:
            raise _create_write_error(path, error) from None

    @classmethod
    def create_for_source(cls, source: Path) -> RunDirectory:
        """Lock a new directory under `distbn-runs`, named after `source` and the current time."""
        stem = re.sub(r"\W+", "-", source.name.split(".")[0])[:40].strip("-") or "run"
        name = f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}"
        paths = (
            _DEFAULT_PARENT_DIRECTORY / (name if n == 1 else f"{name}-{n}")
            for n in itertools.count(1)
        )
        try:
            return cls(next(filter(_create_directory, paths)), is_new=True, was_created=True)
        except OSError as error:
            raise _create_write_error(_DEFAULT_PARENT_DIRECTORY, error) from None

    @classmethod
    def open_existing(cls, path: FilePath) -> RunDirectory:
        """Lock the directory of a run that has ended, and delete its temporary files."""
        try:
            # The log may be writable in a read-only directory, where the result would be lost.
            tempfile.TemporaryFile(dir=path).close()
            directory = cls(Path(path), is_new=False)
        except OSError as error:
            raise _create_write_error(Path(path), error, "Work on a copy of it") from None
        for staging_directory in (directory.path, directory.path / CHECKPOINT_DIRECTORY):
            for temporary_path in staging_directory.glob(f".{'[0-9a-f]' * 16}.tmp"):
                temporary_path.unlink()
        return directory

    @property
    def has_checkpoint(self) -> bool:
        return any((self.path / CHECKPOINT_DIRECTORY).glob("*.npz"))

    @property
    def log_size(self) -> int:
        return self._log.size

    def append_progress(self, progress: Progress) -> None:
        self._log.append_record(progress)

    def migrate_files(self) -> None:
        """Rewrite the files of a version 1 run as version 2, except the `.npz` archives.

        Each file is replaced atomically and converts independently of the others' versions, so the
        next call completes an interrupted one. A corrupt file is left for its reader to report.
        """
        migration = create_local_migration(self.path)
        log = self._log.path.read_bytes()
        if (migrated_log := migration.migrate_log(log)) != log:
            self.replace_log(migrated_log)
        for name in (AUDIT_FILE, BOOTSTRAP_FILE, MARGINS_FILE, RESULT_FILE, MANIFEST_FILE):
            with contextlib.suppress(OSError, *CONTENT_ERRORS):
                stored = json.loads((self.path / name).read_bytes())
                if (migrated := migration.migrate_json(name, stored)) is not stored:
                    write_atomically(self.path / name, format_json(migrated))

    def convert_log_size(self, version_1_size: int) -> int:
        """Convert the `log_size` of a version 1 checkpoint to a size of the migrated log."""
        return convert_log_size(self._log.path.read_bytes(), version_1_size)

    def replace_log(self, content: bytes) -> None:
        self._log.replace_content(content)

    def truncate_log(self, size: int) -> None:
        self._log.truncate_to_size(size)

    def write_scoring_progress(self, progress: Progress) -> None:
        """Write the completed fraction of scoring for `watch`, since the log does not hold it."""
        state = {"seconds": round(progress.seconds, 3), "scored": progress.scored}
        write_atomically(self.path / SCORING_PROGRESS_FILE, format_json(state))

    def write_result(self, result: Result) -> None:
        """Write `result.json` last, so that its existence implies that of the other files."""
        graph = result.essential_graph
        write_atomically(self.path / "edges.csv", format_edge_list(result.dag, graph))
        write_atomically(self.path / "essential.dot", format_dot(graph))
        write_atomically(self.path / "essential.graphml", format_graphml(graph))
        write_atomically(self.path / RESULT_FILE, format_json(result.to_json()))

    def remove_files(self) -> None:
        """Undo the creation of the run, and remove the directory if it did not exist before."""
        shutil.rmtree(self.path / CHECKPOINT_DIRECTORY, ignore_errors=True)
        with contextlib.suppress(OSError):
            self._log.path.unlink()
            if self._was_created:
                self.path.rmdir()

    def close(self) -> None:
        self._log.close()


def _create_directory(directory: Path) -> bool:
    """Return whether this call created `directory`."""
    directory.parent.mkdir(parents=True, exist_ok=True)
    try:
        directory.mkdir()
    except FileExistsError:
        return False
    return True


def _create_write_error(
    path: Path, error: OSError, remedy: str = "Name another with --out"
) -> InputError:
    return InputError(f"{path}: the run directory cannot be written ({error.strerror}). {remedy}.")
