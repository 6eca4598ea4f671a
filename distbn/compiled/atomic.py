"""Atomic updates, for kernels that share an array between threads."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_WORD = ir.IntType(64)


def _emit_word_pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, _WORD.as_pointer()), [index])


@intrinsic
def fetch_and_add(_typing_context: Any, integers: Any, index: Any, amount: Any) -> Any:
    """Add `amount` to the int64 `integers[index]`, and return the previous value."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        word = _emit_word_pointer(context, builder, integers, *arguments[:2])
        return builder.atomic_rmw("add", word, arguments[2], "monotonic")

    return types.int64(integers, types.int64, types.int64), generate_code


@intrinsic
def set_if_zero(_typing_context: Any, floats: Any, index: Any, value: Any) -> Any:
    """Set the float64 `floats[index]` to `value` if it is 0, with acquire-release ordering."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        word = _emit_word_pointer(context, builder, floats, *arguments[:2])
        builder.cmpxchg(word, _WORD(0), builder.bitcast(arguments[2], _WORD), "acq_rel", "acquire")
        return context.get_dummy_value()

    return types.none(floats, types.int64, types.float64), generate_code
