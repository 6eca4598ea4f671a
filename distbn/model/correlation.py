"""The correlation matrix of a table's continuous columns."""

from typing import NamedTuple

from distbn.arrays import Floats, Ints


class Correlation(NamedTuple):
    """`matrix` is positive definite, with a unit diagonal and a row per ascending `variables`.

    It only guides the separation of log-determinant cuts, so no bound depends on its accuracy.
    """

    variables: Ints
    matrix: Floats
