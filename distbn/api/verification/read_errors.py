"""Turns a failure to read a run's file into a rejection of the run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from distbn.checker.errors import InvalidCertificateError
from distbn.formats.archive import CorruptArchiveError

_MALFORMED_FILE_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    RecursionError,
)


@contextmanager
def convert_read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except CorruptArchiveError as error:
        raise InvalidCertificateError(f"{path} is corrupt: {error}.") from None
    except _MALFORMED_FILE_ERRORS as error:
        raise InvalidCertificateError(
            f"{path} is malformed ({type(error).__name__}: {error})."
        ) from None
