import socket
from contextlib import contextmanager


@contextmanager
def reserve_closed_port():
    """Yield a loopback port that is bound but not listening, so that connections to it fail."""
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        yield bound_socket.getsockname()[1]
