"""Conversion of the files of a version 1 run to format version 2.

In version 1, `bound` and `optimal` refer to the search space. They stay claims about the requested
problem only where the search space covers it. Every function returns version 2 content unchanged.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from distbn.model.scope import Scope
from distbn.results.result import FORMAT_VERSION
from distbn.results.scope import combine_scopes, determine_scope
from distbn.storage.file_names import (
    AUDIT_FILE,
    BOOTSTRAP_FILE,
    MANIFEST_FILE,
    MARGINS_FILE,
    RESULT_FILE,
)

type JsonObject = dict[str, Any]

# The exceptions that a file with invalid content raises.
CONTENT_ERRORS = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

_SEARCH_SPACE_KEY = "search_space_bound"
_SEARCH_SPACE_STATUSES = {
    "optimal": "search_space_optimal",
    "gap_reached": "search_space_gap_reached",
}
# In version 1, only this note records that an analysis covered smaller parent sets than its run.
_REDUCED_COVERAGE_NOTE = "Of the parent sets that pruning drops"


class RunMigration:
    """Converts the files of one run. `read_file` returns None for a file that does not exist.

    It reads `run.json` and `result.json`, and only if it is given version 1 content.
    """

    def __init__(self, read_file: Callable[[str], bytes | None]) -> None:
        self._read_file = read_file

    def migrate_json(self, name: str, stored: JsonObject) -> JsonObject:
        """Convert the content of the file `name`. Invalid content raises `CONTENT_ERRORS`."""
        if stored["format_version"] != 1:
            return stored
        compute_changes = {
            RESULT_FILE: self._compute_result_changes,
            AUDIT_FILE: self._compute_audit_changes,
            MARGINS_FILE: self._compute_margins_changes,
            BOOTSTRAP_FILE: self._compute_bootstrap_changes,
            MANIFEST_FILE: lambda stored: {},
        }[name]
        return stored | compute_changes(stored) | {"format_version": FORMAT_VERSION}

    def migrate_log(self, log: bytes) -> bytes:
        """Convert the lines of `progress.jsonl`, and drop an incomplete version 1 line."""
        lines = []
        for line in log.splitlines(keepends=True):
            if _SEARCH_SPACE_KEY.encode() in line:
                lines.append(line)
                continue
            with suppress(*CONTENT_ERRORS):
                entry = json.loads(line)
                bound = entry["bound"]
                entry |= {"bound": bound if self._is_run_covered else None}
                lines.append(f"{json.dumps(entry | {_SEARCH_SPACE_KEY: bound})}\n".encode())
        return b"".join(lines)

    @cached_property
    def _requested_max_parents(self) -> int | None:
        max_parents = self._read_json(MANIFEST_FILE).get("options", {}).get("max_parents")
        return max_parents if isinstance(max_parents, int) else None

    @cached_property
    def _result(self) -> JsonObject:
        return self._read_json(RESULT_FILE)

    @cached_property
    def _is_run_covered(self) -> bool:
        """Without a valid result the search space is unknown, so no bound counts as global."""
        try:
            return self._covers_problem(self._result["search_space"]["max_parents"])
        except CONTENT_ERRORS:
            return False

    def _covers_problem(self, max_parents: int | None) -> bool:
        """Whether the parent sets of up to `max_parents` include all of the requested problem.

        A limit that the program chose, as for a chordal graph, is not in the manifest. A limit
        that the class implies, as for a tree, is stored as None once it is reached.
        """
        is_precomputed = self._result.get("table", True) is None
        if max_parents is None or is_precomputed:
            return True
        limit = self._requested_max_parents
        return limit is not None and max_parents >= limit

    def _determine_analysis_scope(self, notes: list[str]) -> Scope:
        is_reduced = any(note.startswith(_REDUCED_COVERAGE_NOTE) for note in notes)
        return determine_scope(self._is_run_covered and not is_reduced)

    def _compute_result_changes(self, stored: JsonObject) -> JsonObject:
        space = stored["search_space"] | {"bound": stored["bound"], "gap": stored["gap"]}
        changes = {"search_space": space, "requested_max_parents": self._requested_max_parents}
        if not self._is_run_covered:
            status = _SEARCH_SPACE_STATUSES.get(stored["status"], stored["status"])
            changes |= {"status": status, "bound": None, "gap": None, "network_proved": False}
        if "alternatives" in stored:
            scope = self._determine_analysis_scope(stored["notes"])
            changes["alternatives"] = [entry | {"scope": scope} for entry in stored["alternatives"]]
        return changes

    def _compute_audit_changes(self, stored: JsonObject) -> JsonObject:
        changes = {
            "scope": determine_scope(self._is_run_covered),
            "search_space_gap": stored["gap"],
            "search_space_gap_interval": stored["gap_interval"],
        }
        if not self._is_run_covered:
            changes |= {"gap": None, "gap_interval": [stored["gap_interval"][0], None]}
        if costs := stored["knowledge"]:
            scope = self._determine_analysis_scope(stored["notes"])
            changes["knowledge"] = costs | {"scope": scope}
        return changes

    def _compute_margins_changes(self, stored: JsonObject) -> JsonObject:
        scope = determine_scope(self._covers_problem(stored["max_parents"]))
        return {"scope": scope, "parent_sets": None}

    def _compute_bootstrap_changes(self, stored: JsonObject) -> JsonObject:
        resamples = [
            resample | {"scope": determine_scope(self._covers_problem(resample["max_parents"]))}
            for resample in stored["resamples"]
        ]
        scope = combine_scopes(resample["scope"] for resample in resamples)
        return {"scope": scope, "resamples": resamples}

    def _read_json(self, name: str) -> JsonObject:
        """Return an empty object for a missing or invalid file, which its own reader reports."""
        try:
            return dict(json.loads(self._read_file(name) or b"{}"))
        except CONTENT_ERRORS:
            return {}


def create_local_migration(run_directory: Path) -> RunMigration:
    def read_file(name: str) -> bytes | None:
        try:
            return (run_directory / name).read_bytes()
        except OSError:
            return None

    return RunMigration(read_file)


def convert_log_size(log: bytes, version_1_size: int) -> int:
    """Return the size, in the migrated `log`, of the lines that had `version_1_size` bytes."""
    size, remaining_size = 0, version_1_size
    for line in log.splitlines(keepends=True):
        try:
            # The global bound is the only value that the migration adds to a line.
            added_text = f', "{_SEARCH_SPACE_KEY}": {json.dumps(json.loads(line)["bound"])}'
        except CONTENT_ERRORS:
            break
        remaining_size -= len(line) - len(added_text)
        if remaining_size < 0:
            break
        size += len(line)
    return size
