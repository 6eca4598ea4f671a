"""The properties of a score that are known without importing its implementation."""

import math
from enum import StrEnum
from typing import NamedTuple


class ColumnType(StrEnum):
    """The type of a data set's column."""

    CATEGORICAL = "categorical"
    CONTINUOUS = "continuous"


class Penalty(NamedTuple):
    """The cost of one free parameter, `constant + log_factor * ln(sample size)`."""

    constant: float = 0.0
    log_factor: float = 0.0

    @property
    def uses_sample_size(self) -> bool:
        return self.log_factor != 0

    def compute_parameter_cost(self, sample_size: float) -> float:
        if self.uses_sample_size:
            return self.constant + self.log_factor * math.log(sample_size)
        return self.constant


class ScoreDefinition(NamedTuple):
    """One score. Each scorer is a `Scorer` subclass, as `"module:Class"`, imported on first use.

    The score accepts a column type if it has a scorer for children of that type. A score with
    both types needs all three scorers.
    """

    name: str
    categorical_scorer: str | None = None
    #: Scores continuous children in a data set with no categorical column.
    continuous_scorer: str | None = None
    #: Scores continuous children in a data set that also has categorical columns.
    mixed_scorer: str | None = None
    #: Whether Markov equivalent DAGs have equal scores; None if that is unknown.
    is_score_equivalent: bool | None = False
    #: The fields of `ScoreSpec` that the score reads.
    parameters: tuple[str, ...] = ()
    #: Read by the scorers of penalised likelihoods.
    penalty: Penalty = Penalty()
    #: The types that the parents of a categorical child may have. The default is the rule of
    #: conditional Gaussian networks: a continuous variable is no parent of a categorical one.
    categorical_parent_types: tuple[ColumnType, ...] = (ColumnType.CATEGORICAL,)
    #: Whether a user's function computes the score from variable names. No column is read, so
    #: column types, constant columns and interventions exclude no arc.
    is_custom: bool = False
    #: Whether the local scores are the input, as in a `.jkl` file.
    is_precomputed: bool = False

    @property
    def column_types(self) -> tuple[ColumnType, ...]:
        """The types of the non-constant columns that the score accepts."""
        scorers = self.categorical_scorer, self.continuous_scorer
        return tuple(kind for kind, scorer in zip(ColumnType, scorers, strict=True) if scorer)

    def can_be_parent(self, parent_type: ColumnType, child_type: ColumnType) -> bool:
        return child_type is ColumnType.CONTINUOUS or parent_type in self.categorical_parent_types


# Both names are stored in run directories and in `LocalScores.score`.
CUSTOM_SCORE = ScoreDefinition(
    "custom",
    categorical_scorer="distbn.scores.custom_scorer:CustomScorer",
    continuous_scorer="distbn.scores.custom_scorer:CustomScorer",
    mixed_scorer="distbn.scores.custom_scorer:CustomScorer",
    is_score_equivalent=None,
    categorical_parent_types=tuple(ColumnType),
    is_custom=True,
)
PRECOMPUTED_SCORE = ScoreDefinition("given", is_score_equivalent=None, is_precomputed=True)
