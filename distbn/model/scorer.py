"""The interface that every score implements."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.model.dataset import Dataset
from distbn.model.fit_bound import FitBound
from distbn.options.parameters.scorers import ScorerParameters
from distbn.options.score_spec import ScoreSpec


class SetValues(NamedTuple):
    """One value per set or family, with an optional bound on the scores of its supersets.

    The bound is `-cell_counts * ln(arity of the child)`. A cell count of 0 means no bound.
    """

    values: Floats
    cell_counts: Ints


class Scorer(ABC):
    """One score on one data set. A variable is a column index, and an array row is a set.

    A subclass must implement only `score_families`. Every other member enables a faster path or
    a pruning bound, and its default assumes nothing about the score.

    Consecutive sets that differ only in their last members are the cheapest to score, more so if
    the members follow `order`. A scorer is not thread-safe. Copies and pickles omit the values
    of cached properties, so buffers belong in those and read-only data in attributes.
    """

    #: Whether a family's score is `f(family) - f(parents) - penalty`, where f is
    #: `compute_set_values` and the penalty follows from `get_parameter_penalty`.
    uses_set_values = False
    #: Whether a family's score is its multinomial log-likelihood minus its penalty.
    is_multinomial = False
    #: Whether every superset of a degenerate family, one that scores -inf, is degenerate too.
    is_degeneracy_monotone = False

    def __init__(self, dataset: Dataset, spec: ScoreSpec, parameters: ScorerParameters) -> None:
        variable_count = len(dataset.columns)
        self.spec = spec
        self.order: Ints = np.arange(variable_count)
        self.arity: Ints = np.ones(variable_count, np.int64)
        #: Each variable's entropy times the sample size; finite only if `is_multinomial`.
        self.entropies: Floats = np.full(variable_count, np.inf)

    @abstractmethod
    def score_families(self, child: int, parents: SmallInts) -> SetValues:
        """Score `child` given each row of `parents`. A degenerate family scores -inf."""

    def estimate_seconds(self, size: int, variable_count: int) -> float:
        """Estimate the time per set of `size` out of `variable_count` variables.

        The estimate must depend on the data alone. The default suits a Python call per set.
        """
        return 2e-5

    def compute_set_values(self, child: int, sets: SmallInts) -> SetValues:
        """Return f for each set, on the rows in which `child` is not intervened on."""
        raise NotImplementedError

    def get_parameter_penalty(self, child: int) -> float:
        """Return the penalty per free multinomial parameter of `child`, which f excludes."""
        return 0.0

    def compute_pruning_bounds(self, child: int) -> Floats:
        """Bound each variable's score plus its multinomial penalty, on the rows of `child`."""
        return np.full(len(self.order), np.inf)

    def create_fit_bound(self, dataset: Dataset, max_sizes: Ints) -> FitBound:
        """Bound the unscored families of each v, which have at most `max_sizes[v]` parents."""
        return FitBound(len(self.order))

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).copy().items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }


def wrap_unbounded_values(values: Floats) -> SetValues:
    """Return `values` with no bound on supersets."""
    return SetValues(values, np.zeros(len(values), np.int64))


def prepend_members(members: Ints | SmallInts | tuple[int, ...], sets: SmallInts) -> SmallInts:
    """Prepend `members` to every row of `sets`."""
    result = np.empty((len(sets), len(members) + sets.shape[1]), np.int32)
    result[:, : len(members)] = members
    result[:, len(members) :] = sets
    return result
