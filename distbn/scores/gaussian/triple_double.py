"""Arithmetic for kernels on unevaluated sums of three floats, which have about 47 digits."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from distbn.arrays import Floats
from distbn.compiled.kernel import inlined

type Triple = tuple[float, float, float]

ZERO, ONE = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0)


@intrinsic
def _fuse_multiply_add(_typing_context: Any, _a: Any, _b: Any, _c: Any) -> Any:
    """Return `a * b + c` with one rounding."""
    signature = types.float64(types.float64, types.float64, types.float64)
    return signature, lambda _context, builder, _signature, arguments: builder.fma(*arguments)


@inlined
def add_floats(a: float, b: float) -> tuple[float, float]:
    """Return the rounded sum and its exact error."""
    total = a + b
    rounded_b = total - a
    return total, (a - (total - rounded_b)) + (b - rounded_b)


@inlined
def multiply_floats(a: float, b: float) -> tuple[float, float]:
    """Return the rounded product and its exact error."""
    product = a * b
    return product, _fuse_multiply_add(a, b, -product)


@inlined
def add_triples(a: Triple, b: Triple) -> Triple:
    """Return the sum, whose components may overlap until `normalise_triple` is applied."""
    high, carry = add_floats(a[0], b[0])
    middle, first_error = add_floats(a[1], b[1])
    middle, second_error = add_floats(middle, carry)
    return high, middle, a[2] + b[2] + (first_error + second_error)


@inlined
def multiply_triples(a: Triple, b: Triple) -> Triple:
    """Return the product of two normalised triples."""
    high, carry = multiply_floats(a[0], b[0])
    left, left_error = multiply_floats(a[0], b[1])
    right, right_error = multiply_floats(a[1], b[0])
    middle, first_error = add_floats(left, right)
    middle, second_error = add_floats(middle, carry)
    low = a[0] * b[2] + a[1] * b[1] + a[2] * b[0] + (left_error + right_error)
    return high, middle, low + (first_error + second_error)


@inlined
def subtract_product(total: Triple, a: Triple, b: Triple) -> Triple:
    return add_triples(total, multiply_triples((-a[0], -a[1], -a[2]), b))


@inlined
def normalise_triple(a: Triple) -> Triple:
    """Return the same sum with its value in the first component, even after cancellation."""
    middle, low = add_floats(a[1], a[2])
    high, middle = add_floats(a[0], middle)
    middle, low = add_floats(middle, low)
    high, middle = add_floats(high, middle)
    return high, middle, low


@inlined
def invert_triple(a: Triple) -> Triple:
    """Return the reciprocal, by two Newton steps."""
    reciprocal = (1 / a[0], 0.0, 0.0)
    for _ in range(2):
        error = normalise_triple(subtract_product(ONE, a, reciprocal))
        reciprocal = normalise_triple(add_triples(reciprocal, multiply_triples(reciprocal, error)))
    return reciprocal


@inlined
def load_triple(array: Floats, index: int) -> Triple:
    return array[index, 0], array[index, 1], array[index, 2]


@inlined
def store_triple(array: Floats, index: int, a: Triple) -> None:
    array[index, 0], array[index, 1], array[index, 2] = a
