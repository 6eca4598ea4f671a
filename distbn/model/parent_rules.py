"""The restrictions of the class, the knowledge and the analyses on scoring and pruning."""

from dataclasses import dataclass

import numpy as np

from distbn.arrays import Bools, Ints


@dataclass(frozen=True, slots=True)
class ParentRules:
    """Which parent sets may be chosen, and which of them may be pruned.

    The matrices are indexed `[child, parent]`. A legal set holds only `allowed` parents, every
    `required` one, and at most `limits[child]`. It may be pruned only if a legal subset, with
    all the same `protected` parents, scores at least `slack` more.
    """

    allowed: Bools
    required: Bools
    protected: Bools
    limits: Ints
    slack: float = 0.0

    @classmethod
    def create_unrestricted(cls, variable_count: int) -> ParentRules:
        shape = (variable_count, variable_count)
        return cls(
            allowed=~np.eye(variable_count, dtype=np.bool_),
            required=np.zeros(shape, np.bool_),
            protected=np.zeros(shape, np.bool_),
            limits=np.full(variable_count, variable_count - 1, np.int64),
        )
