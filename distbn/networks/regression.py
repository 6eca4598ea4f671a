"""Weighted least squares for a Gaussian variable, which is the last column of `family`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from distbn.arrays import Floats, Ints

# A block of this many rows fits in the CPU cache.
_BLOCK_ROWS = 1 << 14
# With a smaller singular value, QR may give fewer than 10 digits of the residual deviation.
_MIN_SINGULAR_VALUE = 1e-5


def fit_regressions(
    family: Sequence[Floats],
    weights: Floats | None,
    configurations: Ints | None,
    configuration_count: int,
) -> tuple[Floats, bool]:
    """Return one parameter row per configuration, and whether all of them had enough data.

    `configurations` holds each data row's configuration index, or is None if there is only one.
    """

    def fit_rows(rows: Ints) -> Floats:
        row_weights = None if weights is None else weights[rows]
        return _fit_regression([column[rows] for column in family], row_weights)

    used_rows = np.arange(len(family[0])) if weights is None else np.flatnonzero(weights)
    parameters = np.empty((configuration_count, len(family) + 1))
    is_fitted = np.zeros(configuration_count, bool)
    if configurations is not None:
        # numpy sorts 8-bit and 16-bit integers in linear time.
        used_rows = used_rows[
            np.argsort(
                configurations[used_rows].astype(np.min_scalar_type(configuration_count)),
                kind="stable",
            )
        ]
        for group in np.split(used_rows, np.flatnonzero(np.diff(configurations[used_rows])) + 1):
            # With no more rows than coefficients the fit is exact, so the variance is not
            # estimable.
            if max(len(group), 0 if weights is None else weights[group].sum()) > len(family):
                parameters[configurations[group[0]]] = fit_rows(group)
                is_fitted[configurations[group[0]]] = True
    if not is_fitted.all():
        parameters[~is_fitted] = (
            _fit_regression(family, None) if weights is None else fit_rows(used_rows)
        )
    return parameters, configurations is None or bool(is_fitted.all())


def _fit_regression(family: Sequence[Floats], weights: Floats | None) -> Floats:
    """Return the intercept, coefficients and deviation, from the R factor of a QR decomposition.

    The first column of the design matrix is constant, so `triangle[1:, 1:]` is the centred factor.
    """
    # Subtracting the first row removes a large offset exactly, and makes a constant column 0.
    origin, triangles = np.array([column[0] for column in family]), []
    for start in range(0, len(family[0]), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        block = np.ones((len(family) + 1, len(family[0][rows])))
        for column, first, shifted in zip(family, origin, block[1:], strict=True):
            np.subtract(column[rows], first, out=shifted)
        if weights is not None:
            block *= np.sqrt(weights[rows])
        triangles.append(np.linalg.qr(block.T, mode="r"))
    triangle: Any = np.linalg.qr(np.concatenate(triangles), mode="r")
    mean = origin + triangle[0, 1:] / triangle[0, 0]
    centred = triangle[1:, 1:] / abs(triangle[0, 0])
    # Scaling makes the singular values independent of the units.
    scale = np.abs(centred).max(axis=0, initial=0)
    is_varying = scale > 0
    scale[~is_varying] = 1
    centred /= scale
    singular_values = np.linalg.svd(centred[:, is_varying], compute_uv=False)
    if (singular_values > _MIN_SINGULAR_VALUE).sum() < is_varying.sum():
        # Only an ill-conditioned family needs the scoring kernels.
        from distbn.scores.gaussian.exact_regression import fit_exact_regression

        row_weights = np.ones(len(family[0])) if weights is None else weights
        return fit_exact_regression(np.array(family), row_weights)
    slopes = np.linalg.lstsq(centred[:, :-1], centred[:, -1])[0]
    deviation = np.linalg.norm(centred[:, -1] - centred[:, :-1] @ slopes) * scale[-1]
    coefficients = slopes * scale[-1] / scale[:-1]
    return np.array([mean[-1] - coefficients @ mean[:-1], *coefficients, deviation])
