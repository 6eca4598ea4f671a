"""The rule that decides whether continuous columns are linearly dependent.

Stored values are rounded, so a total that is exact in decimal digits has a residual in binary. Each
column therefore has a rounding floor: the sum of squares that its rounding errors can reach. A set
of columns is dependent if its scatter matrix minus the diagonal matrix of floors is not positive
definite: some combination b has a centred sum of squares of at most `sum(b**2 * floors)`. The rule
does not depend on the order of the columns, and every superset of a dependent set is dependent.
"""

import numpy as np

from distbn.arrays import Floats

#: The largest relative error of a number that is written with 15 significant digits.
RELATIVE_RESOLUTION = 5e-15
#: A floor is at most this fraction of the centred sum of squares, however large the offset.
MAX_ROUNDING_FRACTION = 1e-8
#: A non-zero residual exceeds this fraction of the centred sum of squares.
MIN_RESIDUAL_FRACTION = RELATIVE_RESOLUTION**2


def compute_rounding_floors(
    raw_squares: Floats, centred_squares: Floats, resolution: Floats | float = RELATIVE_RESOLUTION
) -> Floats:
    """Return each column's floor, from its weighted sums of squares about 0 and about its mean."""
    return np.minimum(resolution**2 * raw_squares, MAX_ROUNDING_FRACTION * centred_squares)
