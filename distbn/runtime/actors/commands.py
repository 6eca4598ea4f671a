"""The commands that `ActorExecutor` sends to `ActorManager`, one per `Executor` method."""

from dataclasses import dataclass

from distbn.runtime.executor import LoadReport


@dataclass(frozen=True, slots=True)
class BeginWork:
    pickled_shared: bytes


@dataclass(frozen=True, slots=True)
class StartTask:
    worker_id: int
    lease_id: int
    pickled_task: bytes


@dataclass(frozen=True, slots=True)
class RequestStop:
    pass


@dataclass(frozen=True, slots=True)
class RemoveWorker:
    worker_id: int


type ActorCommand = BeginWork | StartTask | RequestStop | RemoveWorker | LoadReport
