"""Single-instruction bit operations for kernels. Each takes any integer and returns an int64."""

from typing import Any

from numba import types
from numba.extending import intrinsic


@intrinsic
def popcount(_typing_context: Any, word: Any) -> Any:
    """Count the bits that are set."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return context.cast(builder, builder.ctpop(arguments[0]), word, types.int64)

    return types.int64(word), generate_code


@intrinsic
def count_trailing_zeros(_typing_context: Any, word: Any) -> Any:
    """Return the index of the lowest set bit, or the bit width of `word` if it is 0."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        zeros = builder.cttz(arguments[0], context.get_constant(types.boolean, False))
        return context.cast(builder, zeros, word, types.int64)

    return types.int64(word), generate_code
