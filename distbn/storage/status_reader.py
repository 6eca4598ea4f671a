"""The status of a run, derived from the files of its directory."""

import dataclasses
import json
import os
from pathlib import Path

from distbn.errors import InputError
from distbn.results.run_status import RunStatus
from distbn.storage.file_names import PROGRESS_FILE, RESULT_FILE, SCORING_PROGRESS_FILE
from distbn.storage.migration import CONTENT_ERRORS, RunMigration, create_local_migration
from distbn.storage.progress_log import (
    decode_progress_record,
    is_locked_by_other_process,
    parse_progress_records,
)


def read_run_status(run_directory: Path) -> RunStatus:
    if not os.access(run_directory / PROGRESS_FILE, os.R_OK):
        raise InputError(
            f"{run_directory}: this is neither a job id nor a run directory, which has a "
            f"{PROGRESS_FILE}. Check the name."
        )
    migration = create_local_migration(run_directory)
    with (run_directory / PROGRESS_FILE).open("rb") as log:
        is_locked = is_locked_by_other_process(log.fileno())
        history = parse_progress_records(migration.migrate_log(log.read()))
    result_path, scoring_path = run_directory / RESULT_FILE, run_directory / SCORING_PROGRESS_FILE
    if is_locked or (is_locked is None and not result_path.exists()):
        status = RunStatus("running", history)
        if not scoring_path.exists():
            return status
        return merge_scoring_progress(status, scoring_path.read_bytes())
    status = RunStatus("stopped", history)
    if not result_path.exists():
        message = "The run has no result. `distbn resume` continues it."
        return dataclasses.replace(status, message=message)
    status = merge_result(status, result_path.read_bytes(), migration, str(run_directory))
    has_succeeded = status.status not in (None, "interrupted")
    return dataclasses.replace(status, state="succeeded") if has_succeeded else status


def merge_scoring_progress(status: RunStatus, text: bytes) -> RunStatus:
    """Add the fraction in `text`, the content of `scored.json`, unless scoring is complete."""
    try:
        scored = float(json.loads(text)["scored"])
    except ValueError, KeyError, TypeError:
        return status
    return dataclasses.replace(status, scored=scored) if scored < 1 else status


def merge_result(
    status: RunStatus, text: bytes, migration: RunMigration, location: str
) -> RunStatus:
    """Add the status and the final bounds in `text`, the content of `result.json`."""
    try:
        result = migration.migrate_json(RESULT_FILE, json.loads(text))
        bounds = result["bound"], result["search_space"]["bound"]
        final_record = decode_progress_record(result["seconds"]["total"], result["score"], *bounds)
        result_status = str(result["status"])
    except CONTENT_ERRORS:
        raise InputError(
            f"{location}: its {RESULT_FILE} is corrupt. Use `distbn resume`."
        ) from None
    if status.history and status.history[-1].seconds > final_record.seconds:
        return status  # The result is from a previous invocation; the latest one was killed.
    history = (*status.history, final_record)
    return dataclasses.replace(status, history=history, status=result_status)
