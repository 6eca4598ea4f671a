"""The cache key of a kernel: a digest of its module's code and of all code that it imports.

Every import statement counts, wherever it is, and even if only annotations use the name. numba
compiles global values into a kernel, and also the field order of a `NamedTuple` argument, so no
imported module can be assumed to be irrelevant. Comments, docstrings and formatting do not count.
A kernel module must not depend on a dynamic import, such as the lazy exports of `distbn` itself.
"""

import ast
import contextlib
import functools
import hashlib
import importlib.util
import json
import sys
import uuid
from pathlib import Path
from typing import NamedTuple


class ModuleSummary(NamedTuple):
    """`imports` holds dotted names as written. They may be relative, or may not name a module."""

    code_digest: str
    imports: list[str]


@functools.cache
def compute_source_digest(module_name: str, summary_directory: Path) -> str:
    """Hash a loaded module and its transitive imports from `distbn` and from its own package.

    `summary_directory` caches each file's `ModuleSummary`, so that a warm start parses nothing.
    """
    package_names = {"distbn", module_name.partition(".")[0]}
    code_digests: dict[str, str] = {}
    pending = [module_name]
    while pending:
        name = pending.pop()
        if name in code_digests or name.partition(".")[0] not in package_names:
            continue
        if (path := _find_source_file(name)) is None:
            continue
        code_digests[name], imports = _load_summary(path, summary_directory)
        anchor = name if path.stem == "__init__" else name.rpartition(".")[0]
        # An invalid relative import fails when it is executed, so it cannot supply a value.
        for imported_name in imports:
            with contextlib.suppress(ImportError):
                pending.append(importlib.util.resolve_name(imported_name, anchor))
    return hashlib.sha256(repr(sorted(code_digests.items())).encode()).hexdigest()[:16]


@functools.cache
def _find_source_file(module_name: str) -> Path | None:
    """Locate a module without importing it. Its top-level package must be loaded."""
    if path_text := getattr(sys.modules.get(module_name), "__file__", None):
        return Path(path_text)
    parent_name, _, name = module_name.rpartition(".")
    parent_path = _find_source_file(parent_name) if parent_name else None
    if parent_path is None or parent_path.stem != "__init__":
        return None
    candidates = parent_path.parent / name / "__init__.py", parent_path.parent / f"{name}.py"
    return next(filter(Path.is_file, candidates), None)


@functools.cache
def _load_summary(source_path: Path, summary_directory: Path) -> ModuleSummary:
    source = source_path.read_bytes()
    key = hashlib.sha256(_compute_parser_digest() + source).hexdigest()[:32]
    summary_path = summary_directory / f"{key}.json"
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        stored = json.loads(summary_path.read_bytes())
        return ModuleSummary(stored["code_digest"], stored["imports"])
    summary = _parse_summary(source)
    with contextlib.suppress(OSError):
        summary_directory.mkdir(parents=True, exist_ok=True)
        temporary_path = summary_directory / f"{uuid.uuid4().hex}.tmp"
        stored = {"code_digest": summary.code_digest, "imports": summary.imports}
        temporary_path.write_text(json.dumps(stored), encoding="utf-8")
        temporary_path.replace(summary_path)
    return summary


@functools.cache
def _compute_parser_digest() -> bytes:
    """Identify what a summary depends on besides its source: this file and the Python version."""
    return hashlib.sha256(Path(__file__).read_bytes() + bytes(sys.version_info[:2])).digest()


def _parse_summary(source: bytes) -> ModuleSummary:
    tree = ast.parse(source)
    imports: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Module() | ast.ClassDef() | ast.FunctionDef() | ast.AsyncFunctionDef():
                if ast.get_docstring(node, clean=False) is not None:
                    del node.body[0]
            case ast.Import():
                # `import a.b` also gives access to the attributes of `a`.
                for alias in node.names:
                    parts = alias.name.split(".")
                    imports.update(".".join(parts[: end + 1]) for end in range(len(parts)))
            case ast.ImportFrom():
                base_name = "." * node.level + (node.module or "")
                prefix = f"{base_name}." if node.module else base_name
                imports.update([base_name], (prefix + alias.name for alias in node.names))
    return ModuleSummary(hashlib.sha256(ast.dump(tree).encode()).hexdigest(), sorted(imports))
