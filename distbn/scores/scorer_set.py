"""Scoring any family of a data set, whatever the type of its child."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from distbn.arrays import Floats, Ints, SmallInts
from distbn.errors import InputError
from distbn.model.dataset import Dataset
from distbn.model.scorer import Scorer, SetValues, prepend_members
from distbn.scores.score_bound import ScoreBound
from distbn.scores.variable_traits import VariableTraits
from distbn.text import format_names

MAX_LISTED_NAMES = 20


class ScorerSet:
    """`scorers[scorer_indices[v]]` scores variable v, unless `traits.has_zero_score[v]`.

    `create_scorers` builds it. It is not thread-safe: each thread uses its own `create_copy()`.
    """

    def __init__(
        self, dataset: Dataset, traits: VariableTraits, scorers: list[Scorer], scorer_indices: Ints
    ) -> None:
        self.variables, self.traits = dataset.variables, traits
        self.scorers, self.scorer_indices = scorers, scorer_indices
        #: The number of sets and families that this object has passed to its scorers.
        self.scored_set_count = 0
        self._dataset: Dataset | None = dataset
        self._score_bounds: dict[bytes, ScoreBound] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Copies and pickles omit the data set, which only `get_score_bound` reads."""
        return vars(self) | {"_dataset": None, "_score_bounds": {}}

    def create_copy(self) -> ScorerSet:
        """Return a set that shares the data, and has separate buffers and a count of zero."""
        duplicate = copy.copy(self)
        duplicate.scorers = [copy.copy(scorer) for scorer in self.scorers]
        duplicate.scored_set_count = 0
        return duplicate

    def get_score_bound(self, max_sizes: Ints) -> ScoreBound:
        """Bound the families of each v with up to `max_sizes[v]` parents. The result is cached."""
        assert self._dataset is not None, "a copy of a ScorerSet has no data set"
        if (key := max_sizes.tobytes()) not in self._score_bounds:
            fit_bounds = [
                scorer.create_fit_bound(self._dataset, max_sizes) for scorer in self.scorers
            ]
            self._score_bounds[key] = ScoreBound(
                self._dataset, self.traits, fit_bounds, self.scorer_indices
            )
        return self._score_bounds[key]

    def get_scorer(self, child: int) -> Scorer:
        return self.scorers[self.scorer_indices[child]]

    def compute_set_values(self, child: int, sets: SmallInts) -> SetValues:
        """Call `Scorer.compute_set_values`. `child` must not have a zero score."""
        self.scored_set_count += len(sets)
        return self.get_scorer(child).compute_set_values(child, sets)

    def score_families(self, child: int, parents: SmallInts) -> SetValues:
        """Call `Scorer.score_families`. `child` must not have a zero score."""
        self.scored_set_count += len(parents)
        return self.get_scorer(child).score_families(child, parents)

    def score_extensions(self, child: int, parents: Sequence[int], extensions: SmallInts) -> Floats:
        """Score `child` given `parents` plus each row of `extensions`; -inf if degenerate."""
        if self.traits.has_zero_score[child] or not len(extensions):
            return np.zeros(len(extensions))
        sets = prepend_members(self.drop_constant_variables(parents), extensions)
        return self.score_families(child, sets).values

    def compute_finite_scores(self, families: Sequence[tuple[int, Sequence[int]]]) -> Floats:
        """Score `(child, parents)` pairs. Raise `InputError` for an illegal or degenerate one."""
        scores = np.zeros(len(families))
        groups: dict[tuple[int, int], dict[int, tuple[int, ...]]] = defaultdict(dict)
        for index, (child, parents) in enumerate(families):
            if not self.traits.has_zero_score[child]:
                self.validate_parents(child, parents)
                nonconstant_parents = self.drop_constant_variables(parents)
                groups[int(child), len(nonconstant_parents)][index] = nonconstant_parents
        for (child, _), parent_sets in groups.items():
            sets = np.array(list(parent_sets.values()), np.int32)
            with np.errstate(over="ignore", invalid="ignore"):
                scores[list(parent_sets)] = self.score_families(child, sets).values
        for index in np.flatnonzero(~np.isfinite(scores)).tolist():
            child, parents = families[index]
            names = format_names((self.variables[v] for v in parents), MAX_LISTED_NAMES)
            raise InputError(
                f"{self.variables[child]!r} has no finite score given {names or 'no parents'}: "
                "it is fitted exactly, in all or some of the rows, or the score excludes the "
                "family. Change its parents, or exclude a column with --ignore."
            )
        return scores

    def drop_constant_variables(self, variables: Sequence[int]) -> tuple[int, ...]:
        is_constant = self.traits.is_constant
        return tuple(v for v in variables if not is_constant[v])

    def validate_parents(self, child: int, parents: Sequence[int]) -> None:
        """Reject a parent whose column type the score excludes for `child`."""
        for parent in parents:
            if self.traits.needs_continuous_child[parent] and not self.traits.is_continuous[child]:
                raise InputError(
                    f"{self.variables[parent]!r} -> {self.variables[child]!r}: a categorical "
                    "variable cannot have a continuous parent. Remove or reverse the arc, or use "
                    "--discretize."
                )
