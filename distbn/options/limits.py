"""The limits of one invocation, which may differ each time a run is resumed."""

import re
from dataclasses import dataclass

from distbn.errors import InputError

_SIZE_PATTERN = re.compile(r"([0-9]{1,20}(?:\.[0-9]{1,20})?) *(?:([KMGT])(I?))?B?")
_MIN_SIZE_BYTES = 10**6
_MAX_SIZE_BYTES = 2**60


@dataclass(frozen=True, slots=True)
class Limits:
    """When to stop before a proof. `memory` is per worker: bytes, or a size such as `2GB`."""

    time_limit: float | None = None
    gap: float = 0.0
    memory: int | str | None = None

    def __post_init__(self) -> None:
        if self.time_limit is not None and not self.time_limit >= 0:
            raise InputError(f"--time-limit is {self.time_limit}. Give seconds, 0 or more.")
        if not self.gap >= 0:
            raise InputError(f"--gap is {self.gap}. Give a difference of scores, 0 or more.")


def parse_size(size: int | str) -> int:
    """Convert a byte count, or a size such as `500MB` or `1.5GiB`, to bytes."""
    if match := _SIZE_PATTERN.fullmatch(str(size).strip().upper()):
        number, prefix, binary_marker = match.groups()
        exponent = " KMGT".index(prefix or " ")
        byte_count = int(float(number) * (1024 if binary_marker else 1000) ** exponent)
        if byte_count >= _MIN_SIZE_BYTES:
            return min(byte_count, _MAX_SIZE_BYTES)
    raise InputError(f"--memory is {size!r}. Give a size of 1MB or more, such as 500MB or 4GiB.")
