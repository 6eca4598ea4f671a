"""Calls from a kernel to Python. The callee is passed by address, so the kernel stays cacheable."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_WORD = ir.IntType(64)
_PROTOTYPE = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)


@contextmanager
def export_callback(function: Callable[[int, int, int], None]) -> Iterator[int]:
    """Yield an address for `invoke_callback`. `function` must not raise an exception."""
    pointer = _PROTOTYPE(function)
    yield ctypes.c_void_p.from_buffer(pointer).value or 0


@intrinsic
def invoke_callback(_typing_context: Any, address: Any, first: Any, second: Any, third: Any) -> Any:
    """Call the function at `address` with three integers. The call acquires the GIL."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        function_type = ir.FunctionType(ir.VoidType(), [_WORD] * 3)
        builder.call(builder.inttoptr(arguments[0], function_type.as_pointer()), arguments[1:])
        return context.get_dummy_value()

    return types.none(*[types.int64] * 4), generate_code
