"""The selected score and its parameters."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

from distbn.errors import InputError
from distbn.options.score_definition import CUSTOM_SCORE, ScoreDefinition
from distbn.options.score_registry import find_score_definition, list_score_names

ScoreFunction = Callable[[str, tuple[str, ...]], float]

_DEFAULT_ESS = 1.0


@dataclass(frozen=True)
class ScoreSpec:
    """A decomposable score: its name, or a callable `(child, parents) -> float` on column names.

    `ess` is the equivalent sample size of BDeu and BDs.
    """

    name: str | ScoreFunction = "bic"
    ess: float = _DEFAULT_ESS

    def __post_init__(self) -> None:
        _ = self.definition  # Rejects an unknown name.
        if not (isinstance(self.ess, Real) and 0 < self.ess < math.inf):
            raise InputError(f"--ess: {self.ess!r} is not a positive, finite number, such as 1.")

    @cached_property
    def definition(self) -> ScoreDefinition:
        """Resolved at construction and pickled with the spec, so workers use no registry."""
        if callable(self.name):
            return CUSTOM_SCORE
        if (definition := find_score_definition(self.name)) is None:
            names = ", ".join(list_score_names())
            raise InputError(f"--score: there is no score {self.name!r}. Choose from {names}.")
        return definition

    @property
    def label(self) -> str:
        """The name that is reported and stored: `custom` for a callable."""
        return self.definition.name

    def validate_parameters(self) -> None:
        """Reject a non-default value of a parameter that the score does not read."""
        if self.ess != _DEFAULT_ESS and "ess" not in self.definition.parameters:
            names = list_score_names(lambda definition: "ess" in definition.parameters)
            raise InputError(
                f"--ess applies to the scores {', '.join(names)}, but the score is {self.label}. "
                f"Add --score {names[0]}, or omit --ess."
            )

    def validate_score_equivalence(self, requiring_option: str) -> None:
        """Reject a score that is known not to be score-equivalent."""
        if self.definition.is_score_equivalent is False:
            names = list_score_names(lambda definition: definition.is_score_equivalent)
            raise InputError(
                f"{requiring_option} requires a score-equivalent score, and {self.label} is not "
                f"one. Use one of {', '.join(names)}."
            )
