"""Restoration of a learner from the checkpoint of its run."""

from collections.abc import Callable
from pathlib import Path

from distbn.formats.archive import Arrays
from distbn.learning.learner import Learner, create_learner
from distbn.options.learn_options import LearnOptions
from distbn.storage.checkpoint import CheckpointState
from distbn.storage.manifest import create_corruption_error
from distbn.storage.run_store import RunStore


def load_learner(store: RunStore, memory: int) -> Learner | None:
    """Return a learner with the stored solver, or None if the run stored no scores."""
    state = store.checkpoint.load_state()
    if state.scored_input is None:
        return None
    return restore_learner(store, state, store.manifest.options, memory)


def restore_learner(
    store: RunStore, state: CheckpointState, options: LearnOptions, memory: int
) -> Learner:
    """Create a learner with no enumerator from `state`, which must hold scores."""
    assert state.scored_input
    learner = create_learner(state.scored_input, options, memory, str(store.path))
    _import_state(learner.solver.import_state, state.search, store.checkpoint.search_path)
    _restore_bounds(learner, state)
    return learner


def restore_scoring(learner: Learner, store: RunStore, state: CheckpointState) -> None:
    """Continue the enumerator of a new learner, and any search in `state`."""
    assert learner.enumerator
    if state.scored_input:
        learner.start_solver(state.scored_input)
        _import_state(learner.solver.import_state, state.search, store.checkpoint.search_path)
    _import_state(learner.enumerator.import_state, state.scoring, store.checkpoint.scoring_path)
    _restore_bounds(learner, state)


def _restore_bounds(learner: Learner, state: CheckpointState) -> None:
    learner.tracker.submit_solution(state.incumbent)
    if state.global_bound is not None:
        learner.tracker.submit_global_bound(state.global_bound)


def _import_state(
    import_state: Callable[[Arrays], None], arrays: Arrays | None, path: Path
) -> None:
    if arrays is not None:
        try:
            import_state(arrays)
        except (KeyError, ValueError) as error:
            raise create_corruption_error(path, f"its state is invalid: {error}") from None
