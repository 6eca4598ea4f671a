"""Eight popcount accumulators in vector registers. numba does not vectorise such a loop."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8
_VECTOR = ir.VectorType(ir.IntType(64), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


def _emit_row_pointer(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    """Return a pointer to a row of a C-ordered array with `LANES` 64-bit columns."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


def _emit_broadcast(builder: Any, word: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), word, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@intrinsic
def create_zero_counts(_typing_context: Any) -> Any:
    return _LanesType()(), lambda *_: _VECTOR(None)


@intrinsic
def add_popcounts(
    _typing_context: Any, counts: Any, words: Any, row: Any, mask: Any, shift: Any
) -> Any:
    """Return `counts + (popcount(words[row] & mask) << shift)`."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        loaded = builder.load(_emit_row_pointer(context, builder, words, *arguments[1:3]), align=8)
        masked = builder.and_(loaded, _emit_broadcast(builder, arguments[3]))
        popcount = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.ctpop.v{LANES}i64"
        )
        increments = builder.shl(
            builder.call(popcount, [masked]), _emit_broadcast(builder, arguments[4])
        )
        return builder.add(arguments[0], increments)

    return counts(counts, words, types.int64, types.uint64, types.int64), generate_code


@intrinsic
def store_counts(_typing_context: Any, target: Any, row: Any, counts: Any) -> Any:
    """Assign `target[row] = counts`."""

    def generate_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        builder.store(
            arguments[2], _emit_row_pointer(context, builder, target, *arguments[:2]), align=8
        )
        return context.get_dummy_value()

    return types.none(target, types.int64, counts), generate_code
