"""One offline HTML page about a run."""

import os
from pathlib import Path

from distbn.formats.files import FilePath, validate_new_path, write_atomically, write_new_file
from distbn.formats.report.page import REPORT_PREAMBLE, render_report
from distbn.storage.report_reader import read_report

REPORT_FILE = "report.html"


def report(folder: FilePath, /, *, out: FilePath | None = None) -> Path:
    """Write the page, by default into the run directory, and return its path.

    An existing report is replaced. Any other existing file raises `InputError`.
    """
    path = Path(folder, REPORT_FILE) if out is None else Path(out)
    is_replacement = _is_report(path)
    if out is not None and not is_replacement:
        validate_new_path(path)
    write = write_atomically if is_replacement else write_new_file
    write(path, render_report(read_report(Path(folder))))
    return path


def _is_report(path: Path) -> bool:
    if not (os.access(path, os.R_OK) and path.is_file()):
        return False
    with path.open("rb") as file:
        return file.read(len(REPORT_PREAMBLE)) == REPORT_PREAMBLE.encode()
