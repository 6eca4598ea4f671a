"""A small least-recently-used cache in a plain dictionary."""

from collections.abc import Callable, Hashable
from typing import Any


def get_or_build[Value](
    cache: dict[Any, Any], key: Hashable, build: Callable[[], Value], max_size: int
) -> Value:
    """Return the cached value, or build it. Eviction comes first, since values may be large."""
    cached = cache.pop(key, None)
    if len(cache) >= max_size:
        del cache[next(iter(cache))]
    cache[key] = value = build() if cached is None else cached
    return value
