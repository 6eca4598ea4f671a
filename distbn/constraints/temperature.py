"""Initial temperatures for simulated annealing."""

# The multiples of this value, modulo 1, form a low-discrepancy sequence.
_GOLDEN_RATIO_CONJUGATE = 0.618034


def compute_temperature_factor(seed: int, min_exponent: float, exponent_range: float) -> float:
    """Return 10^x, where consecutive seeds spread x evenly over the range from `min_exponent`."""
    return 10 ** (min_exponent + exponent_range * (seed * _GOLDEN_RATIO_CONJUGATE % 1))
