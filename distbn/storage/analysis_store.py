"""The files of the analyses in a run directory. docs/answers.md defines their keys."""

import json
from collections.abc import Callable
from pathlib import Path

from distbn.errors import DistbnError, InputError
from distbn.formats.files import read_bytes, write_atomically
from distbn.formats.graphs.dot_writer import format_dot
from distbn.formats.graphs.graphml import format_graphml
from distbn.formats.json_text import format_json
from distbn.results.audit import Audit
from distbn.results.bootstrap import Bootstrap
from distbn.results.margins import Margins
from distbn.storage.bootstrap_codec import decode_bootstrap, format_frequencies
from distbn.storage.file_names import AUDIT_FILE, BOOTSTRAP_FILE, MARGINS_FILE
from distbn.storage.margins_codec import decode_margins


class AnalysisStore:
    """Reads and writes nothing if `run_directory` is None.

    A failed write raises no error, so that the caller still gets its result. The first failure is
    reported in `warnings`.
    """

    def __init__(self, run_directory: Path | None) -> None:
        self._run_directory = run_directory
        self.warnings: tuple[str, ...] = ()

    def save_audit(self, audit: Audit) -> None:
        self._write_file(AUDIT_FILE, lambda: format_json(audit.to_json()))

    def save_margins(self, margins: Margins) -> None:
        self._write_file(MARGINS_FILE, lambda: format_json(margins.to_json()))

    def save_bootstrap(self, bootstrap: Bootstrap) -> None:
        self._write_file("frequencies.csv", lambda: format_frequencies(bootstrap))
        self._write_file("consensus.dot", lambda: format_dot(bootstrap.consensus))
        self._write_file("consensus.graphml", lambda: format_graphml(bootstrap.consensus))
        self._write_file(BOOTSTRAP_FILE, lambda: format_json(bootstrap.to_json()))

    def load_margins(self, variables: tuple[str, ...]) -> Margins | None:
        """Return None if the file is missing or invalid; the next save then replaces it."""
        if self._run_directory is None:
            return None
        try:
            stored = json.loads((self._run_directory / MARGINS_FILE).read_bytes())
            return decode_margins(stored, variables)
        except OSError, ValueError, LookupError, TypeError, InputError:
            return None

    def load_bootstrap(self, template: Bootstrap) -> Bootstrap:
        """Return `template` with the resamples that previous invocations solved."""
        if self._run_directory is None:
            return template
        if not (path := self._run_directory / BOOTSTRAP_FILE).exists():
            return template
        content = read_bytes(path)
        try:
            return decode_bootstrap(json.loads(content), template)
        except ValueError, LookupError, TypeError:
            raise InputError(
                f"{path}: the file is corrupt, or belongs to another run or format version. "
                "Restore it from a backup, or delete it to solve all resamples again."
            ) from None

    def _write_file(self, name: str, format_content: Callable[[], str]) -> None:
        if self._run_directory is None:
            return
        try:
            write_atomically(self._run_directory / name, format_content())
        except DistbnError as error:
            warning = f"The analysis files in the run directory may be out of date. {error}"
            self.warnings = self.warnings or (warning,)
