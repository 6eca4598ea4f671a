"""Paths of files on a cluster or in URI storage."""

from collections.abc import Iterable
from pathlib import PurePosixPath


def is_uri(location: str) -> bool:
    """Return whether `location` is a URI, which a cluster accesses directly, or a local path."""
    return "://" in location


def select_complete_files(paths: Iterable[str], directory: str) -> list[str]:
    """Return the `paths` below `directory`, relative to it and sorted.

    Paths with a component that starts with a dot are excluded: those files are still being written.
    """
    descendants = (
        path for path in map(PurePosixPath, paths) if directory in map(str, path.parents)
    )
    relative_paths = (path.relative_to(directory) for path in descendants)
    return sorted(
        str(path) for path in relative_paths if all(part[0] != "." for part in path.parts)
    )
