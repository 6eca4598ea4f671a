"""The counting kernel with its buffers."""

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts, Words
from distbn.model.scorer import SetValues
from distbn.options.parameters.scorers import CountingParameters
from distbn.scores.discrete.counting import create_count_buffers, sum_set_terms
from distbn.scores.discrete.encoding import DatasetEncoding, pack_bits
from distbn.scores.discrete.partitions import create_partitions, set_root_partition
from distbn.scores.discrete.terms import QUOTIENT, TermTable, create_term_table

# In place of a child: count all rows, whatever the interventions.
ALL_ROWS = -1


class CellCounter:
    """Counts cells on the rows in which a given child is not intervened on."""

    def __init__(
        self, encoding: DatasetEncoding, intervened: dict[int, Ints], parameters: CountingParameters
    ) -> None:
        self._parameters = parameters
        self._encoding, self._intervened = encoding, intervened
        self._buffers = create_count_buffers(encoding.rows, parameters)
        self._terms: dict[int, TermTable] = {}
        self._roots: dict[int, tuple[Words, int]] = {}
        self.partitions = create_partitions(encoding.rows, parameters.initial_partition_depth)
        self._active_root: int | None = None

    def get_total_weight(self, child: int) -> float:
        return self._get_root_partition(child)[1] * self._encoding.unit_weight

    def compute_values(
        self,
        child: int,
        sets: SmallInts,
        kind: int,
        term_parameters: float | Floats = 1.0,
        power: int = 0,
    ) -> SetValues:
        """Sum the terms of `kind` over each set's cells; see `sum_set_terms`."""
        rows = self._encoding.rows
        if not sets.shape[1]:
            sets = np.full((len(sets), 1), len(rows.arity) - 1, np.int32)
        if sets.shape[1] > len(self.partitions.segment_counts):
            self.partitions, self._active_root = create_partitions(rows, sets.shape[1] + 2), None
        if self._active_root != (root := child if child in self._intervened else ALL_ROWS):
            set_root_partition(self.partitions, *self._get_root_partition(root))
            self._active_root = root
        result = SetValues(np.empty(len(sets)), np.empty(len(sets), np.int64))
        buffers = (self.partitions, self._buffers, self._get_terms(kind, child))
        per_set = np.full(len(sets), term_parameters, np.float64)
        sum_set_terms(rows, *buffers, sets, per_set, power, *result)
        return result

    def _get_terms(self, kind: int, child: int) -> TermTable:
        # Only `QUOTIENT` depends on the total weight of the child's rows.
        unit_count = self._get_root_partition(child if kind == QUOTIENT else ALL_ROWS)[1]
        unit_weight = self._encoding.unit_weight
        if kind not in self._terms or self._terms[kind].total_weight != unit_weight * unit_count:
            self._terms[kind] = create_term_table(
                kind, unit_weight, unit_count, len(self._encoding.source_rows), self._parameters
            )
        return self._terms[kind]

    def _get_root_partition(self, child: int) -> tuple[Words, int]:
        key = child if child in self._intervened else ALL_ROWS
        if key not in self._roots:
            weight = self._encoding.rows.weight
            is_included = weight > 0
            if key != ALL_ROWS:
                is_included &= ~np.isin(self._encoding.source_rows, self._intervened[key])
            self._roots[key] = pack_bits(is_included), int(weight[is_included].sum())
        return self._roots[key]
