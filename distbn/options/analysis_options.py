"""The analyses that a run computes after its search. Imports no numpy."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from distbn.errors import InputError

DEFAULT_ABSENT_COUNT = 10
DEFAULT_CONSENSUS_THRESHOLD = 0.5

_COUNT_RANGES = {"top": (1, 10_000), "absent": (0, 10_000), "resamples": (0, 100_000)}


@dataclass(frozen=True, slots=True)
class Asked:
    """Selects the analyses of a run.

    `top` is the number of best equivalence classes. `margins` enables edge margins, including
    those of the `absent` closest absent edges. `resamples` is the size of a bootstrap, whose
    consensus has the edges with a frequency above `threshold`. `audit` is a graph to compare with
    the optimum, in any form that `evaluate` accepts; within `LearnOptions` it is a `MixedGraph`.
    """

    top: int = 1
    margins: bool = False
    absent: int = DEFAULT_ABSENT_COUNT
    resamples: int = 0
    threshold: float = DEFAULT_CONSENSUS_THRESHOLD
    audit: Any = None

    def __post_init__(self) -> None:
        for name, (min_value, max_value) in _COUNT_RANGES.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or not min_value <= int(value) <= max_value:
                raise InputError(
                    f"--{name} is {value!r}. Give an integer from {min_value} to {max_value:,}."
                )
            object.__setattr__(self, name, int(value))
        if not isinstance(self.threshold, Real) or not 0 <= self.threshold < 1:
            raise InputError(
                f"--threshold is {self.threshold!r}. Give a fraction of at least 0 and below 1."
            )
        object.__setattr__(self, "threshold", float(self.threshold))
        if self.absent != DEFAULT_ABSENT_COUNT and not self.margins:
            raise InputError("--absent requires --margins. Add --margins, or omit --absent.")
        if self.threshold != DEFAULT_CONSENSUS_THRESHOLD and not self.resamples:
            raise InputError(
                "--threshold requires --resamples. Add --resamples, or omit --threshold."
            )

    @classmethod
    def create_for_bootstrap(cls, resample_count: int, threshold: float) -> Asked:
        if resample_count == 0:
            raise InputError("--resamples is 0. A bootstrap requires at least 1 resample.")
        return cls(resamples=resample_count, threshold=threshold)

    @property
    def has_analyses(self) -> bool:
        return self.top > 1 or self.margins or self.resamples > 0 or self.audit is not None
