"""Dualises log-determinant cuts in the order graph's estimate.

If the variables S are placed, no parents of the others beat all of their predecessors. The others'
coefficients in a cut of the matrix A therefore sum to at most `log det A[S, S] - log det A`.
"""

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.compiled.kernel import kernel
from distbn.model.families import Families
from distbn.relaxation.cuts.log_determinant import LogDeterminantCut
from distbn.relaxation.dual import Dual
from distbn.relaxation.rows import build_rows, compute_adjusted_scores

# The kernel factorises this many matrices at once, in the lanes of vector instructions.
_LANE_COUNT = 8


class DeterminantBound:
    """The unplaced variables score at most their `adjusted_scores` plus their activity bound."""

    def __init__(self, families: Families, dual: Dual) -> None:
        multipliers = {
            cut: multiplier
            for cut, multiplier in zip(dual.cuts, dual.multipliers.tolist(), strict=True)
            if isinstance(cut, LogDeterminantCut)
        }
        rows, values = build_rows(families, [*multipliers]), np.array([*multipliers.values()])
        self.adjusted_scores = compute_adjusted_scores(families.scores, rows, values)
        self._weighted_rhs = float(values @ rows.rhs)
        count, block_count = families.variable_count, -(-len(values) // _LANE_COUNT)
        self._multipliers = np.zeros((block_count, _LANE_COUNT))
        self._multipliers.flat[: len(values)] = values
        self._matrices = np.zeros((block_count, count, count, _LANE_COUNT))
        self._matrices += np.eye(count)[:, :, None]
        for index, cut in enumerate(multipliers):
            matrix = self._matrices[index // _LANE_COUNT, :, :, index % _LANE_COUNT]
            matrix[np.ix_(cut.members, cut.members)] = cut.shifted_matrix
        self.effort_per_state = block_count * count * (count * count // 6 + 5 * _LANE_COUNT)

    def compute_activity_bounds(self, unplaced: Ints) -> Floats:
        """Bound the weighted activity of `unplaced[state]` without v, at `[state, v]`."""
        bounds = np.full((len(unplaced), self._matrices.shape[1]), self._weighted_rhs)
        for matrices, multipliers in zip(self._matrices, self._multipliers, strict=True):
            _add_log_determinants(matrices.ravel(), multipliers, unplaced, bounds)
        return bounds


@kernel
def _add_log_determinants(
    matrices: Floats, multipliers: Floats, unplaced: Ints, bounds: Floats
) -> None:
    """Add to `bounds[state, v]` the weighted log determinants of v and the placed variables.

    `matrices` is flat, with the axes row, column and lane. Each variable in turn extends the
    L D L' factorisation of the placed variables by one row, which only a placed variable keeps.
    """
    count, lanes = np.uint64(bounds.shape[1]), np.uint64(_LANE_COUNT)
    lower, reciprocals = np.empty(len(matrices)), np.empty(count * lanes)
    scaled_row, placed = np.empty(count * lanes), np.empty(count, np.uint64)
    values, pivots = np.empty(lanes), np.empty(lanes)
    for state in range(len(unplaced)):
        size, placed_total = np.uint64(0), 0.0
        for is_unplaced in range(2):
            for variable in range(count):
                if unplaced[state] >> np.int64(variable) & 1 != is_unplaced:
                    continue
                for lane in range(lanes):
                    pivots[lane] = matrices[(variable * count + variable) * lanes + lane]
                for column in range(size):
                    for lane in range(lanes):
                        values[lane] = matrices[(variable * count + placed[column]) * lanes + lane]
                    for inner in range(column):
                        slot = (column * count + inner) * lanes
                        for lane in range(lanes):
                            values[lane] -= scaled_row[inner * lanes + lane] * lower[slot + lane]
                    for lane in range(lanes):
                        scaled_row[column * lanes + lane] = values[lane]
                        ratio = values[lane] * reciprocals[column * lanes + lane]
                        lower[(size * count + column) * lanes + lane] = ratio
                        pivots[lane] -= values[lane] * ratio
                total = placed_total
                for lane in range(lanes):
                    total += multipliers[lane] * np.log(pivots[lane])
                if is_unplaced:
                    bounds[state, variable] += total
                    continue
                for lane in range(lanes):
                    reciprocals[size * lanes + lane] = 1 / pivots[lane]
                placed[size], placed_total = variable, total
                size += np.uint64(1)
