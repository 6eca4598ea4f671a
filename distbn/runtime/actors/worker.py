"""The Ray actor that runs tasks."""

import logging
import os
import pickle
import traceback
from logging.handlers import BufferingHandler
from typing import NamedTuple

import cloudpickle
import ray

import distbn
from distbn.errors import DistbnError
from distbn.model.work import Workspace
from distbn.runtime.node_check import find_node_error


class NodeReport(NamedTuple):
    """`error` says which requirement the node does not satisfy, if any."""

    address: str
    pid: int
    error: str | None


class RemoteTaskError(Exception):
    """Replaces an exception of an arbitrary type, which might not be picklable."""


class WorkerActor:
    """Runs one task at a time, while a second thread serves stop requests and pings.

    Shared inputs, tasks and results are sent as bytes, which Ray and the relay do not unpickle.
    Works have ids, because a stop request may arrive before the first task of its work.
    """

    def __init__(self, version: str) -> None:
        if version != distbn.__version__:
            raise DistbnError(f"this node has distbn {distbn.__version__}, not {version}")
        self._stopped_work_id = 0
        self._workspace = Workspace(None)
        self._compile_log = BufferingHandler(capacity=1000)
        logger = logging.getLogger("distbn.compile")
        logger.setLevel(logging.INFO)
        logger.addHandler(self._compile_log)

    def inspect_node(self, requirements: list[str] | None) -> NodeReport:
        error = find_node_error(requirements) if requirements else None
        return NodeReport(ray.util.get_node_ip_address(), os.getpid(), error)

    def run_first_task(self, task: bytes, work_id: int, shared: bytes) -> bytes | Exception:
        """Load `shared`, the input of the work `work_id`, and run `task` on it."""
        try:
            # Arrays that view the object store are read-only, for which every kernel would
            # recompile.
            self._workspace = Workspace(
                pickle.loads(shared), lambda: self._stopped_work_id >= work_id
            )
        except Exception as error:
            return _make_picklable(error)
        return self.run_task(task)

    def run_task(self, task: bytes) -> bytes | Exception:
        try:
            return cloudpickle.dumps(pickle.loads(task).run(self._workspace))
        except BaseException as error:
            self._workspace.scratch.clear()  # The task may have left it inconsistent.
            return _make_picklable(error)

    def request_stop(self, work_id: int) -> None:
        self._stopped_work_id = max(self._stopped_work_id, work_id)

    def drain_compile_log(self) -> list[logging.LogRecord]:
        """Return the compilation records since the last call. The reply serves as a heartbeat."""
        records, self._compile_log.buffer = self._compile_log.buffer, []
        return records


def _make_picklable(error: BaseException) -> Exception:
    if isinstance(error, DistbnError):
        return error
    substitute = RemoteTaskError(f"{type(error).__name__}: {error}")
    substitute.add_note("".join(traceback.format_exception(error)))
    return substitute
