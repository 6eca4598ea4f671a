"""Reads plain or gzipped input files, and writes output files atomically."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from distbn.errors import DistbnError, InputError

MAX_INPUT_BYTES = 4 << 30
_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_BYTES = 1 << 20

FilePath = str | os.PathLike[str]


def get_format_suffix(path: FilePath) -> str:
    """Return the lower-case extension without `.gz`: `.csv` for both `a.csv` and `a.CSV.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def read_bytes(path: FilePath, max_bytes: int = MAX_INPUT_BYTES) -> bytes:
    """Return the decompressed content. Raise `InputError` if it exceeds `max_bytes`."""
    with open_input(path, max_bytes) as file:
        return file.read()


@contextmanager
def open_input(path: FilePath, max_bytes: int = MAX_INPUT_BYTES) -> Iterator[BinaryIO]:
    """Open a file for seeking and reading. Gzipped files and pipes are first read into memory."""
    try:
        with Path(path).open("rb") as file:
            validate_size(os.fstat(file.fileno()).st_size, path, max_bytes)
            is_gzipped = file.peek(2).startswith(_GZIP_MAGIC)
            if not is_gzipped and Path(path).is_file():
                yield file
                return
            stream = gzip.GzipFile(fileobj=file) if is_gzipped else file
            content = io.BytesIO()
            while chunk := stream.read(_CHUNK_BYTES):
                validate_size(content.tell() + len(chunk), path, max_bytes)
                content.write(chunk)
            yield io.BytesIO(content.getvalue())
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path}: this is a directory. Pass the path of a file.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(
            f"{path}: the gzip data is truncated or corrupt ({error}). Copy or compress the file "
            "again."
        ) from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None


def read_text(path: FilePath, max_bytes: int = MAX_INPUT_BYTES) -> str:
    """Return the decompressed content, decoded as UTF-8."""
    return decode_utf8(read_bytes(path, max_bytes), path)


def decode_utf8(data: bytes, path: FilePath) -> str:
    """Decode `data` and strip any byte-order mark. `path` is for the error message."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise create_encoding_error(path, error) from None


def create_encoding_error(path: FilePath, error: UnicodeDecodeError) -> InputError:
    preceding_text = error.object[: error.start].rpartition(b"\n")[2][-30:].decode(errors="ignore")
    location = f"after {preceding_text!r}" if preceding_text else "at the start of a line"
    return InputError(f"{path}: the text is not UTF-8, {location}. Save the file again as UTF-8.")


def validate_size(byte_count: int, path: FilePath, max_bytes: int = MAX_INPUT_BYTES) -> None:
    if byte_count > max_bytes:
        raise InputError(
            f"{path}: the uncompressed size exceeds the limit of {max_bytes / 2**30:.3g} GiB. Use "
            "a subset of the data."
        )


def write_atomically(path: FilePath, data: str | bytes) -> None:
    """Create or replace `path`. A concurrent reader or a crash never sees a partial write."""
    with _stage_file(Path(path), data) as temporary_path:
        temporary_path.replace(path)


def validate_new_path(path: FilePath) -> None:
    """Raise `InputError` if `path` exists or its directory is missing or read-only.

    Call it before long work, so that the run fails early.
    """
    if os.path.lexists(path):
        raise _create_exists_error(path)
    directory = Path(path).parent
    if not directory.is_dir():
        raise InputError(
            f"{path}: the directory {directory} does not exist. Create it or choose another path."
        )
    if not os.access(directory, os.W_OK | os.X_OK):
        raise InputError(f"{path}: the directory {directory} is read-only. Choose another path.")


def write_new_file(path: FilePath, data: str | bytes) -> None:
    """Create a file, gzipped if its name ends in `.gz`. An existing one is never overwritten."""
    validate_new_path(path)
    target = Path(path)
    if target.suffix.lower() == ".gz":
        data = gzip.compress(_encode_utf8(data), compresslevel=4, mtime=0)
    with _stage_file(target, data) as temporary_path:
        try:
            # Exclusive creation makes one of two concurrent writers fail.
            target.touch(exist_ok=False)
        except FileExistsError:
            raise _create_exists_error(path) from None
        temporary_path.replace(target)


@contextmanager
def _stage_file(target: Path, data: str | bytes) -> Iterator[Path]:
    """Write `data` to a temporary file in `target`'s directory, and remove that file on exit."""
    temporary_path = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with temporary_path.open("xb") as file:
            try:
                file.write(_encode_utf8(data))
                file.flush()
                os.fsync(file.fileno())
                yield temporary_path
            finally:
                temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise DistbnError(f"{target}: cannot be written ({error.strerror}).") from None


def _encode_utf8(data: str | bytes) -> bytes:
    return data.encode() if isinstance(data, str) else data


def _create_exists_error(path: FilePath) -> InputError:
    return InputError(f"{path}: this path exists already. Remove it or choose another path.")
