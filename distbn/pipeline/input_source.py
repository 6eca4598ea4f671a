"""A run's input, a table or local scores, read at most once and only when it is needed.

numpy and the readers are imported on use, so that the run directory is created, and the run can be
resumed, directly after start-up.
"""

import hashlib
import os
import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from distbn.errors import InputError
from distbn.formats.files import validate_size
from distbn.options.learn_options import LearnOptions

if TYPE_CHECKING:
    from distbn.model.dataset import Dataset
    from distbn.model.local_scores import LocalScores

type Source = Any
"""A path; a pandas, polars or Arrow table; a numpy array; or `LocalScores`."""

# `Path` collapses the two slashes of a URI into one.
_URI_PATTERN = re.compile(r"[a-z][a-z0-9]+:/")


class InputSource:
    """`file` is the source's path, if it is a regular file that can be read again.

    `original_path` is the user's path of the file, which differs from `file` for a job's copy.
    """

    def __init__(
        self, source: Source, options: LearnOptions, original_path: Path | None = None
    ) -> None:
        path = Path(source) if isinstance(source, str | os.PathLike) else None
        self._source = source
        self.options = options
        self.name = str(path or "The input")
        # Unlike Path.is_file, this does not raise for a name that is too long.
        self.file = path if path and os.path.isfile(path) else None  # noqa: PTH113
        self.original_path = original_path or (
            self.file and self.file.parent.resolve() / self.file.name
        )

    @cached_property
    def data(self) -> Dataset | LocalScores:
        from distbn.pipeline.input_reader import read_input_data

        if _URI_PATTERN.match(self.name) and not os.path.lexists(self.name):
            raise InputError(
                "The input is a URI, which only `distbn submit` reads. Download the file first."
            )
        return read_input_data(self._source, self.name, self.options)

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the file's bytes or, for any other source, of its encoded content."""
        if self.file is None:
            from distbn.pipeline.input_reader import compute_data_digest

            return compute_data_digest(self.data)
        try:
            validate_size(self.file.stat().st_size, self.file)
            with self.file.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"{self.file}: cannot be read ({error.strerror}).") from None
