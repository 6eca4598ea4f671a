"""Finds a minimal conflicting subset of statements that no DAG satisfies."""

from collections.abc import Callable, Sequence
from typing import NoReturn

import numpy as np

from distbn.constraints.constraint_set import ConstraintSet
from distbn.constraints.family_filters import find_legal_families
from distbn.constraints.feasibility import EffortLimitError, find_feasible_dag
from distbn.constraints.statements import Statement
from distbn.errors import InputError
from distbn.model.families import Families
from distbn.options.parameters.constraints import ConstraintParameters

_MAX_REPORTED_STATEMENTS = 40


class ConflictAnalyzer:
    """If the input is local scores, `input_families` holds the only families that may be used."""

    def __init__(
        self,
        variable_count: int,
        statements: Sequence[Statement],
        input_families: Families | None,
        parameters: ConstraintParameters,
    ) -> None:
        self._variable_count = variable_count
        self._statements = list(statements)
        self._input_families = input_families
        self._parameters = parameters
        self._is_undecided = self._is_caused_by_input = False

    def validate_consistency(self) -> None:
        """Raise InputError if a short search proves a conflict; the solver decides otherwise."""
        if self._has_conflict(self._statements, self._parameters.max_consistency_effort):
            self.raise_conflict_error(self._input_families is not None)

    def raise_conflict_error(self, is_score_file: bool) -> NoReturn:
        """Raise InputError, given that no DAG of the available families is feasible."""
        is_proved = self._has_conflict(self._statements, self._parameters.max_conflict_effort)
        self._is_undecided = not is_proved
        conflicting = self._statements
        if is_proved:
            effort_limit = self._parameters.max_conflict_subset_effort
            conflicting = _find_minimal_conflict(
                [], conflicting, lambda subset: self._has_conflict(subset, effort_limit)
            )
            # Recompute `_is_caused_by_input` for the minimal conflict.
            self._has_conflict(conflicting, 0)
        lines = [statement.text for statement in conflicting[:_MAX_REPORTED_STATEMENTS]]
        if len(conflicting) > len(lines):
            lines.append(f"and {len(conflicting) - len(lines):,} more")
        subject, remedy = "No DAG", "Remove or change one of them."
        if is_score_file and (self._is_caused_by_input or not is_proved):
            subject = "No DAG of the parent sets in the score file"
            remedy = (
                "Remove or change one, or learn from the dataset: parent sets may have been pruned."
            )
        elif not is_proved:
            subject = "No DAG of the scored parent sets"
        caveat = (
            " (a subset may also conflict)" if self._is_undecided and len(conflicting) > 1 else ""
        )
        raise InputError(f"{subject} satisfies all of these{caveat}: {'; '.join(lines)}. {remedy}")

    def _has_conflict(self, statements: list[Statement], effort_limit: int) -> bool:
        constraints = ConstraintSet(self._variable_count, statements)
        self._is_caused_by_input = False
        if self._input_families is not None:
            legal_children = self._input_families.child[
                find_legal_families(self._input_families, constraints)
            ]
            if np.bincount(legal_children, minlength=self._variable_count).min() == 0:
                self._is_caused_by_input = True
                return True
        try:
            return find_feasible_dag(constraints, effort_limit) is None
        except EffortLimitError:
            self._is_undecided |= effort_limit > 0
            return False


def _find_minimal_conflict(
    background: list[Statement],
    candidates: list[Statement],
    has_conflict: Callable[[list[Statement]], bool],
) -> list[Statement]:
    """QuickXplain (Junker, 2004). The union of the lists conflicts; `background` alone does not."""
    if len(candidates) <= 1:
        return candidates
    first, second = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
    second = (
        []
        if has_conflict(background + first)
        else _find_minimal_conflict(background + first, second, has_conflict)
    )
    if second and has_conflict(background + second):
        return second
    return _find_minimal_conflict(background + second, first, has_conflict) + second
