"""The sidecar file that stores the variable names of a written `.jkl` file.

It includes the digest of the scores, so the names are never applied to other scores.
"""

import hashlib
from pathlib import Path

from distbn.errors import InputError
from distbn.formats.files import read_text, write_atomically, write_new_file
from distbn.formats.json_text import format_indented_json, parse_json


def get_names_path(jkl_path: Path) -> Path:
    """Return `a.jkl.names.json` for both `a.jkl` and `a.jkl.gz`."""
    return jkl_path.with_name(f"{jkl_path.name.removesuffix('.gz')}.names.json")


def save_names(jkl_path: Path, data: bytes, names: tuple[str, ...]) -> None:
    """Write the sidecar file. An existing one is replaced only if its score file was deleted."""
    path = get_names_path(jkl_path)
    uncompressed_path = path.with_name(path.name.removesuffix(".names.json"))
    is_in_use = (
        uncompressed_path.exists()
        or uncompressed_path.with_name(f"{uncompressed_path.name}.gz").exists()
    )
    content = {"sha256": hashlib.sha256(data).hexdigest(), "variables": names}
    text = format_indented_json(content)
    saved = _read_names_file(path) if path.is_file() else None
    if saved != (content["sha256"], names):
        (write_atomically if saved and not is_in_use else write_new_file)(path, text)


def restore_names(
    jkl_path: Path, data: bytes, default_names: tuple[str, ...]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the variable names and notes on their source. `data` is the `.jkl` content."""
    path = get_names_path(jkl_path)
    if not path.is_file():
        return default_names, ()
    digest, names = _read_names_file(path) or ("", ())
    if digest != hashlib.sha256(data).hexdigest() or len(names) != len(default_names):
        return default_names, (
            f"{path.name} does not match these scores, so its names are not used.",
        )
    return names, (f"The variables' names come from {path.name}.",)


def _read_names_file(path: Path) -> tuple[str, tuple[str, ...]] | None:
    try:
        content = parse_json(read_text(path))
    except InputError:
        return None
    match content:
        case {"sha256": str(digest), "variables": list(names)}:
            if len({name for name in names if isinstance(name, str)}) == len(names):
                return digest, tuple(names)
    return None
