"""`progress.jsonl`: a line for each change of the score or either bound.

Its lock is also the write lock of the run directory. The kernel releases it on any process exit.
"""

import fcntl
import json
import os
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from distbn.errors import DistbnError, InputError
from distbn.results.progress import Progress
from distbn.results.run_status import ProgressRecord
from distbn.storage.file_names import PROGRESS_FILE

# A watcher, or a process that has just been killed, may briefly hold the lock.
_LOCK_TIMEOUT_SECONDS = 1.0
_LOCK_POLL_SECONDS = 0.05


class ProgressLog:
    """Open for writing, and locked, until `close`. With `is_new`, the file must not exist."""

    def __init__(self, directory: Path, is_new: bool) -> None:
        self.path = directory / PROGRESS_FILE
        self._descriptor = _open_for_append(self.path, is_new)
        deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS
        while not self._try_lock():
            if time.monotonic() > deadline:
                self.close()
                raise InputError(
                    f"{directory}: a run is still active in this directory. "
                    "Wait for it, or stop it first."
                )
            time.sleep(_LOCK_POLL_SECONDS)

    @property
    def size(self) -> int:
        return os.fstat(self._descriptor).st_size

    def append_record(self, progress: Progress) -> None:
        """Append one line. If the write fails, the partial line is removed."""
        line = {
            "seconds": round(progress.seconds, 3),
            "score": progress.score,
            "bound": progress.bound,
            "search_space_bound": progress.search_space_bound,
            "open_subproblems": progress.open_subproblems,
            "workers": progress.workers,
        }
        size = self.size
        try:
            _write_all(self._descriptor, f"{json.dumps(line)}\n".encode())
        except OSError as error:
            self.truncate_to_size(size)
            raise self._create_write_error(error) from None

    def replace_content(self, content: bytes) -> None:
        """Replace the file atomically. The new one is locked before it gets the log's path."""
        temporary_path = self.path.with_name(f".{os.urandom(8).hex()}.tmp")
        try:
            with ExitStack() as stack:
                descriptor = _open_for_append(temporary_path, is_new=True)
                stack.callback(temporary_path.unlink, missing_ok=True)
                # After the exchange below, this closes the descriptor of the replaced file.
                stack.callback(lambda: os.close(descriptor))
                is_locked_by_other_process(descriptor, fcntl.LOCK_EX)
                _write_all(descriptor, content)
                os.fsync(descriptor)
                temporary_path.replace(self.path)
                self._descriptor, descriptor = descriptor, self._descriptor
        except OSError as error:
            raise self._create_write_error(error) from None

    def truncate_to_size(self, size: int) -> None:
        os.ftruncate(self._descriptor, min(size, self.size))

    def close(self) -> None:
        os.close(self._descriptor)

    def _try_lock(self) -> bool:
        """Reopen the log if the previous holder of the lock has replaced it."""
        if is_locked_by_other_process(self._descriptor, fcntl.LOCK_EX):
            return False
        if os.path.samestat(os.fstat(self._descriptor), self.path.stat()):
            return True
        self.close()
        self._descriptor = _open_for_append(self.path, is_new=False)
        return False

    def _create_write_error(self, error: OSError) -> DistbnError:
        return DistbnError(f"{self.path}: cannot be written ({error.strerror}).")


def _open_for_append(path: Path, is_new: bool) -> int:
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | (os.O_EXCL if is_new else 0)
    return os.open(path, flags, 0o666)


def _write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def is_locked_by_other_process(descriptor: int, lock: int = fcntl.LOCK_SH) -> bool | None:
    """Try to acquire `lock`. None means that the file system has no locks, as on some clusters."""
    try:
        fcntl.flock(descriptor, lock | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False


def parse_progress_records(log: bytes) -> tuple[ProgressRecord, ...]:
    """Parse a version 2 log. Skip a line that is being written, or whose writer was killed."""
    records = []
    for line in log.splitlines():
        try:
            entry = json.loads(line)
            values = entry["seconds"], entry["score"], entry["bound"], entry["search_space_bound"]
            records.append(decode_progress_record(*values))
        except ValueError, KeyError, TypeError:
            continue
    return tuple(records)


def decode_progress_record(seconds: Any, score: Any, *bounds: Any) -> ProgressRecord:
    """Raise `ValueError` or `TypeError` unless the values are numbers; one bound may be None."""
    if all(bound is None for bound in bounds):
        raise ValueError("bound and search_space_bound are both null")
    bound, search_space_bound = (None if bound is None else float(bound) for bound in bounds)
    return ProgressRecord(float(seconds), float(score), bound, search_space_bound)
