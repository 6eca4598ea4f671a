"""Stages: groups of jobs that must all return before the next stage is chosen."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from distbn.enumeration.lattice.lattice import TaskStoppedError
from distbn.enumeration.workspace import ScoringWorkspace
from distbn.model.work import Workspace


class EnumerationJob(Protocol):
    def run(self, workspace: ScoringWorkspace) -> Any: ...


class ScoringTaskResult(NamedTuple):
    """The `value` that the job returned, and the number of sets that it scored."""

    value: Any
    scored_set_count: int


@dataclass(frozen=True, slots=True)
class ScoringTask:
    """Job `job_index` of stage `stage_number`. Its result is None if it was stopped."""

    stage_number: int
    job_index: int
    job: EnumerationJob
    worker_id: int

    def run(self, workspace: Workspace) -> ScoringTaskResult | None:
        scoring_workspace = ScoringWorkspace.get_or_create(workspace)
        scorer_set = scoring_workspace.scorer_set
        initial_count = scorer_set.scored_set_count
        try:
            value = self.job.run(scoring_workspace)
        except TaskStoppedError:
            return None
        return ScoringTaskResult(value, scorer_set.scored_set_count - initial_count)


class EnumerationStage(ABC):
    """Numbers its jobs as it issues them, and records exactly one result for each."""

    def __init__(self) -> None:
        self._unfinished_jobs: dict[int, EnumerationJob] = {}
        self._queued_indices: list[int] = []
        self._issued_count = 0

    @property
    @abstractmethod
    def progress(self) -> float: ...

    @abstractmethod
    def _create_next_job(self) -> EnumerationJob | None:
        """Return the next job, or None if there is none until more results arrive."""

    @abstractmethod
    def _record_result(self, index: int, result: Any) -> None: ...

    @property
    def is_finished(self) -> bool:
        return not self._unfinished_jobs and not self.has_job

    @property
    def has_job(self) -> bool:
        if not self._queued_indices:
            self._queue_next_job()
        return bool(self._queued_indices)

    def lease_job(self) -> tuple[int, EnumerationJob]:
        index = self._queued_indices.pop(0)
        return index, self._unfinished_jobs[index]

    def accept_result(self, index: int, result: Any) -> None:
        if self._unfinished_jobs.pop(index, None) is not None:
            if index in self._queued_indices:
                self._queued_indices.remove(index)
            self._record_result(index, result)

    def release_job(self, index: int) -> None:
        if index in self._unfinished_jobs and index not in self._queued_indices:
            self._queued_indices.append(index)

    def _queue_next_job(self) -> None:
        if (job := self._create_next_job()) is not None:
            self._unfinished_jobs[self._issued_count] = job
            self._queued_indices.append(self._issued_count)
            self._issued_count += 1
