"""The base classes of scores that are sums over the cells of a family and of its parents."""

from functools import cached_property

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.compiled.lanes import LANES
from distbn.model.dataset import Dataset
from distbn.model.fit_bound import FitBound
from distbn.model.scorer import Scorer, SetValues, prepend_members
from distbn.options.parameters.scorers import ScorerParameters
from distbn.options.score_spec import ScoreSpec
from distbn.scores.discrete.counter import ALL_ROWS, CellCounter
from distbn.scores.discrete.encoding import encode_dataset
from distbn.scores.discrete.entropy import bound_conditional_entropies
from distbn.scores.discrete.fit_bound import MultinomialFitBound
from distbn.scores.discrete.terms import ENTROPY


class DiscreteScorer(Scorer):
    """Provides the encoded rows, a `counter` and its cost estimate, and assumes no bound.

    A subclass either sets `uses_set_values` and implements `compute_set_values`, or overrides
    `score_families`.
    """

    def __init__(self, dataset: Dataset, spec: ScoreSpec, parameters: ScorerParameters) -> None:
        super().__init__(dataset, spec, parameters)
        self._parameters, self._intervened = parameters.counting, dataset.intervened
        self.encoding = encode_dataset(dataset, self._parameters)
        self.order, self.arity = self.encoding.order, self.encoding.rows.arity[:-1]
        self._nonconstant = self.order[self.arity[self.order] > 1].astype(np.int32)
        self._mean_arity = float(np.minimum(self.arity[self._nonconstant], 100).mean())

    @cached_property
    def counter(self) -> CellCounter:
        return CellCounter(self.encoding, self._intervened, self._parameters)

    @cached_property
    def _probes(self) -> dict[int, tuple[float, float]]:
        return {}

    def score_families(self, child: int, parents: SmallInts) -> SetValues:
        joint = self.compute_set_values(child, prepend_members((child,), parents))
        marginal = self.compute_set_values(child, parents)
        return SetValues(joint.values - marginal.values, joint.cell_counts)

    def estimate_seconds(self, size: int, variable_count: int) -> float:
        if size not in self._probes:
            self._probes[size] = self._probe_partitions(size)
        segment_count, cell_count = self._probes[size]
        row_count, arity = len(self.encoding.rows.weight), self._mean_arity
        # Sets with a common prefix share its partition and, if their last members are adjacent
        # in `order`, the counts of a block of bitsets.
        new_prefix_fraction = min(1.0, size / variable_count)
        unused_fraction = 1 - variable_count / len(self._nonconstant)
        block_count = (arity - 1) / LANES + max(new_prefix_fraction / 2, unused_fraction)
        nanoseconds = row_count * (2 + 5 * new_prefix_fraction) + 10 * cell_count
        if self.encoding.has_integer_weights and arity <= self._parameters.max_bitset_arity:
            per_segment = 1.5 * block_count + 1.2 * arity * new_prefix_fraction
            nanoseconds = min(nanoseconds, segment_count * per_segment + 1.5 * cell_count * arity)
        return 1e-9 * (30 + nanoseconds)

    def _probe_partitions(self, size: int) -> tuple[float, float]:
        """Return the mean segment count and cell count of the prefixes of evenly spaced sets."""
        variables, probe_count = self._nonconstant, self._parameters.probe_count
        size, samples = min(size, len(variables)), []
        for probe in range(probe_count):
            indices = (np.arange(size) + (probe + 0.5) / probe_count) * len(variables) / size
            sets = variables[indices.astype(np.int64)][None]
            self.counter.compute_values(ALL_ROWS, sets, ENTROPY)
            partitions = self.counter.partitions
            samples.append(
                (partitions.segment_counts[size - 1], partitions.cell_counts[:size][-2:].sum())
            )
        segment_count, cell_count = np.mean(samples, axis=0).tolist()
        return segment_count, cell_count


class LikelihoodBoundedScorer(DiscreteScorer):
    """For a score that never exceeds the maximised log-likelihood of the family.

    A variable's score is then at most its log-likelihood given all other variables.
    """

    is_degeneracy_monotone = True
    # Not a cached property, so that the copies on workers keep its value.
    _conditional_entropies: Floats | None = None

    def compute_pruning_bounds(self, child: int) -> Floats:
        if child in self._intervened:
            return np.zeros(len(self.order))
        if self._conditional_entropies is None:
            max_cells = self._parameters.max_entropy_cells
            self._conditional_entropies = bound_conditional_entropies(self.encoding, max_cells)
        return -self._conditional_entropies

    def create_fit_bound(self, dataset: Dataset, max_sizes: Ints) -> FitBound:
        costs = np.array([self.get_parameter_penalty(child) for child in range(len(self.order))])
        return MultinomialFitBound(
            self.encoding,
            self._intervened,
            self._parameters,
            self.compute_pruning_bounds(ALL_ROWS),
            costs * (self.arity - 1),
        )
