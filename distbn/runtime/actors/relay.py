"""The Ray driver, as a separate process that exits when its socket to the pool closes.

Ray therefore cannot replace the caller's signal handlers, environment or logging configuration,
crash the caller, or delay its exit. If the caller is killed, this process cleans up.
"""

import contextlib
import ctypes
import os
import shutil
import signal
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import psutil

from distbn.errors import DistbnError
from distbn.runtime.actors.channel import receive_messages, send_messages
from distbn.runtime.actors.connection import connect_to_cluster, start_embedded_ray
from distbn.runtime.executor import ExecutorFailed

_PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    # A batch scheduler signals every process of a job. The pool must stop first, and it then closes
    # the socket.
    signal.signal(signal.SIGTERM, lambda *_: None)
    if sys.platform == "linux":
        # Adopt orphaned descendants, to find and reap them: a container may have no init process.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    pool_socket = socket.socket(fileno=int(sys.argv[1]))
    home_directory = Path(sys.argv[2]) if sys.argv[2:] else None
    commands: SimpleQueue[Any] = SimpleQueue()
    events: SimpleQueue[Any] = SimpleQueue()
    try:
        threading.Thread(target=send_messages, args=(pool_socket, events), daemon=True).start()
        # Outside the main thread, `ray.init` installs no signal handlers and can be abandoned.
        threading.Thread(
            target=_run_driver, args=(home_directory, commands, events.put), daemon=True
        ).start()
        receive_messages(pool_socket, commands.put)
    finally:
        _kill_process_tree(home_directory)


def _run_driver(
    home_directory: Path | None, commands: SimpleQueue[Any], emit_event: Callable[[Any], None]
) -> None:
    target, first_worker_id = commands.get()
    try:
        if home_directory is None:
            connect_to_cluster(target.address)
        else:
            start_embedded_ray(target.max_workers, home_directory)
        from distbn.runtime.actors.actor_manager import ActorManager

        ActorManager(target, first_worker_id, commands, emit_event).process_commands()
    except DistbnError as error:
        emit_event(ExecutorFailed(error))
    except BaseException as error:
        emit_event(ExecutorFailed(DistbnError(f"Ray could not start: {error}")))


def _kill_process_tree(home_directory: Path | None) -> None:
    """Kill all descendants and this process, skipping Ray's graceful shutdown of two seconds.

    Ray holds no state that must be saved, and a cluster kills the actors of a dead driver.
    """
    with contextlib.suppress(ChildProcessError):
        while descendants := psutil.Process().children(recursive=True):
            for process in descendants:
                with contextlib.suppress(psutil.Error):
                    process.kill()
            os.wait()
    if home_directory is not None:
        shutil.rmtree(home_directory, ignore_errors=True)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
