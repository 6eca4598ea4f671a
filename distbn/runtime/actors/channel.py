"""Pickled messages between the pool's process and the relay, over a private socket pair."""

import contextlib
import pickle
import socket
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

_BUFFER_BYTES = 1 << 20


def create_socket_pair() -> tuple[socket.socket, socket.socket]:
    pair = socket.socketpair()
    # Each read or write must reacquire the GIL, and a large buffer reduces their number.
    for endpoint in pair:
        endpoint.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
    return pair


def send_messages(endpoint: socket.socket, messages: SimpleQueue[Any]) -> None:
    """Send `messages` until a None or until the socket closes. Queued messages share one write."""
    with contextlib.suppress(OSError), endpoint.makefile("wb", _BUFFER_BYTES) as stream:
        while (message := messages.get()) is not None:
            pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
            if messages.empty():
                stream.flush()


def receive_messages(endpoint: socket.socket, on_message: Callable[[Any], None]) -> None:
    """Pass each message to `on_message` until the socket closes, possibly within a message."""
    with (
        contextlib.suppress(EOFError, OSError, pickle.UnpicklingError),
        endpoint.makefile("rb") as stream,
    ):
        while True:
            on_message(pickle.load(stream))
