"""Log-determinant cuts. docs/method.md derives them and their rounding margins."""

import base64
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from distbn.arrays import Floats, Ints
from distbn.compiled.kernel import kernel
from distbn.model.cuts import SparseRow
from distbn.model.families import Families
from distbn.relaxation.member_masks import count_families
from distbn.relaxation.residual_variance import (
    build_member_positions,
    factorize_submatrix,
    gather_positions,
)

# These relative margins exceed the error of a logarithm plus that of rounding to float32, or of a
# sum in float64. They also exceed the checker's margins, so its rows are at least as strong.
_COEFFICIENT_FACTOR = 1 - 2.0**-23
_RHS_MARGIN = 2.0**-40
# HiGHS ignores smaller coefficients.
_MIN_COEFFICIENT = 1e-7


class LogDeterminantCut(NamedTuple):
    """Under a correlation matrix, a DAG's residual variances multiply to at least its determinant.

    A family's coefficient is minus the log variance of its child given its parents among the
    ascending `members`, rounded down. `rhs` is minus the log determinant, rounded up.
    `packed_matrix` holds the entries below the diagonal, row by row, as little-endian float64.
    """

    members: tuple[int, ...]
    packed_matrix: bytes
    rhs: float
    type_code: int = 3

    @classmethod
    def from_matrix(cls, members: tuple[int, ...], matrix: Floats) -> LogDeterminantCut | None:
        """Read only the entries below the diagonal of `matrix`, whose diagonal is taken as 1.

        Return None unless that matrix is provably positive definite.
        """
        packed_matrix = matrix[np.tri(len(members), k=-1, dtype=np.bool_)].astype("<f8").tobytes()
        shifted = _unpack_matrix(packed_matrix, len(members), -_compute_shift(len(members)))
        try:
            diagonal = np.linalg.cholesky(shifted).diagonal()
        except np.linalg.LinAlgError:
            return None
        rhs = -2 * math.fsum(np.log(diagonal).tolist()) * (1 + _RHS_MARGIN)
        return cls(members, packed_matrix, rhs) if math.isfinite(rhs) else None

    @property
    def has_integer_coefficients(self) -> bool:
        return False

    @property
    def multiplier_scale(self) -> None:
        return None

    @property
    def cluster_k(self) -> None:
        return None

    @property
    def entries(self) -> None:
        return None

    @property
    def matrix(self) -> Floats:
        return _unpack_matrix(self.packed_matrix, len(self.members), 0.0)

    @property
    def shifted_matrix(self) -> Floats:
        """Its computed pivots are at least the exact pivots of `matrix`."""
        size = len(self.members)
        return _unpack_matrix(self.packed_matrix, size, _compute_shift(size))

    def compute_coefficients(self, families: Families) -> SparseRow:
        return _compute_variance_coefficients(families, np.array(self.members), self.shifted_matrix)

    def restrict_to_variables(self, new_indices: Mapping[int, int]) -> LogDeterminantCut | None:
        # A principal submatrix is positive definite too.
        positions = [index for index, member in enumerate(self.members) if member in new_indices]
        if len(positions) < 2:
            return None
        members = tuple(new_indices[self.members[position]] for position in positions)
        return self.from_matrix(members, self.matrix[np.ix_(positions, positions)])

    def to_json(self) -> dict[str, Any]:
        matrix = base64.b64encode(self.packed_matrix).decode()
        return {"members": self.members, "matrix": matrix, "limit": self.rhs}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> LogDeterminantCut:
        return cls(
            members=tuple(stored["members"]),
            packed_matrix=base64.b64decode(stored["matrix"]),
            rhs=stored["limit"],
        )

    def encode_for_certificate(self) -> bytes:
        header = np.array([self.type_code, len(self.members), *self.members], "<i4")
        return header.tobytes() + self.packed_matrix


def _compute_shift(size: int) -> float:
    """Return four times a bound on the backward error of a factorisation, in the spectral norm.

    The bound is twice that of Higham (2002, theorem 10.3) for a unit diagonal. As a multiple of
    2^-52, the shift is added to that diagonal exactly.
    """
    return 4 * size * (size + 2) * 2.0**-52


def _unpack_matrix(packed_matrix: bytes, size: int, shift: float) -> Floats:
    """Return the symmetric matrix, with `1 + shift` on its diagonal."""
    lower = np.zeros((size, size))
    lower[np.tri(size, k=-1, dtype=np.bool_)] = np.frombuffer(packed_matrix, "<f8")
    matrix = lower + lower.T
    np.fill_diagonal(matrix, 1 + shift)
    return matrix


@kernel
def _compute_variance_coefficients(families: Families, members: Ints, matrix: Floats) -> SparseRow:
    offsets, _, _, starts, parents = families
    positions = build_member_positions(len(offsets) - 1, members)
    family_indices = np.empty(count_families(families, members), np.int32)
    values = np.empty(len(family_indices), np.float32)
    indices, factor = np.empty(len(members), np.int64), np.empty_like(matrix)
    entry_count = 0
    for position in range(len(members)):
        for family in range(offsets[members[position]], offsets[members[position] + 1]):
            size = gather_positions(starts, parents, family, positions, position, indices)
            value = -np.log(factorize_submatrix(matrix, indices, size, factor))
            family_indices[entry_count] = family
            values[entry_count] = value * _COEFFICIENT_FACTOR
            entry_count += value >= _MIN_COEFFICIENT
    return family_indices[:entry_count], values[:entry_count]
