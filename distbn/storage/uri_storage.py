"""Shared file systems and object storage, by URI: file://, s3://, gs:// or any pyarrow scheme."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import pyarrow
from pyarrow import fs

from distbn.errors import InputError
from distbn.storage.paths import select_complete_files

_URI_DELIMITERS = "%/:?@&=+[]"


class UriStorage:
    """A file or directory at a URI. `redacted_uri` omits any credentials."""

    def __init__(self, uri: str) -> None:
        # Other tools accept spaces and non-ASCII characters, but pyarrow requires percent-encoding.
        escaped = quote(uri, safe=_URI_DELIMITERS)
        self._secrets = re.findall(r"(?<=://).*@|\?.*", f"{uri}\n{escaped}")
        self.redacted_uri = self._redact_secrets(uri)
        with self._translate_errors():
            self._filesystem, path = fs.FileSystem.from_uri(escaped)
        self._path = PurePosixPath(path)

    def download_file(self, directory: Path) -> Path:
        """Copy this file into `directory` with the same name, and return the copy's path."""
        target = directory / self._path.name
        with (
            self._translate_errors(),
            self._filesystem.open_input_stream(str(self._path), compression=None) as source,
            target.open("xb") as destination,
        ):
            shutil.copyfileobj(source, destination)
        return target

    def create_empty_directory(self) -> None:
        """Create this directory, which also checks write access before the run starts."""
        with self._translate_errors():
            if self._filesystem.get_file_info(str(self._path)).is_file or self.list_files():
                raise InputError(
                    f"{self.redacted_uri}: this is not an empty directory, and existing files are "
                    "never overwritten. Choose another --out."
                )
            self._filesystem.create_dir(str(self._path))

    def list_files(self) -> list[str]:
        """List the complete files of this directory, by relative path."""
        selector = fs.FileSelector(str(self._path), allow_not_found=True, recursive=True)
        with self._translate_errors():
            entries = self._filesystem.get_file_info(selector)
        return select_complete_files(
            (info.path for info in entries if info.is_file), str(self._path)
        )

    def read_file(self, name: str) -> bytes:
        with (
            self._translate_errors(),
            self._filesystem.open_input_file(str(self._path / name)) as file,
        ):
            return file.read()

    def write_file(self, name: str, content: bytes) -> None:
        target = self._path / name
        with self._translate_errors():
            if isinstance(self._filesystem, fs.LocalFileSystem):
                # An object store writes atomically, but a file system needs a rename.
                temporary_path = target.with_name(f".{target.name}.tmp")
                self._filesystem.create_dir(str(target.parent))
                self._write_bytes(temporary_path, content)
                self._filesystem.move(str(temporary_path), str(target))
            else:
                self._write_bytes(target, content)

    def delete_file(self, name: str) -> None:
        with self._translate_errors():
            self._filesystem.delete_file(str(self._path / name))

    def _write_bytes(self, path: PurePosixPath, content: bytes) -> None:
        with self._filesystem.open_output_stream(str(path), compression=None) as stream:
            stream.write(content)

    def _redact_secrets(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "")
        return text

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, pyarrow.ArrowException) as error:
            raise InputError(
                f"{self.redacted_uri}: cannot be accessed ({self._redact_secrets(str(error))}). "
                "Check the URI, and that the machine that uses it has access."
            ) from None
