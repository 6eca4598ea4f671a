"""Parts of one node's work that idle workers can run."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from distbn.search.component_state import ComponentState


class Subtask[Result](Protocol):
    """It is picklable, and its result is valid whichever worker runs it."""

    def run(self, state: ComponentState) -> Result: ...


@dataclass(slots=True)
class SubtaskBatch:
    """A node yields this to have `subtasks` run, and resumes once `results` is filled in."""

    subtasks: Sequence[Subtask[object]]
    results: list[Any] = field(default_factory=list)


type Steps[Result] = Generator[SubtaskBatch | None, None, Result]


def run_subtasks[Result](
    state: ComponentState, subtasks: Sequence[Subtask[Result]]
) -> Steps[list[Result]]:
    if len(subtasks) <= 1:
        return [subtask.run(state) for subtask in subtasks]
    batch = SubtaskBatch(subtasks)
    yield batch
    return batch.results


def run_steps[Result](result: Result | Steps[Result]) -> Steps[Result]:
    """Get the result of a plug-in's method, whether or not that method is a generator."""
    if isinstance(result, Generator):
        return (yield from result)
    return result
