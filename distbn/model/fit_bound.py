"""Upper bounds on the scores of parent sets that have not been scored."""

import math

import numpy as np

from distbn.arrays import Floats, Ints

# Bit v of an int64 mask stands for variable v.
MAX_MASK_VARIABLES = 63
# The relative error that a bound allows for in a logarithm, a product or a pairwise sum.
ROUNDING_MARGIN = 16 * math.ulp(1.0)


class FitBound:
    """Splits one scorer's scores as `score <= fit - penalty`. This base class bounds nothing.

    A family's fit never decreases when a parent is added. Its penalty is `q * penalties[child, c]`,
    where q counts the configurations of its categorical parents and c its non-constant continuous
    parents. A row of `penalties` never decreases, and its last entry also applies to larger c.

    `per_variable` bounds each child's fit for all parent sets. `joint` bounds, in every DAG, the
    sum of the fits of the scorer's children that are never intervened on.
    """

    def __init__(self, variable_count: int) -> None:
        self.per_variable: Floats = np.full(variable_count, np.inf)
        self.penalties: Floats = np.zeros((variable_count, 1))
        self.joint = math.inf

    def estimate_effort(self, child: int, parent_count: float) -> float:
        """Return the effort of `bound_fits` per mask, or infinity if it is not supported."""
        return math.inf

    def bound_fits(self, child: int, parent_masks: Ints) -> Floats:
        """Bound the fit of `child` given each mask of parents. It is thread-safe."""
        raise NotImplementedError

    def select_branch_parents(
        self, child: int, parent_masks: Ints, free_masks: Ints
    ) -> Ints | None:
        """Return the member of each free mask whose removal loses the most fit, if it is known."""
        return None


def unpack_masks(masks: Ints, variables: Ints) -> Ints:
    """Return a matrix of 0 and 1 with a row per mask and a column per entry of `variables`."""
    return masks[:, None] >> variables & 1
