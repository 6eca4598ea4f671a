"""Stopping criteria: callables without side effects that return whether a work should stop."""

from collections.abc import Callable
from dataclasses import dataclass

from distbn.learning.learner import Learner
from distbn.pipeline.context import RunContext

type StoppingCriterion = Callable[[], bool]


@dataclass(frozen=True, slots=True)
class DeadlineCriterion:
    """The elapsed time of `context` has reached `deadline_seconds`."""

    context: RunContext
    deadline_seconds: float

    def __call__(self) -> bool:
        return self.context.elapsed_seconds >= self.deadline_seconds


@dataclass(frozen=True, slots=True)
class StopRequestCriterion:
    """A signal was received or the time limit reached, and `min_seconds` have elapsed."""

    context: RunContext
    min_seconds: float = 0.0

    def __call__(self) -> bool:
        return self.context.should_stop and self.context.elapsed_seconds >= self.min_seconds


@dataclass(frozen=True, slots=True)
class SearchEndCriterion:
    """The search space is solved, or solved within `gap`, or the solver is out of memory."""

    learner: Learner
    gap: float

    def __call__(self) -> bool:
        learner = self.learner
        is_solved = learner.is_search_complete or learner.is_within_gap(self.gap)
        return is_solved or learner.solver.is_finished


@dataclass(frozen=True, slots=True)
class PreviewCriterion:
    """`is_due` holds, and the completed fraction of scoring is still below `max_progress`."""

    learner: Learner
    is_due: StoppingCriterion
    max_progress: float

    def __call__(self) -> bool:
        return self.is_due() and self.learner.scoring_progress < self.max_progress


def combine_criteria(*criteria: StoppingCriterion) -> StoppingCriterion:
    """Return a criterion that holds if any of `criteria` does."""
    return lambda: any(criterion() for criterion in criteria)


def compute_deadline(context: RunContext, time_fraction: float) -> float:
    """Return the elapsed seconds at which `time_fraction` of the remaining time is used."""
    return context.elapsed_seconds + time_fraction * context.remaining_seconds
