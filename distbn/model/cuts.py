"""The interface of a cut. Its implementations are in `distbn.relaxation.cuts`."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from distbn.arrays import SmallInts
from distbn.model.families import Families

type Coefficients = NDArray[np.float32]
type SparseRow = tuple[SmallInts, Coefficients]


class Cut(Protocol):
    """The inequality "the coefficients of the selected families sum to at most `rhs`".

    A cut is stated on variables, so it applies to any `Families`, unscored families included.
    It is immutable, hashable and picklable. Cuts are hashed in bulk, so each type is a
    `NamedTuple`, whose last field `type_code` keeps cuts of different types unequal.
    """

    @property
    def type_code(self) -> int:
        """Unique to the type, and the first integer of its encoding in a certificate."""

    @property
    def members(self) -> tuple[int, ...]:
        """The variables whose families may have a nonzero coefficient."""

    @property
    def rhs(self) -> float:
        """The non-negative right-hand side."""

    @property
    def has_integer_coefficients(self) -> bool:
        """Whether float32 differences of coefficients are exact, as sparsification requires."""

    @property
    def multiplier_scale(self) -> float | None:
        """The factor that makes the cut's multiplier comparable with that of a cluster cut.

        The scaled multiplier guides the grouping of variables into supports of local cuts and
        into pattern databases. None excludes the cut from that grouping.
        """

    @property
    def cluster_k(self) -> int | None:
        """k, if the cut is the k-cluster constraint on `members`.

        A pattern database uses only cuts that have a `cluster_k` or `entries`. Its dominance rules
        require that these hold for every DAG, so a cut derived from a constraint has neither.
        """

    @property
    def entries(self) -> SmallInts | None:
        """The coefficients in the layout of a `LocalCut`, if the cut has that form."""

    def compute_coefficients(self, families: Families) -> SparseRow:
        """Return the ascending indices of the families with a positive coefficient, and its values.

        All other coefficients are zero. Real values must be rounded down to float32, so that the
        row stays valid.
        """

    def restrict_to_variables(self, new_indices: Mapping[int, int]) -> Cut | None:
        """Return a valid cut on a component's variables, or None if the cut implies none.

        `new_indices` maps each of those variables to its index in the component, preserving order.
        """

    def to_json(self) -> dict[str, Any]:
        """Encode the cut for a checkpoint, in the form that the registry's `decode_cut` reads."""

    def encode_for_certificate(self) -> bytes:
        """Encode the cut as little-endian int32 values, as docs/certificates.md specifies."""
