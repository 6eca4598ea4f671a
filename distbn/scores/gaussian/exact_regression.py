"""Least squares in rational arithmetic, for a family that is too ill-conditioned for floats."""

import math
from fractions import Fraction

import numpy as np

from distbn.arrays import Floats
from distbn.scores.gaussian.exact_scatter import compute_logarithm
from distbn.scores.gaussian.moments import compute_moments
from distbn.scores.gaussian.precise_pivots import OMITTED
from distbn.scores.gaussian.scatter import Scatter


def fit_exact_regression(family: Floats, weights: Floats) -> Floats:
    """Return the intercept, coefficients and residual deviation of the last row of `family`.

    As in the scores, a parent that is dependent on earlier ones is omitted: its coefficient is 0.
    """
    child, moments = len(family) - 1, compute_moments(family, weights)
    scatter = Scatter(family, weights, np.arange(len(weights)), moments)
    members = scatter.select_independent_members(np.arange(child, dtype=np.int32)[None])[0]
    parents = members[members != OMITTED].tolist()
    *equations, last_row = scatter.exact.eliminate_members([*parents, child])
    slopes: dict[int, Fraction] = {}
    for index, row in reversed(list(enumerate(equations))):
        slopes[index] = (row[-1] - sum(row[k] * slope for k, slope in slopes.items())) / row[index]
    parameters, intercept = np.zeros(child + 2), scatter.exact.compute_mean(child)
    for index, slope in slopes.items():
        parameters[1 + parents[index]] = slope
        # The intercept compensates for the rounding of the slopes.
        intercept -= Fraction(float(slope)) * scatter.exact.compute_mean(parents[index])
    parameters[0] = intercept
    if variance := last_row[-1] / Fraction(moments.weight):
        parameters[-1] = math.exp(compute_logarithm(variance) / 2)
    return parameters
