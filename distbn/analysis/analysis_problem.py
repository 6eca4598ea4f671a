"""The state that the solves of one analysis share, over a growing store of families."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from distbn.analysis.context import AnalysisContext
from distbn.analysis.pruned_family_scorer import PrunedFamilyScorer
from distbn.analysis.solves.ranking import Ranking, RankingLimits
from distbn.analysis.solves.shared_relaxation import SharedRelaxation, exceeds_score
from distbn.analysis.solves.solve_batch import BatchInput, SolveBatch
from distbn.arrays import Bools, Ints
from distbn.learning.learner import Learner
from distbn.model.dataset import Dataset
from distbn.model.families import Families
from distbn.model.family_lookup import find_selection
from distbn.model.family_store import FamilyStore
from distbn.model.local_scores import LocalScores
from distbn.model.parent_rules import ParentRules
from distbn.model.scope import Scope
from distbn.results.interval import Interval
from distbn.results.scope import determine_scope
from distbn.solvers.root_cut_loop import RootCutLoop, RootRelaxation


class AnalysisProblem:
    """The learner's problem, extended with pruned families as an analysis requires them.

    `score` and `upper_bound` are the learner's score and search-space bound. Pruning with a slack
    drops a parent set only if a subset scores at least the slack more. So a DAG of the search space
    that uses a family outside the store scores at most `upper_bound` minus the slack.
    """

    def __init__(
        self,
        learner: Learner,
        data: Dataset | LocalScores,
        context: AnalysisContext,
        incumbent: Ints,
    ) -> None:
        self.learner, self.context = learner, context
        self.score, self.upper_bound = learner.score, learner.search_space_bound
        self.constraint = learner.problem.constraint
        self.scorer = PrunedFamilyScorer(learner, data, context)
        self.parameters = learner.problem.parameters.analysis
        self._store = FamilyStore(learner.scored_input.scores.families)
        # The family ids of each known DAG. The first is the learner's incumbent.
        self._solution_pool = [incumbent]
        # The families that pruning without slack keeps have the lowest ids.
        self._undominated_count = self._store.view.families.family_count
        self._root_relaxation: RootRelaxation | None = None
        self._basic_family_ids = np.zeros(0, np.int64)
        self._is_presolved = learner.constraints is not None
        self._is_precomputed = isinstance(data, LocalScores)
        # Precomputed scores define the search space, even if they were pruned.
        self._slack = math.inf if self._is_precomputed and not self._is_presolved else 0.0
        self._rules = ParentRules.create_unrestricted(len(incumbent))
        limit = learner.options.requested_max_parents
        self._max_parents: int | Literal["auto"] = "auto" if limit is None else limit
        if constraints := learner.constraints:
            self._rules = constraints.constraint_set.build_parent_rules()
            self._max_parents = constraints.max_parents

    @property
    def notes(self) -> tuple[str, ...]:
        if self.learner.is_search_complete:
            return self.scorer.notes
        note = "The run's DAG is not proved optimal, so another may score higher."
        return note, *self.scorer.notes

    @property
    def scope(self) -> Scope:
        """The DAGs for which the results so far hold."""
        return determine_scope(self.learner.covers_requested_problem and self.scorer.covers_run)

    def compute_loss(self, score: float, bound: float) -> Interval:
        """Bound the incumbent's score minus an optimum that lies from `score` to `bound`."""
        high = self.score - score
        low = self.score - bound if exceeds_score(bound, score) else high
        if self.learner.is_search_complete:
            low, high = (
                loss if exceeds_score(self.score + loss, self.score) else 0.0
                for loss in (low, high)
            )
        return Interval(low, high)

    def build_batch_input(self) -> BatchInput:
        """Return the input of a batch, which is valid until families are added."""
        view = self._store.view
        problem = dataclasses.replace(
            self.learner.problem,
            families=view.families,
            constraint=self.constraint,
            keep_proof=False,
        )
        known_selections = list(view.find_indices(np.array(self._solution_pool)))
        if self._root_relaxation is None:
            cut_loop = RootCutLoop(problem, known_selections[0])
            self.context.run_work(cut_loop, lambda: "separating root cuts")
            self._root_relaxation = cut_loop.root_relaxation
            self._basic_family_ids = view.ids[self._root_relaxation.basic_families]
        relaxation = SharedRelaxation(
            problem,
            self._root_relaxation.cuts,
            view.find_indices(self._basic_family_ids),
            self._root_relaxation.compute_dual(view.families),
        )
        is_undominated = view.ids < self._undominated_count
        return BatchInput(relaxation, known_selections, is_undominated, self.upper_bound)

    def run_batch(
        self, batch: SolveBatch, label: str, save_progress: Callable[[], None] | None = None
    ) -> None:
        """Run `batch`, and keep its solutions for later batches."""
        self.context.run_work(batch, lambda: f"{label}, {batch.open_count:,} open", save_progress)
        self._collect_solutions(batch)

    def run_ranking[RankingType: Ranking[Any]](
        self,
        count: int,
        label: str,
        create_ranking: Callable[[BatchInput, RankingLimits], RankingType],
    ) -> RankingType:
        """Rank with increasing slack, until no DAG outside the store can enter the top `count`."""
        gap, proved_bound = self.context.gap, math.inf
        self.restore_pruned_families()
        while True:
            unscored_bound = self.upper_bound - self._slack
            limits = RankingLimits(count, unscored_bound, gap, proved_bound)
            ranking = create_ranking(self.build_batch_input(), limits)
            if self._is_rescoring_cheap and -math.inf < ranking.last_score + gap < unscored_bound:
                self._collect_solutions(ranking)
                if self._increase_slack_for(ranking):
                    continue
            self.run_batch(ranking, label)
            proved_bound = ranking.open_bound
            was_stopped = exceeds_score(proved_bound, ranking.cutoff)
            if ranking.is_complete or was_stopped or not self._increase_slack_for(ranking):
                return ranking

    def restore_pruned_families(self) -> bool:
        """Undo the presolve of a constrained run, which keeps only what the optimum needs.

        Return False if a limit stopped the scoring.
        """
        if self._is_presolved and self.add_families(self._rules, self._max_parents):
            self._is_presolved = False
            self._undominated_count = self._families.family_count
        return not self._is_presolved

    def increase_slack(self, slack: float, protected: Bools | None = None) -> bool:
        """Add the parent sets that pruning keeps with `slack`, or for a `protected` parent.

        `protected` is indexed `[child, parent]`. Return False if a limit stopped the scoring.
        """
        if self._slack == math.inf:
            return True
        is_small = self._families.variable_count <= self.parameters.max_unpruned_variables
        if is_small or self._is_precomputed:
            slack = math.inf
        rules = self._rules
        protected = rules.protected if protected is None else rules.protected | protected
        rules = dataclasses.replace(rules, protected=protected & rules.allowed, slack=slack)
        if not self.add_families(rules, self._max_parents):
            return False
        self._slack = max(self._slack, slack)
        return True

    def add_families(self, rules: ParentRules, max_parents: int | Literal["auto"]) -> bool:
        """Add the families that `rules` keep. Return False if a limit stopped the scoring."""
        if (families := self.scorer.score_families(rules, max_parents)) is None:
            return False
        self._store.add_families(families)
        return True

    @property
    def _families(self) -> Families:
        return self._store.view.families

    @property
    def _is_rescoring_cheap(self) -> bool:
        return (
            self._slack > self.parameters.initial_slack
            and self._families.family_count < self.parameters.rescoring_family_count
        )

    def _collect_solutions(self, batch: SolveBatch) -> None:
        assert batch.shared.families is self._families
        self._solution_pool += (self._store.view.ids[selection] for selection in batch.selections)

    def _increase_slack_for(self, ranking: Ranking[Any]) -> bool:
        """Take one step toward the slack that covers the last entry of `ranking`."""
        parameters = self.parameters
        required_slack = self.upper_bound - ranking.last_score
        next_slack = max(parameters.initial_slack, parameters.slack_growth_factor * self._slack)
        slack = min(required_slack, next_slack)
        return slack > self._slack and self.increase_slack(
            slack if slack < parameters.max_incremental_slack else required_slack
        )


def create_analysis_problem(
    learner: Learner, data: Dataset | LocalScores, context: AnalysisContext
) -> AnalysisProblem | None:
    """Return None if there is no incumbent, or if scoring was truncated before its proof."""
    if learner.incumbent is None or (learner.scored_input.is_truncated and not learner.is_proved):
        return None
    if (selection := _find_incumbent_selection(learner)) is None and isinstance(data, Dataset):
        # A run on local scores does not import the scoring kernels.
        from distbn.analysis.extended_learner import create_extended_learner

        learner = create_extended_learner(learner, data, context)
        selection = _find_incumbent_selection(learner)
    return None if selection is None else AnalysisProblem(learner, data, context, selection)


def _find_incumbent_selection(learner: Learner) -> Ints | None:
    assert learner.incumbent is not None
    return find_selection(learner.scored_input.scores.families, learner.incumbent.parents)
