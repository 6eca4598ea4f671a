"""The pool's handle on the relay process."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import distbn
from distbn.errors import DistbnError
from distbn.runtime.actors.channel import create_socket_pair, receive_messages, send_messages
from distbn.runtime.actors.embedded import build_private_environment, create_private_home
from distbn.runtime.actors.ray_target import RayTarget
from distbn.runtime.executor import ExecutorFailed

_CLOSE_TIMEOUT_SECONDS = 2.0
_RELAY_MODULE = "distbn.runtime.actors.relay"


class RelayProcess:
    """Starts the relay, sends it `commands`, and passes each of its messages to `on_message`."""

    def __init__(
        self,
        target: RayTarget,
        first_worker_id: int,
        commands: SimpleQueue[Any],
        on_message: Callable[[Any], None],
    ) -> None:
        self._target = target
        self._home_directory = create_private_home() if target.kind == "embedded" else None
        self._socket, relay_socket = create_socket_pair()
        command = [sys.executable, "-P", "-m", _RELAY_MODULE, str(relay_socket.fileno())]
        with relay_socket:
            self._process = subprocess.Popen(
                [*command, str(self._home_directory)] if self._home_directory else command,
                env=self._build_environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[relay_socket.fileno()],
                start_new_session=True,
            )
        commands.put((target, first_worker_id))
        threading.Thread(target=send_messages, args=(self._socket, commands), daemon=True).start()
        threading.Thread(target=self._forward_messages, args=(on_message,), daemon=True).start()

    def close(self) -> None:
        with self._socket, contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_CLOSE_TIMEOUT_SECONDS)
        # Normally the relay has cleaned up. This handles a relay that was killed or hangs.
        with contextlib.suppress(OSError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        if self._home_directory:
            shutil.rmtree(self._home_directory, ignore_errors=True)

    def _build_environment(self) -> dict[str, str]:
        if self._home_directory:
            environment = build_private_environment(self._home_directory)
        else:
            search_path = [str(Path(distbn.__file__).parents[1]), os.environ.get("PYTHONPATH")]
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, search_path))}
        # Under `uv run`, Ray would upload the working directory and build an environment per actor.
        return environment | {"RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}

    def _forward_messages(self, on_message: Callable[[Any], None]) -> None:
        receive_messages(self._socket, on_message)
        if self._home_directory:
            message = "Ray exited unexpectedly. Use --runtime local to run without Ray."
        else:
            message = (
                f"The connection to the Ray cluster at {self._target.address} closed. Check that "
                "the cluster is running and that this machine is one of its nodes, or use "
                "`distbn submit`."
            )
        on_message(ExecutorFailed(DistbnError(message)))
