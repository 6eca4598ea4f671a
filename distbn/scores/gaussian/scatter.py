"""The determinants and residuals of a scatter matrix, in the precision that each set needs."""

import math
from functools import cached_property

import numpy as np

from distbn.arrays import Bools, Floats, Ints, SmallInts
from distbn.scores.gaussian.determinants import compute_factor_logarithms
from distbn.scores.gaussian.exact_scatter import ExactScatter, compute_logarithm
from distbn.scores.gaussian.moments import Moments
from distbn.scores.gaussian.precise_pivots import (
    OMITTED,
    ProductSums,
    compute_pivots,
    create_product_cache,
)
from distbn.scores.gaussian.resolution import MAX_ROUNDING_FRACTION, compute_rounding_floors

# The error allowed in a local score is the first plus the second times the sample size.
_ABSOLUTE_TOLERANCE, _TOLERANCE_PER_ROW = 1e-8, 2e-13
# The error of a logarithm in double precision, per unit of inflation: 10 rounding errors.
_ERROR_PER_INFLATION = 10 * 2.0**-53
# A set with a lower inflation is independent, whatever its rounding floors.
_MAX_INFLATION = 0.1 / MAX_ROUNDING_FRACTION
# Triple-double arithmetic resolves an eigenvalue down to this fraction of the sums of squares.
_MIN_RESOLVED_FRACTION = 1e-31
_MAX_CACHED_PRODUCTS = 1 << 19


class Scatter:
    """The centred scatter matrix of `values[:, rows]` plus `prior` on its diagonal.

    A set is factorised in double precision if its error estimate permits, and otherwise in
    triple-double arithmetic. Without a prior, a smaller residual than that resolves is zero by the
    rule in `resolution.py`. With one, the set is factorised in rational arithmetic.

    `weight_fraction` is the fraction of the child's sample size that `rows` hold.
    """

    def __init__(
        self,
        values: Floats,
        weights: Floats,
        rows: Ints,
        moments: Moments,
        prior: float = 0.0,
        weight_fraction: float = 1.0,
    ) -> None:
        self.row_count, self.weight = moments.row_count, moments.weight
        self._data, self._moments, self._prior = (values, weights, rows), moments, prior
        self._log_units = -2 * np.log(moments.scales)
        self._matrix, self._error_scales = moments.scatter, moments.error_scales
        if prior:
            self._matrix = moments.scatter + np.diag(self._prior_diagonal)
            self._error_scales = moments.error_scales + self._prior_diagonal
        # The errors of disjoint sets of rows are independent, so their squares add.
        tolerance = _ABSOLUTE_TOLERANCE * math.sqrt(weight_fraction)
        tolerance += _TOLERANCE_PER_ROW * self.weight
        max_inflation = tolerance / (self.weight / 2 * _ERROR_PER_INFLATION)
        self._max_inflation = min(max_inflation, _MAX_INFLATION)

    def compute_logarithms(self, sets: SmallInts) -> Floats:
        """Return each set's log determinant, and its last member's log residual given the others.

        The first is -inf for a dependent set, and the second for an exact fit. The regression omits
        each regressor that is dependent on regressors with lower indices.
        """
        logarithms = self._compute_double_logarithms(sets, self._max_inflation)
        if np.count_nonzero(is_inaccurate := np.isnan(logarithms[1])):
            logarithms[:, is_inaccurate] = self._compute_precise_logarithms(sets[is_inaccurate])
        return logarithms

    def mask_inaccurate_sets(self, sets: SmallInts) -> Bools:
        """Flag the sets for which double precision does not suffice."""
        is_inaccurate: Bools = np.isnan(
            self._compute_double_logarithms(sets, self._max_inflation)[1]
        )
        return is_inaccurate

    def is_well_conditioned(self) -> bool:
        """Return whether double precision suffices for every set; no subset has more inflation."""
        all_columns = np.arange(len(self._matrix), dtype=np.int32)[None]
        logarithms = self._compute_double_logarithms(all_columns, 0.99 * self._max_inflation)
        return not math.isnan(logarithms[1, 0])

    def select_submatrix(self, variables: Ints) -> tuple[Floats, Floats]:
        """Return the scaled submatrix, and what each member adds to its log determinants."""
        return self._matrix[np.ix_(variables, variables)], self._log_units[variables]

    def select_independent_members(self, sets: SmallInts) -> SmallInts:
        """Return `sets` with `OMITTED` for each member that is dependent on the earlier ones."""
        pivots = compute_pivots(self._product_sums, sets, self._prior_diagonal - self._floors)
        return np.where(pivots > 0, sets, OMITTED)

    @cached_property
    def exact(self) -> ExactScatter:
        """The same matrix without the prior, in rational arithmetic."""
        return ExactScatter(*self._data)

    @cached_property
    def _prior_diagonal(self) -> Floats:
        return self._prior * self._moments.scales * self._moments.scales

    @cached_property
    def _product_sums(self) -> ProductSums:
        (minima, maxima), centres = self._moments.ranges, self._moments.centres
        # The difference of two floats within a factor of 2 is exact. Elsewhere the offset is small.
        lower, upper = np.sort([centres / 2, centres * 2], axis=0)
        origins = np.where((lower <= minima) & (maxima <= upper), centres, 0.0)
        cache = create_product_cache(len(centres), _MAX_CACHED_PRODUCTS)
        return ProductSums(*self._data, self._moments.scales, origins, cache)

    @cached_property
    def _floors(self) -> Floats:
        """The diagonal that a set's matrix must exceed for its triple-double pivots to be used."""
        squares = self._moments.scatter.diagonal()
        means = self._moments.centres + self._moments.corrections
        if self._prior:
            offsets = means - self._product_sums.origins
            return _MIN_RESOLVED_FRACTION * (squares + self.weight * offsets**2)
        return compute_rounding_floors(squares + self.weight * means**2, squares)

    def _compute_double_logarithms(self, sets: SmallInts, max_inflation: float) -> Floats:
        return compute_factor_logarithms(
            self._matrix, self._error_scales, self._log_units, sets, max_inflation
        )

    def _compute_precise_logarithms(self, sets: SmallInts) -> Floats:
        """`sets` is modified."""
        pivots = compute_pivots(self._product_sums, sets, self._prior_diagonal)
        unresolved = np.flatnonzero(~self._mask_clearly_independent(sets, pivots))
        if len(unresolved):
            sets[unresolved, :-1] = np.sort(sets[unresolved, :-1], axis=1)
            members = self.select_independent_members(sets[unresolved])
            pivots[unresolved] = compute_pivots(self._product_sums, members, self._prior_diagonal)
        with np.errstate(divide="ignore"):
            logarithms = np.log(pivots) + self._log_units[sets]
        if self._prior:
            for index in unresolved[~pivots[unresolved].all(axis=1)].tolist():
                factor = self.exact.eliminate_members(sets[index].tolist(), self._prior)
                logarithms[index] = [compute_logarithm(row[k]) for k, row in enumerate(factor)]
        return np.array([logarithms.sum(axis=1), logarithms[:, -1]])

    def _mask_clearly_independent(self, sets: SmallInts, pivots: Floats) -> Bools:
        """A correlation matrix has no eigenvalue below its determinant divided by e."""
        squares = np.where(self._matrix.diagonal() > 0, self._matrix.diagonal(), 1.0)
        determinants = np.minimum(pivots / squares[sets], 1.0).prod(axis=1)
        is_independent: Bools = determinants > 3 * (self._floors / squares)[sets].max(axis=1)
        return is_independent


def append_child(parents: SmallInts, child: int) -> SmallInts:
    families = np.empty((len(parents), parents.shape[1] + 1), np.int32)
    families[:, :-1], families[:, -1] = parents, child
    return families
