"""Lookup of a stored run's input, which may have moved."""

from collections.abc import Iterable
from pathlib import Path

from distbn.errors import InputError
from distbn.pipeline.input_source import InputSource, Source
from distbn.storage.manifest import RunManifest


def find_input(manifest: RunManifest, source: Source | None = None) -> InputSource | None:
    """Return the input with the manifest's digest, or None if no file is found.

    Raises `InputError` if `source`, or a file at a recorded path, has another digest.
    """
    if source is None:
        expected_inputs = _list_existing_inputs(manifest, manifest.input_paths)
        # The file is often in the working directory, or next to a moved or collected run.
        names = [path.name for path in manifest.input_paths[:1]]
        directories = Path(), manifest.run_directory.resolve().parent
        fallback_paths = (directory / name for directory in directories for name in names)
        fallback_inputs = _list_existing_inputs(manifest, fallback_paths)
    else:
        expected_inputs, fallback_inputs = [InputSource(source, manifest.options)], []
    for candidate in (*expected_inputs, *fallback_inputs):
        if candidate.digest == manifest.input_digest:
            return candidate
    if expected_inputs:
        raise InputError(
            f"{expected_inputs[0].name}: the input has changed since the run in "
            f"{manifest.run_directory} read it. Name the original with --input, or start a new "
            "run with `distbn learn`."
        )
    return None


def require_input(manifest: RunManifest, source: Source | None = None) -> InputSource:
    if input_source := find_input(manifest, source):
        return input_source
    paths = manifest.input_paths
    cause = f"is no longer at {paths[0]}" if paths else "was not a file"
    raise InputError(
        f"{manifest.run_directory}: the run's input is needed, but it {cause}. "
        "Name it with --input (in Python, source=)."
    )


def _list_existing_inputs(manifest: RunManifest, paths: Iterable[Path]) -> list[InputSource]:
    candidates = (InputSource(path, manifest.options) for path in paths)
    return [candidate for candidate in candidates if candidate.file]
