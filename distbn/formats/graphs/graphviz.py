"""Loads the Graphviz library that pygraphviz bundles."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def load_graphviz() -> Any:
    """Return pygraphviz, or None if the system libraries that its wheel links to are missing."""
    try:
        import pygraphviz
    except ImportError:
        return None
    return pygraphviz


@contextmanager
def suppress_stderr() -> Iterator[None]:
    """Discard output to file descriptor 2, to which Graphviz writes its warnings directly."""
    sys.stderr.flush()
    saved_descriptor = os.dup(2)
    with Path(os.devnull).open("wb") as null_device:
        os.dup2(null_device.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved_descriptor, 2)
            os.close(saved_descriptor)
