"""A Gaussian score as a function of a set, whose increments are the scores of families."""

from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats


class SetFunction(NamedTuple):
    """A set of k members has the value `constants[k] - slopes[k] * log_determinant`.

    The log determinant is that of its submatrix of `matrix`, plus its members' `log_units`.
    """

    matrix: Floats
    log_units: Floats
    constants: Floats
    slopes: Floats


def create_zero_function(variable_count: int) -> SetFunction:
    zeros = np.zeros(variable_count + 1)
    return SetFunction(np.eye(variable_count), zeros[1:], zeros, zeros)
