"""Prefixes the message of an `InputError` with its location."""

from collections.abc import Iterator
from contextlib import contextmanager

from distbn.errors import InputError


@contextmanager
def add_error_location(location: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{location}: {error}") from None
