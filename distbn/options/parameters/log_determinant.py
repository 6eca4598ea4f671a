"""Tuning constants of the separation of log-determinant cuts."""

from typing import NamedTuple


class LogDeterminantParameters(NamedTuple):
    # The cuts need this many continuous variables. On fewer, the order graph is faster.
    min_variables: int = 25
    max_variables: int = 128
    # Dense rows slow both the LP and the order graph. A node therefore starts to
    # separate them only while its gap is large, and a root only after it has spent this effort.
    min_gap_per_variable: float = 2.0
    min_root_effort: int = 1_000_000_000
    # The data's correlation matrix is shrunk toward the identity until it has no lower eigenvalue.
    min_eigenvalue: float = 1e-9
    # A round starts from the data's matrix, and from those of the cuts with the largest
    # multipliers. It yields one cut per start and per weight of the divergence from the start.
    active_start_count: int = 1
    divergence_weights: tuple[float, ...] = (0.5, 2.5)
    step_count: int = 20
    min_violation: float = 1e-4
    # A step costs this plus the cube of the number of variables.
    base_step_effort: int = 30_000
