"""The term that a cell of a given weight contributes to the value of a set.

Terms are summed as integers. A value therefore does not depend on the order of the cells, and sets
that induce the same partition of the rows have exactly equal values.
"""

import math
from typing import NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.compiled.kernel import inlined, subroutine
from distbn.options.parameters.scorers import CountingParameters

# With n a cell's weight, a the parameter and C(n, r) the multinomial normaliser of NML:
ENTROPY = 0  # n ln n
DIRICHLET = 1  # ln Gamma(a + n) - ln Gamma(a)
NORMALISED = 2  # n ln n + ln C(n, a)
QUOTIENT = 3  # n ln n, and once for the set, -ln C(sample size, a)

_UNKNOWN = -(2**63)


class TermTable(NamedTuple):
    """Terms of one `kind`, tabulated on demand for each of `used_slots[0]` parameter values.

    `table[slot, n]` is the term for n units times `scale[slot]`, and `offset[slot]` is added to a
    set's value. `total_weight` is the sample size.
    """

    kind: int
    unit_weight: float
    total_weight: float
    max_cells: int
    used_slots: Ints
    parameter: Floats
    scale: Floats
    offset: Floats
    table: Ints


def create_term_table(
    kind: int, unit_weight: float, unit_count: int, max_cells: int, parameters: CountingParameters
) -> TermTable:
    slot_count = parameters.term_slot_count
    width = min(unit_count + 1, parameters.max_tabulated_weight) if unit_weight == 1 else 1
    return TermTable(
        kind,
        unit_weight,
        unit_weight * unit_count,
        max_cells,
        used_slots=np.zeros(1, np.int64),
        parameter=np.zeros(slot_count),
        scale=np.zeros(slot_count),
        offset=np.zeros(slot_count),
        table=np.empty((slot_count, width), np.int64),
    )


@subroutine
def compute_log_normaliser(weight: float, arity: float) -> float:
    """Return ln C(weight, arity) exactly, by the series of Mononen and Myllymäki (2008)."""
    total, term, logarithm, k = 1.0, 1.0, 0.0, 0.0
    while k < weight and term > 1e-18 * total:
        term *= (weight - k) / weight * (arity - 1 + k) / (k + 1)
        total += term
        k += 1
        if total > 1e6:
            logarithm += math.log(total)
            term /= total
            total = 1.0
    return logarithm + math.log(total)


@inlined
def get_parameter_slot(terms: TermTable, parameter: float) -> int:
    for used_slot in range(terms.used_slots[0]):
        if terms.parameter[used_slot] == parameter:
            return used_slot
    slot = terms.used_slots[0] % len(terms.parameter)
    terms.used_slots[0] = slot + 1
    terms.parameter[slot] = parameter
    max_sum = terms.total_weight * (abs(math.log(terms.total_weight + parameter)) + 40)
    max_sum += terms.max_cells * (abs(math.log(parameter)) + 1)
    terms.scale[slot] = 2.0**62 / max_sum
    terms.offset[slot] = (
        -compute_log_normaliser(terms.total_weight, parameter) if terms.kind == QUOTIENT else 0
    )
    for units in range(terms.table.shape[1]):
        terms.table[slot, units] = _UNKNOWN if units else 0
    return slot


@subroutine
def _compute_scaled_term(terms: TermTable, slot: int, units: int) -> int:
    weight, parameter = units * terms.unit_weight, terms.parameter[slot]
    if terms.kind == DIRICHLET:
        term = math.lgamma(parameter + weight) - math.lgamma(parameter)
    else:
        term = weight * math.log(weight)
    if terms.kind == NORMALISED:
        term += compute_log_normaliser(weight, parameter)
    scaled = int(np.rint(term * terms.scale[slot]))
    if units < terms.table.shape[1]:
        terms.table[slot, units] = scaled
    return scaled


@inlined
def sum_terms(terms: TermTable, slot: int, counts: Ints, length: int) -> tuple[float, int]:
    """Return the value of a set with the cell weights `counts[:length]`, and its non-zero count."""
    table = terms.table[slot]
    total = nonempty_count = 0
    for c in range(length):
        units = counts[c]
        term = table[np.uint64(units)] if units < len(table) else _UNKNOWN
        if term == _UNKNOWN:
            term = _compute_scaled_term(terms, slot, units)
        total += term
        nonempty_count += units != 0
    return total / terms.scale[slot] + terms.offset[slot], nonempty_count
