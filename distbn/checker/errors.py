"""The exception that every failed check raises."""


class InvalidCertificateError(Exception):
    """The claim is not proved; the message gives the reason."""


def require_condition(condition: object, reason: str) -> None:
    if not condition:
        raise InvalidCertificateError(reason)
