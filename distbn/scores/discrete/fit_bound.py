"""Bounds for the scores that never exceed the maximised multinomial log-likelihood."""

import math

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.model.fit_bound import MAX_MASK_VARIABLES, ROUNDING_MARGIN, FitBound, unpack_masks
from distbn.model.scorer import prepend_members
from distbn.options.parameters.scorers import CountingParameters
from distbn.scores.discrete.counter import CellCounter
from distbn.scores.discrete.encoding import DatasetEncoding
from distbn.scores.discrete.entropy import compute_conditional_entropy
from distbn.scores.discrete.terms import ENTROPY

_EFFORT_PER_CELL = 10


class MultinomialFitBound(FitBound):
    """The fit is the log-likelihood. `penalties` are per configuration of the parents."""

    def __init__(
        self,
        encoding: DatasetEncoding,
        intervened: dict[int, Ints],
        parameters: CountingParameters,
        per_variable: Floats,
        penalties: Floats,
    ) -> None:
        self._encoding, self._intervened, self._parameters = encoding, intervened, parameters
        total_weight = float(encoding.rows.weight.sum()) * encoding.unit_weight
        # A sum of n ln n over the cells has at most this magnitude.
        magnitude = total_weight * (
            abs(math.log(total_weight)) + math.log(len(encoding.source_rows))
        )
        self._margin = ROUNDING_MARGIN * magnitude
        self.per_variable, self.penalties = per_variable + self._margin, penalties[:, None]
        self.per_variable[list(intervened)] = self._margin
        # Every intervened variable may be a parent of all the others.
        entropy = compute_conditional_entropy(encoding, intervened)
        self.joint = len(per_variable) * self._margin - entropy

    def estimate_effort(self, child: int, parent_count: float) -> float:
        variable_count, row_count = len(self.per_variable), len(self._encoding.source_rows)
        if (
            variable_count > MAX_MASK_VARIABLES
            or variable_count * row_count > self._parameters.max_entropy_cells
        ):
            return math.inf
        return _EFFORT_PER_CELL * row_count * (parent_count + 1)

    def bound_fits(self, child: int, parent_masks: Ints) -> Floats:
        counter = CellCounter(self._encoding, self._intervened, self._parameters)
        order = self._encoding.order
        is_parent, fits = unpack_masks(parent_masks, order), np.empty(len(parent_masks))
        sizes = is_parent.sum(axis=1)
        for size in np.unique(sizes).tolist():
            indices = np.flatnonzero(sizes == size)
            members = order[np.nonzero(is_parent[indices])[1]]
            parents = members.reshape(len(indices), size).astype(np.int32)
            joint = counter.compute_values(child, prepend_members((child,), parents), ENTROPY)
            fits[indices] = joint.values - counter.compute_values(child, parents, ENTROPY).values
        return fits + self._margin
