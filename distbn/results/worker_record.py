"""The tasks that one worker contributed to a run."""

from dataclasses import dataclass


@dataclass(slots=True)
class WorkerRecord:
    """An entry of `workers` in result.json. The two counters include accepted tasks only."""

    node: str
    pid: int
    scoring_tasks: int = 0
    search_tasks: int = 0
