"""A score that a user's function computes."""

import math

import numpy as np

from distbn.arrays import SmallInts
from distbn.errors import InputError
from distbn.model.dataset import Dataset
from distbn.model.scorer import Scorer, SetValues, wrap_unbounded_values
from distbn.options.parameters.scorers import ScorerParameters
from distbn.options.score_spec import ScoreFunction, ScoreSpec


class CustomScorer(Scorer):
    """Calls `spec.name` with the parents in column order. A result of -inf excludes a family."""

    def __init__(self, dataset: Dataset, spec: ScoreSpec, parameters: ScorerParameters) -> None:
        super().__init__(dataset, spec, parameters)
        assert callable(spec.name)
        self._variables = dataset.variables
        self._score_function: ScoreFunction = spec.name

    def score_families(self, child: int, parents: SmallInts) -> SetValues:
        names = self._variables
        scores = [
            self._call_score_function(names[child], tuple(names[parent] for parent in members))
            for members in np.sort(parents, axis=1).tolist()
        ]
        return wrap_unbounded_values(np.array(scores, np.float64))

    def _call_score_function(self, child: str, parents: tuple[str, ...]) -> float:
        try:
            score = float(self._score_function(child, parents))
        except Exception as error:
            raise InputError(
                f"The score function failed for {child!r} given {parents!r}, with {error!r}. "
                "It must return a number for every child and tuple of parent names."
            ) from error
        if not score < math.inf:
            raise InputError(
                f"The score function returned {score} for {child!r} given {parents!r}. "
                "Return a finite number, or -inf to exclude the family."
            )
        return score
