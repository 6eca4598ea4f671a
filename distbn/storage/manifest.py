"""`checkpoint/run.json`: the input and the options of a run."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import distbn
from distbn.errors import InputError
from distbn.formats.files import FilePath, read_bytes, write_atomically
from distbn.formats.json_text import format_json
from distbn.options.learn_options import LearnOptions
from distbn.results.result import FORMAT_VERSION
from distbn.storage.file_names import CHECKPOINT_DIRECTORY, MANIFEST_FILE
from distbn.storage.options_codec import decode_learn_options, encode_learn_options

SUPPORTED_FORMAT_VERSIONS = (1, FORMAT_VERSION)


@dataclass(frozen=True, slots=True)
class RunManifest:
    """`input_paths` are the input file's absolute and relative path; empty if it was not a file.

    `digest` ties the other files of a checkpoint to this input and these options.
    """

    run_directory: Path
    options: LearnOptions
    input_digest: str
    input_paths: tuple[Path, ...]
    digest: str


def write_manifest(
    run_directory: Path, options: LearnOptions, input_digest: str, input_path: Path | None
) -> RunManifest:
    relative_path = input_path and os.path.relpath(input_path, run_directory.resolve())
    stored = {
        "format_version": FORMAT_VERSION,
        "distbn_version": distbn.__version__,
        "input": {
            "path": input_path and str(input_path),
            "relative_path": relative_path,
            "sha256": input_digest,
        },
        "options": encode_learn_options(options),
    }
    (run_directory / CHECKPOINT_DIRECTORY).mkdir()
    write_atomically(run_directory / MANIFEST_FILE, format_json(stored))
    return _decode_manifest(run_directory, stored)


def read_manifest(run_directory: FilePath) -> RunManifest:
    path = Path(run_directory) / MANIFEST_FILE
    if not path.exists():
        raise InputError(
            f"{run_directory}: this is not a run directory, as it has no {MANIFEST_FILE}. "
            "Check the path, or start a run with `distbn learn`."
        )
    text = read_bytes(path)
    try:
        stored = json.loads(text)
        if stored["format_version"] in SUPPORTED_FORMAT_VERSIONS:
            return _decode_manifest(Path(run_directory), stored)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise create_corruption_error(path, f"{type(error).__name__}: {error}") from None
    raise create_version_error(path, stored["format_version"])


def create_corruption_error(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path}: the checkpoint is corrupt ({cause}). "
        "Restore the file from a copy, or start a new run with `distbn learn`."
    )


def create_version_error(path: Path, version: object) -> InputError:
    return InputError(
        f"{path}: the checkpoint has format version {version!r}, and distbn {distbn.__version__} "
        f"reads up to version {FORMAT_VERSION}. Use the distbn version that wrote it."
    )


def _decode_manifest(run_directory: Path, stored: dict[str, Any]) -> RunManifest:
    stored_input = stored["input"]
    input_paths: tuple[Path, ...] = ()
    if stored_input["path"] is not None:
        input_paths = Path(stored_input["path"]), run_directory / stored_input["relative_path"]
    digest_input = json.dumps([stored_input["sha256"], stored["options"]], sort_keys=True)
    return RunManifest(
        run_directory=run_directory,
        options=decode_learn_options(stored["options"]),
        input_digest=stored_input["sha256"],
        input_paths=input_paths,
        digest=hashlib.sha256(digest_input.encode()).hexdigest(),
    )
