"""Detects the inaccurate Gaussian scores that a checkpoint of format version 1 may hold.

Version 1 lost precision on nearly collinear columns, and excluded some families whose residual was
small but not zero. A search that continued on those scores would prove a false optimum.
"""

import numpy as np

from distbn.enumeration.checkpoint import EnumerationCheckpoint
from distbn.errors import InputError
from distbn.model.dataset import ContinuousColumn, Dataset
from distbn.model.family_batch import FamilyBatch, concatenate_batches
from distbn.options.learn_options import LearnOptions
from distbn.scores.factory import create_scorers
from distbn.storage.checkpoint import CheckpointState

_TOLERANCE = 1e-6
# A word of the version 1 note on excluded families.
_EXACT_FIT_NOTE = "exactly"


def has_stale_scores(state: CheckpointState, dataset: Dataset, options: LearnOptions) -> bool:
    is_continuous = [isinstance(column, ContinuousColumn) for column in dataset.columns]
    if not any(is_continuous):
        return False
    batches, has_exact_fits = [], False
    if state.scored_input is not None:
        families = state.scored_input.scores.families
        sizes = np.diff(families.starts)
        batches.append(FamilyBatch(families.child, families.scores, sizes, families.parents))
        has_exact_fits = any(_EXACT_FIT_NOTE in note for note in state.scored_input.scores.notes)
    if state.scoring is not None:
        try:
            scoring = EnumerationCheckpoint.decode_arrays(state.scoring, len(dataset.columns))
        except ValueError:
            return False  # Restoring it reports the corrupt file.
        batches += [scoring.families, scoring.completed_prefix[0]]
        has_exact_fits |= any(counts.degenerate_count for counts in scoring.level_counts)
    # In a mixed table, configurations with few rows make exact fits normal.
    if has_exact_fits and all(is_continuous):
        return True
    batch = concatenate_batches(batches)
    scorers = create_scorers(dataset, options.score, options.parameters.enumeration.scorers)
    try:
        scores = scorers.compute_finite_scores(
            list(zip(batch.child.tolist(), batch.list_parent_sets(), strict=True))
        )
    except InputError:
        return True
    return not np.allclose(scores, batch.scores, rtol=1e-12, atol=_TOLERANCE)
