"""Shortens process start-up and exit, which dominate the run time on small inputs.

These changes are process-wide, so only the command line makes them, never the library.
"""

import atexit
import gc
import os
import sys
import threading
from typing import NoReturn

_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")
_GC_DELAY_SECONDS = 1.0


def optimize_startup() -> None:
    # One worker is one core, and starting idle BLAS threads slows every command.
    for variable in _THREAD_VARIABLES:
        os.environ.setdefault(variable, "1")
    # Imports allocate many objects and no garbage, so collection starts after a delay.
    gc.disable()
    timer = threading.Timer(_GC_DELAY_SECONDS, _enable_garbage_collection)
    timer.daemon = True
    timer.start()
    sys.meta_path.insert(0, _NumbaOptionalImportBlocker())


def _enable_garbage_collection() -> None:
    gc.freeze()
    gc.enable()


def exit_without_teardown(exit_status: int) -> NoReturn:
    """Exit as Python would, but without freeing numba's objects one by one."""
    atexit._run_exitfuncs()
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except OSError:
        exit_status = exit_status or 1
    os._exit(exit_status)


class _NumbaOptionalImportBlocker:
    """Blocks the import of scipy and yaml while numba initialises, and at no other time.

    numba imports them only to check a version and to read `.numba_config.yaml`.
    """

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        numba = sys.modules.get("numba")
        if name in ("scipy", "yaml") and numba and not hasattr(numba, "errors"):
            raise ModuleNotFoundError(name)
