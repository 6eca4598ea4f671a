"""A checksummed `.npz` file of arrays and a JSON header. It never contains a pickle."""

import hashlib
import io
import json
import os
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from distbn.formats.files import write_atomically

_HEADER_MEMBER = "header.json"

type Arrays = Mapping[str, NDArray[Any]]


class CorruptArchiveError(Exception):
    """The archive is truncated or malformed, or fails its checksum."""


@dataclass(frozen=True, slots=True)
class Archive:
    header: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
    digest: str


def write_archive(path: Path, header: Mapping[str, Any], arrays: Arrays) -> str:
    """Replace `path` atomically, and return the SHA-256 digest of `header` and `arrays`."""
    digest = _compute_digest(header, arrays)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(_HEADER_MEMBER, json.dumps({**header, "sha256": digest}))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    write_atomically(path, buffer.getvalue())
    return digest


def read_archive(path: Path) -> Archive:
    with path.open("rb") as file:
        try:
            with np.load(file, allow_pickle=False) as members:
                # `write_archive` does not compress, so members that exceed the file size are
                # invalid. This bounds the memory use.
                if (
                    sum(info.file_size for info in members.zip.infolist())
                    > os.fstat(file.fileno()).st_size
                ):
                    raise zipfile.BadZipFile
                header = json.loads(members[_HEADER_MEMBER])
                arrays = {name: members[name] for name in members.files if name != _HEADER_MEMBER}
            digest = header.pop("sha256")
            is_valid = digest == _compute_digest(header, arrays)
        # zipfile and numpy raise many unrelated exception types for a corrupt byte.
        except Exception as error:
            raise CorruptArchiveError("it is truncated or cannot be unpacked") from error
    if not is_valid:
        raise CorruptArchiveError("its checksum does not match")
    return Archive(header, arrays, digest)


def _compute_digest(header: Mapping[str, Any], arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name in sorted(arrays):
        array = np.asarray(arrays[name])
        digest.update(json.dumps([name, array.dtype.str, array.shape]).encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
