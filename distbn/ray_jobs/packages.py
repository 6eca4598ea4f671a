"""Transfers files to a job as Ray packages, in chunks below the dashboard's 100 MiB limit."""

import hashlib
import io
import itertools
import json
import sys
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import distbn

JOB_SPEC_FILE = "distbn-job-spec.json"
_CHUNK_BYTES = 64 << 20


def build_code_package() -> bytes:
    """Package the running distbn's sources, so that the cluster needs only its dependencies."""
    root = Path(distbn.__file__).parent
    sources = sorted(root.rglob("*.py"))
    return _build_package(
        {str(path.relative_to(root.parent)): path.read_bytes() for path in sources}
    )


def build_spec_package(encoded_spec: Mapping[str, Any]) -> bytes:
    return _build_package({JOB_SPEC_FILE: json.dumps(encoded_spec).encode()})


def build_input_packages(path: Path, chunk_bytes: int = _CHUNK_BYTES) -> Iterator[bytes]:
    with path.open("rb") as file:
        for index, chunk in enumerate(iter(lambda: file.read(chunk_bytes), b"")):
            yield _build_package({_format_chunk_name(index): chunk})


def _build_package(files: Mapping[str, bytes]) -> bytes:
    """Zip `files` deterministically, so that a package already on the cluster is not uploaded."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def compute_package_name(content: bytes) -> str:
    return f"_ray_pkg_{hashlib.sha256(content).hexdigest()[:40]}.zip"


def find_packaged_file(name: str) -> Path | None:
    """In a job, find a packaged file: Ray extracts each package to a directory on `sys.path`."""
    return next((path for directory in sys.path if (path := Path(directory, name)).is_file()), None)


def assemble_input(target: Path) -> None:
    """In a job, concatenate the input's chunks into the new file `target`."""
    chunks = (find_packaged_file(_format_chunk_name(index)) for index in itertools.count())
    with target.open("xb") as file:
        while chunk := next(chunks):
            file.write(chunk.read_bytes())


def _format_chunk_name(index: int) -> str:
    return f"distbn-input.{index}"
