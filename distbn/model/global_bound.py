"""A dual bound on the requested problem, which also covers the unscored parent sets."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np


class GlobalBound(NamedTuple):
    """`proof` holds the arrays from which the checker recomputes `value`; their keys start with
    `global_`. It stays valid when more parent sets are scored, and may be empty in a run without a
    certificate.
    """

    value: float
    proof: Mapping[str, np.ndarray]
