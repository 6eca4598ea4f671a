"""The status and the `Result` of a run that has ended."""

import dataclasses
import math
from collections.abc import Sequence

from distbn.learning.learner import Learner
from distbn.model.scope import Scope
from distbn.pipeline.context import RunContext
from distbn.results.answers import Answers
from distbn.results.result import PhaseDurations, Result, ResultStatus
from distbn.results.worker_record import WorkerRecord

_TRUNCATION_NOTE = "Scoring was truncated, so the search space has only the parent sets scored."


def determine_status(learner: Learner, answers: Answers, context: RunContext) -> ResultStatus:
    if answers.status != "complete":
        return answers.status
    if learner.is_proved:
        return "optimal"
    if learner.is_within_gap(context.gap, Scope.REQUESTED_PROBLEM):
        return "gap_reached"
    is_at_limit = context.should_stop or learner.is_out_of_memory
    # A limit that ends `none` or the planned scoring is the status, whatever the search proved.
    is_unfinished = learner.scored_input.is_truncated or (
        learner.options.max_parents == "none" and (is_at_limit or context.time_limit < math.inf)
    )
    if not is_unfinished and learner.is_search_complete:
        return "search_space_optimal"
    if not is_unfinished and learner.is_within_gap(context.gap, Scope.SEARCH_SPACE):
        return "search_space_gap_reached"
    if context.signal_number:
        return "interrupted"
    return "memory_limit" if learner.is_out_of_memory else "time_limit"


def build_result(
    learner: Learner,
    answers: Answers,
    status: ResultStatus,
    durations: PhaseDurations,
    workers: Sequence[WorkerRecord],
    extra_notes: Sequence[str],
) -> Result:
    """`learner` must have an incumbent."""
    incumbent, scored_input = learner.incumbent, learner.scored_input
    assert incumbent
    dag, graph = learner.build_graphs(incumbent)
    notes = [*learner.notes, *answers.notes, *extra_notes]
    if learner.enumerator:
        # A limit that prevents a widening is reached after the scores were collected.
        notes += [note for note in learner.enumerator.limit_notes if note not in notes]
    if scored_input.is_truncated and not learner.is_proved:
        notes.append(_TRUNCATION_NOTE)
    return Result(
        status=status,
        score=learner.score,
        bound=learner.bound if learner.bound < math.inf else None,
        dag=dag,
        essential_graph=graph,
        search_space=learner.search_space,
        notes=tuple(notes),
        seconds=durations,
        workers=tuple(dataclasses.replace(worker) for worker in workers),
        answers=answers,
        network_proved=learner.is_proved,
        table=scored_input.table_shape,
        statistics=learner.statistics,
        requested_max_parents=learner.options.requested_max_parents,
    )
