"""A disk cache for kernels that is keyed by a digest of their source code.

numba's own cache goes stale when a callee in another file changes, recompiles when the
package moves (as it does on a Ray node), and needs a writable install.
"""

import contextlib
import functools
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import platformdirs
from numba.core import caching
from numba.core.runtime import _nrt_python

from distbn.compiled.source_digest import compute_source_digest

_compile_log = logging.getLogger("distbn.compile")


def get_cache_directory() -> Path:
    """Return the directory of the compiled kernels. `NUMBA_CACHE_DIR` overrides the default."""
    try:
        return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("distbn"))
    except RuntimeError:  # The user has no home directory; a container would default to "/".
        return Path("/.cache/distbn")


class _SourceLocator(caching._CacheLocator):
    def __init__(self, function: Callable[..., Any], path: str) -> None:
        self._module = function.__module__
        self._py_file = path

    def get_cache_path(self) -> str:
        return str(get_cache_directory() / f"{self._module}-{self.get_source_stamp()}")

    def get_source_stamp(self) -> str:
        return compute_source_digest(self._module, get_cache_directory() / "module-summaries")

    def get_disambiguator(self) -> str:
        return "0"

    @classmethod
    def from_function(cls, function: Callable[..., Any], path: str) -> _SourceLocator:
        return cls(function, path)


class _SourceCacheImpl(caching.CompileResultCacheImpl):
    """Skips the data that only numba's compiler needs, which dominates the load time."""

    _locator_classes = (_SourceLocator,)

    def reduce(self, cres: Any) -> Any:
        # Restoring a callee's environment imports its module, and an empty one is never read.
        *rest, environments = super().reduce(cres)
        return (*rest, tuple(env for env in environments if env.consts))

    def rebuild(self, target_context: Any, payload: Any) -> Any:
        # numba parses the bitcode only to check that the entry point exists, so a stub suffices.
        (name, kind, (machine_code, bitcode)), description, *rest = payload
        stub = llvm.parse_assembly(f'@"{description.llvm_cpython_wrapper_name}" = global i8 0')
        library = name, kind, (machine_code, stub.as_bitcode())
        loaded = super().rebuild(target_context, (library, description, *rest))
        # The real bitcode is needed if a kernel that calls this one is compiled.
        loaded.library._get_module_for_linking = functools.cache(
            lambda: llvm.parse_bitcode(bitcode)
        )
        return loaded


@functools.cache
def _register_memory_runtime() -> None:
    """Register numba's C helpers with the linker. Each kernel embeds the rest of the runtime."""
    for name, address in _nrt_python.c_helpers.items():
        llvm.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


class KernelCache(caching.FunctionCache):
    """Logs to `distbn.compile` whenever a kernel has to be compiled."""

    _impl_class = _SourceCacheImpl

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # The base class first registers all of numba's lowering rules, which takes a quarter
        # of a second. Machine code that is already compiled needs only the memory runtime.
        _register_memory_runtime()
        with contextlib.suppress(OSError):
            if (loaded := self._load_overload(sig, target_context)) is not None:
                return loaded
        _compile_log.info("compiling %s", self._name)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        # If the cache directory is full or read-only, the next process recompiles the kernel.
        with contextlib.suppress(OSError):
            super().save_overload(sig, data)
