"""The failures that reach users as one message, without a traceback."""


class DistbnError(Exception):
    """A run could not continue. The command line exits with 1."""


class InputError(DistbnError, ValueError):
    """Bad input or usage. The message names the location, the cause and a remedy; exit status 2."""
