"""The state of scoring and search in a run directory. docs/results.md defines the files."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from distbn.formats.archive import Archive, Arrays, CorruptArchiveError, read_archive, write_archive
from distbn.model.global_bound import GlobalBound
from distbn.model.scored_input import ScoredInput
from distbn.model.solution import Solution
from distbn.results.result import FORMAT_VERSION, PhaseDurations
from distbn.storage.file_names import CERTIFICATE_FILE, CHECKPOINT_DIRECTORY
from distbn.storage.manifest import (
    SUPPORTED_FORMAT_VERSIONS,
    RunManifest,
    create_corruption_error,
    create_version_error,
)
from distbn.storage.run_directory import RunDirectory
from distbn.storage.scores_codec import (
    decode_scored_input,
    decode_solution,
    encode_scored_input,
    encode_solution,
)


@dataclass(frozen=True, slots=True)
class CheckpointState:
    """`scoring` is the state of an enumerator that is unfinished, or can be widened.

    `search` is the state of a solver for `scored_input`. `incumbent` and `global_bound` hold for
    any search space. The first `log_size` bytes of the log claim no more than this state proves.
    """

    scoring: Arrays | None = None
    scored_input: ScoredInput | None = None
    search: Arrays | None = None
    durations: PhaseDurations = field(default_factory=PhaseDurations)
    log_size: int = 0
    incumbent: Solution | None = None
    global_bound: GlobalBound | None = None
    has_version_1_scores: bool = False

    @property
    def is_scoring_complete(self) -> bool:
        return self.scored_input is not None and not self.scored_input.is_truncated


class Checkpoint:
    """Invariant: whichever write a crash interrupts, the files describe a valid state."""

    def __init__(self, directory: RunDirectory, manifest: RunManifest) -> None:
        self.scoring_path = directory.path / CHECKPOINT_DIRECTORY / "scoring.npz"
        self.scores_path = directory.path / CHECKPOINT_DIRECTORY / "scores.npz"
        self.search_path = directory.path / CHECKPOINT_DIRECTORY / "search.npz"
        self.bounds_path = directory.path / CHECKPOINT_DIRECTORY / "bounds.npz"
        self._directory, self._run_digest = directory, manifest.digest
        self._scores_digest: str | None = None

    def save_scoring(self, state: Arrays, durations: PhaseDurations) -> None:
        self._write_file(self.scoring_path, {}, state, durations)

    def save_scored_input(self, scored_input: ScoredInput, durations: PhaseDurations) -> None:
        header, arrays = encode_scored_input(scored_input)
        # If the write fails, no search state may be attributed to the previous scores.
        self._scores_digest = None
        self._scores_digest = self._write_file(self.scores_path, header, arrays, durations)

    def delete_scoring(self) -> None:
        self.scoring_path.unlink(missing_ok=True)

    def delete_state(self) -> None:
        """The scores go last, so that an interrupted deletion is repeated by the next resume."""
        for path in (self.bounds_path, self.search_path, self.scoring_path, self.scores_path):
            path.unlink(missing_ok=True)

    def save_bounds(
        self, incumbent: Solution | None, global_bound: GlobalBound, durations: PhaseDurations
    ) -> None:
        """Call it before `save_search`, so that it is never the older of the two files."""
        header = {
            "incumbent": incumbent and encode_solution(incumbent),
            "bound": global_bound.value if math.isfinite(global_bound.value) else None,
            "log_size": self._directory.log_size,
        }
        self._write_file(self.bounds_path, header, dict(global_bound.proof), durations)

    def save_search(self, state: Arrays, durations: PhaseDurations) -> None:
        if self._scores_digest:
            header = {"scores": self._scores_digest, "log_size": self._directory.log_size}
            self._write_file(self.search_path, header, state, durations)

    def save_certificate(self, arrays: Arrays) -> None:
        header = {"format_version": FORMAT_VERSION, "run": self._run_digest}
        write_archive(self._directory.path / CERTIFICATE_FILE, header, arrays)

    def load_state(self) -> CheckpointState:
        paths = self.scoring_path, self.scores_path, self.search_path, self.bounds_path
        scoring, scores, search, bounds = archives = [self._read_file(path) for path in paths]
        self._scores_digest = scores.digest if scores else None
        # After a crash directly after saving new scores, `search` belongs to the previous ones.
        if search and search.header["scores"] != self._scores_digest:
            search = None
        durations = [
            _decode_durations(archive.header["seconds"]) for archive in archives if archive
        ]
        state = CheckpointState(
            scoring=scoring.arrays if scoring else None,
            scored_input=decode_scored_input(scores) if scores else None,
            search=search.arrays if search else None,
            durations=max(durations, key=lambda seconds: seconds.total, default=PhaseDurations()),
            log_size=self._get_log_size(search) if search else 0,
            has_version_1_scores=any(
                archive.header["format_version"] == 1 for archive in (scoring, scores) if archive
            ),
        )
        return _add_bounds(state, bounds) if bounds else state

    def _get_log_size(self, search: Archive) -> int:
        """The lines of a version 1 log have grown in its migration."""
        size = search.header["log_size"]
        is_migrated = search.header["format_version"] == 1
        return self._directory.convert_log_size(size) if is_migrated else size

    def _write_file(
        self, path: Path, header: dict[str, Any], arrays: Arrays, durations: PhaseDurations
    ) -> str:
        common_header = {
            "format_version": FORMAT_VERSION,
            "file": path.name,
            "run": self._run_digest,
            "seconds": _encode_durations(durations),
        }
        return write_archive(path, common_header | header, arrays)

    def _read_file(self, path: Path) -> Archive | None:
        if not path.exists():
            return None
        try:
            archive = read_archive(path)
        except CorruptArchiveError as error:
            raise create_corruption_error(path, str(error)) from None
        if (version := archive.header.get("format_version")) not in SUPPORTED_FORMAT_VERSIONS:
            raise create_version_error(path, version)
        if (archive.header["file"], archive.header["run"]) != (path.name, self._run_digest):
            cause = "it does not belong to the input and options in run.json"
            raise create_corruption_error(path, cause)
        return archive


def _add_bounds(state: CheckpointState, bounds: Archive) -> CheckpointState:
    incumbent, value = bounds.header["incumbent"], bounds.header["bound"]
    return replace(
        state,
        incumbent=incumbent and decode_solution(incumbent),
        global_bound=None if value is None else GlobalBound(value, bounds.arrays),
        # A solver's logged bounds need its state, which may be older or lost.
        log_size=state.log_size if state.search else bounds.header["log_size"],
    )


def _encode_durations(durations: PhaseDurations) -> dict[str, float]:
    return {"scoring": durations.scoring, "search": durations.search, "total": durations.total}


def _decode_durations(stored: dict[str, float]) -> PhaseDurations:
    return PhaseDurations(scoring=stored["scoring"], search=stored["search"], total=stored["total"])
