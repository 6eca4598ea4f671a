import signal


def pytest_configure():
    # A shell's background jobs ignore SIGINT. distbn would inherit that, and tests would hang.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_make_parametrize_id(val, argname):
    # Gzipped bytes contain a timestamp, and parallel test processes must agree on every test id.
    return argname if isinstance(val, bytes) else None
