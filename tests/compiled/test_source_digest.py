import ast
import sys
import types

import pytest

from distbn.compiled import source_digest

SOURCES = {
    "__init__": "",
    "constants": "LIMIT = 1",
    "unrelated": "LIMIT = 1",
    "inner/__init__": "",
    "inner/sibling": "from ..constants import LIMIT\nimport sample.inner.kernels",
    "inner/kernels": "from sample.constants import LIMIT",
}


@pytest.fixture
def compute_digest(tmp_path, monkeypatch):
    """Write a package with some files overridden, and hash it as a new process would."""
    package = types.ModuleType("sample")
    package.__file__ = str(tmp_path / "sample" / "__init__.py")
    monkeypatch.setitem(sys.modules, "sample", package)
    (tmp_path / "sample" / "inner").mkdir(parents=True)

    def write_and_hash(overrides, summary_directory=tmp_path / "summaries"):
        for name, source in (SOURCES | overrides).items():
            (tmp_path / "sample" / f"{name}.py").write_text(source)
        source_digest.compute_source_digest.cache_clear()
        source_digest._find_source_file.cache_clear()
        source_digest._load_summary.cache_clear()
        return source_digest.compute_source_digest("sample.inner.kernels", summary_directory)

    return write_and_hash


@pytest.mark.parametrize(
    "statement",
    [
        "from sample.constants import LIMIT",
        "from sample.constants import (\n    LIMIT as limit,\n)",
        "import sample.constants",
        "import os, sample.constants as constants",
        "from sample import constants",
        "from .. import constants",
        "from ..constants import LIMIT",
        "from . import sibling",
        "from .sibling import LIMIT",
        "def get_limit():\n    from sample.constants import LIMIT",
        "if TYPE_CHECKING:\n    from sample.constants import LIMIT",
        "try:\n    from ... import missing\nexcept ImportError:\n    import sample.constants",
    ],
)
def test_digest_depends_on_imported_modules_only(compute_digest, statement):
    kernels = {"inner/kernels": statement}
    original = compute_digest(kernels)
    assert compute_digest(kernels | {"constants": "LIMIT = 2"}) != original
    assert compute_digest(kernels | {"unrelated": "LIMIT = 2"}) == original


@pytest.mark.parametrize("statement", ["from . import LIMIT", "import sample.inner.sibling"])
def test_digest_depends_on_imported_package(compute_digest, statement):
    kernels = {"inner/kernels": statement}
    assert compute_digest(kernels | {"inner/__init__": "LIMIT = 2"}) != compute_digest(kernels)


def test_digest_ignores_comments_docstrings_and_formatting(compute_digest):
    original = compute_digest({"constants": "def get_limit(): return 'a'"})
    documented = '"""Module."""\n\ndef get_limit():\n    """Text."""\n    return "a"  # Comment.'
    assert compute_digest({"constants": documented}) == original
    assert compute_digest({"constants": "def get_limit(): return 'b'"}) != original


def test_digest_parses_nothing_when_summaries_are_cached(compute_digest, monkeypatch):
    expected = compute_digest({})
    with monkeypatch.context() as patch:
        patch.delattr(ast, "parse")
        actual = compute_digest({})
    assert actual == expected


def test_digest_is_unchanged_when_summaries_are_corrupt_or_unwritable(compute_digest, tmp_path):
    expected = compute_digest({})
    for path in (tmp_path / "summaries").iterdir():
        path.write_text("{")
    assert compute_digest({}) == expected
    assert compute_digest({}, tmp_path / "sample" / "constants.py") == expected
