"""Scores the parent sets that a run has pruned."""

import dataclasses
import math
from typing import Literal

import numpy as np

from distbn.analysis.context import AnalysisContext
from distbn.constraints.family_filters import find_legal_families
from distbn.learning.learner import Learner
from distbn.model.dataset import Dataset
from distbn.model.families import Families
from distbn.model.local_scores import LocalScores
from distbn.model.parent_rules import ParentRules


class PrunedFamilyScorer:
    """The results so far cover all parent sets up to size `max_parents`; None is no limit."""

    def __init__(
        self, learner: Learner, data: Dataset | LocalScores, context: AnalysisContext
    ) -> None:
        self._options, self._data, self._context = learner.options, data, context
        self.max_parents = self._run_max_parents = learner.search_space.max_parents

    @property
    def covers_run(self) -> bool:
        """Whether the results cover the run's parent set size, or else the user's limit."""
        is_at_limit = self.max_parents == self._options.requested_max_parents
        return is_at_limit or self.max_parents == self._run_max_parents

    @property
    def notes(self) -> tuple[str, ...]:
        if isinstance(self._data, LocalScores):
            return (
                "Only the parent sets in the input are covered; previously pruned ones are not.",
            )
        if not self.covers_run:
            return (
                f"Pruned parent sets are covered up to size {self.max_parents}. "
                "Set --max-parents to cover larger ones.",
            )
        return ()

    def limit_coverage(self, max_parents: int | None) -> None:
        """Record that part of the result covers parent sets only up to size `max_parents`."""
        limits = [limit for limit in (self.max_parents, max_parents) if limit is not None]
        self.max_parents = min(limits, default=None)

    def score_families(
        self, rules: ParentRules, max_parents: int | Literal["auto"]
    ) -> Families | None:
        """Return the families that `rules` keep, or None if a limit stopped the scoring.

        Parent sets larger than the run covered are omitted, since its bound does not hold for them.
        """
        data, options = self._data, self._options
        if isinstance(data, LocalScores):
            return data.families.select_families(find_legal_families(data.families, rules))
        if self._context.should_stop:
            return None
        # A run on local scores does not import the scoring kernels.
        from distbn.enumeration.enumerator import FamilyEnumerator

        if self._run_max_parents is not None:
            limits = np.minimum(rules.limits, self._run_max_parents)
            rules = dataclasses.replace(
                rules, limits=np.maximum(limits, rules.required.sum(axis=1))
            )
        enumerator = FamilyEnumerator(
            data,
            options.score,
            rules,
            max_parents,
            self._context.memory,
            options.parameters.enumeration,
            options.requested_max_parents,
        )
        while True:
            self._context.run_work(
                enumerator, lambda: f"scoring pruned sets, {enumerator.progress:.0%}"
            )
            can_widen = options.max_parents == "none" and enumerator.is_finished
            if not (can_widen and enumerator.widen_search_space(math.inf)):
                break
        enumerator.clear_caches()
        if not enumerator.is_finished or enumerator.is_out_of_memory:
            return None
        scores = enumerator.build_local_scores()
        self.limit_coverage(scores.coverage.max_parents)
        return scores.families
