"""Lower and upper bounds on a score difference or a frequency."""

import math
from typing import Any, NamedTuple


class Interval(NamedTuple):
    """The true value is from `low` to `high`. A loss is infinite if its condition is infeasible."""

    low: float
    high: float

    @property
    def is_exact(self) -> bool:
        return self.low == self.high

    @property
    def value(self) -> float | None:
        return self.low if self.is_exact else None

    def encode_fields(self, value_key: str, interval_key: str) -> dict[str, Any]:
        """Return two JSON fields, in which null stands for infinity or an inexact value."""
        value, low, high = (None if x == math.inf else x for x in (self.value, *self))
        return {value_key: value, interval_key: [low, high]}

    @classmethod
    def from_json(cls, endpoints: list[float | None]) -> Interval:
        return cls(*(math.inf if endpoint is None else float(endpoint) for endpoint in endpoints))
