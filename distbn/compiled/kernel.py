"""The decorators that compile a Python function to machine code.

Python calls a `kernel` or a `kernel_without_refcounts`, and these call a `subroutine` or an
`inlined` function. The second of each pair omits reference counting, which costs two atomic
operations per array per call. It must therefore neither allocate nor return an array to Python.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.extending import register_jitable

from distbn.compiled.cache import KernelCache


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _create_cached_dispatcher(function)


def kernel_without_refcounts[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a kernel, and the subroutines that it calls, without reference counts."""
    return _create_cached_dispatcher(function, _nrt=False)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call; having no Python entry, it compiles faster."""
    return cast(Function, register_jitable(error_model="numpy")(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a subroutine into its callers, without reference counts: for the hottest paths."""
    jitable = register_jitable(error_model="numpy", forceinline=True, _nrt=False)
    return cast(Function, jitable(function))


def _create_cached_dispatcher[Function: Callable[..., Any]](
    function: Function, **options: bool
) -> Function:
    compile_lazily = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    dispatcher = compile_lazily(function)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)
