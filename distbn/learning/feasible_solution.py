"""A first DAG that satisfies the constraints, for a run that stops before it finds a better one."""

import dataclasses
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from distbn.arrays import Floats
from distbn.constraints.constraint_set import ConstraintSet, InfeasibleError
from distbn.constraints.feasibility import EffortLimitError, find_feasible_dag
from distbn.errors import InputError
from distbn.exact.forest import find_optimal_forest
from distbn.model.families import ParentSets, build_families_from_mappings
from distbn.model.family_lookup import find_family
from distbn.model.family_store import FamilyStore
from distbn.model.local_scores import LocalScores

type FamilyScoreFunction = Callable[[Sequence[tuple[int, Sequence[int]]]], Floats]


def find_initial_dag(constraint_set: ConstraintSet, effort_limit: int) -> ParentSets | None:
    """Return a feasible DAG, or None if `effort_limit` does not suffice. It is deterministic."""
    try:
        return find_feasible_dag(constraint_set, effort_limit)
    except EffortLimitError:
        return _find_chain(constraint_set) if constraint_set.has_single_parents else None


def add_dag_families(
    scores: LocalScores, dag: ParentSets, score_families: FamilyScoreFunction
) -> LocalScores:
    """Add the families of `dag` that truncated `scores` lack, if all have finite scores."""
    families = list(enumerate(dag))
    missing_sizes = [
        len(parents)
        for child, parents in families
        if find_family(scores.families, child, parents) is None
    ]
    if not missing_sizes:
        return scores
    try:
        values = score_families(families).tolist()
    except InputError:
        return scores
    store = FamilyStore(scores.families)
    store.add_families(
        build_families_from_mappings([{parents: values[child]} for child, parents in families])
    )
    coverage = scores.coverage
    added_count = sum(size > (coverage.max_parents or 0) for size in missing_sizes)
    coverage = dataclasses.replace(
        coverage, larger_set_count=coverage.larger_set_count + added_count
    )
    return dataclasses.replace(scores, families=store.view.families, coverage=coverage)


def _find_chain(constraint_set: ConstraintSet) -> ParentSets | None:
    """Connect each variable to the nearest allowed index, which keeps a tree's degrees low."""
    variable_count, required = constraint_set.variable_count, constraint_set.required
    members = np.flatnonzero(~constraint_set.isolated).tolist()
    predecessors = dict(zip(members[1:], members, strict=False))
    # The path in index order is usually feasible, and needs no matrix of all pairs.
    chain = tuple((predecessors[v],) if v in predecessors else () for v in range(variable_count))
    if constraint_set.is_satisfied_by(chain):
        return chain
    indices = np.arange(variable_count)
    is_allowed = constraint_set.allowed & (constraint_set.limits > 0)[:, None]
    score_matrix = np.where(is_allowed, 0.0, -np.inf)
    score_matrix -= np.abs(indices[:, None] - indices)
    np.fill_diagonal(score_matrix, 0.0)
    score_matrix[required.any(axis=1, keepdims=True) & ~required] = -np.inf
    with suppress(InfeasibleError):
        return find_optimal_forest(score_matrix, constraint_set)
    return None
