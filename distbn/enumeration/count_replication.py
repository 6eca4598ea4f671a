"""Replicates one level's set values, so that no other process recomputes them for the next level.

A worker that misses a replay job recomputes the subsets that it needs, so no job is sent twice.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from distbn.enumeration.level import LevelJob
from distbn.enumeration.workspace import ScoringWorkspace
from distbn.model.scorer import SetValues


class _JobValues(NamedTuple):
    job: LevelJob
    values: tuple[SetValues, ...]
    worker_id: int | None


@dataclass(frozen=True, slots=True)
class ReplayJob:
    """Reruns other workers' jobs from their values, except those already in this worker's store."""

    jobs: tuple[_JobValues, ...]

    def run(self, workspace: ScoringWorkspace) -> None:
        for job, values, _ in self.jobs:
            if job not in workspace.plan.store.buffer.stored_jobs:
                job.run(workspace, values)


class ReplicationLog:
    """The set values of the finished levels, and each worker's offset into them."""

    def __init__(self, sets_per_job: int) -> None:
        self._sets_per_job = sets_per_job
        self._entries: list[_JobValues] = []
        self._committed_count = 0
        self._worker_offsets: defaultdict[int, int] = defaultdict(int)

    def append_values(self, job: LevelJob, values: tuple[SetValues, ...], worker_id: int) -> None:
        if values:
            self._entries.append(_JobValues(job, values, worker_id))

    def commit_level(self) -> None:
        self._committed_count = len(self._entries)

    def reset_offsets(self) -> None:
        self._entries = [entry._replace(worker_id=None) for entry in self._entries]
        self._worker_offsets.clear()

    def create_replay_job(self, worker_id: int) -> ReplayJob | None:
        jobs, set_count = [], 0
        while (
            self._worker_offsets[worker_id] < self._committed_count
            and set_count < self._sets_per_job
        ):
            entry = self._entries[self._worker_offsets[worker_id]]
            self._worker_offsets[worker_id] += 1
            if entry.worker_id != worker_id:
                jobs.append(entry)
                set_count += sum(set_range.length for set_range in entry.job.ranges)
        return ReplayJob(tuple(jobs)) if jobs else None
