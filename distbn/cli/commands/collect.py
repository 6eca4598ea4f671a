"""`distbn collect`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from distbn.cli.options.output import JsonFlag
from distbn.cli.options.paths import DashboardOption
from distbn.cli.views.text import format_path, print_output
from distbn.storage.file_names import RESULT_FILE
from distbn.text import format_count


def run_command(
    job_id: Annotated[
        str, typer.Argument(metavar="ID", help="A job id, or the URI passed to submit as --out.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty directory.")],
    address: DashboardOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Download a job's run directory: its result or, while it runs, its latest checkpoint."""
    from distbn.api.jobs import collect

    file_names, directory = collect(job_id, out, address=address), format_path(out)
    if RESULT_FILE in file_names:
        message = f"Fetched {format_count(len(file_names), 'file')}. The result is in {directory}."
        print_output(json.loads((out / RESULT_FILE).read_bytes()) if as_json else [message])
    else:
        message = f"Fetched a checkpoint without a result. To continue: distbn resume {directory}"
        print_output({"status": None} if as_json else [message])
