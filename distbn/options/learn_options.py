"""The options that define the problem of a run."""

from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Literal

from distbn.errors import InputError
from distbn.options.analysis_options import Asked
from distbn.options.graph_class import GraphClass
from distbn.options.knowledge import Knowledge
from distbn.options.parameters.parameters import DEFAULT_PARAMETERS, Parameters
from distbn.options.score_spec import ScoreSpec
from distbn.options.table_options import TableOptions

MaxParents = int | Literal["auto", "none"]

_INT64_LIMIT = 2**63


@dataclass(frozen=True, slots=True)
class LearnOptions:
    """Validated on construction, stored in the run directory, and unchanged by a resume.

    The exception is `parameters`, the tuning constants, which are not stored.
    """

    table: TableOptions = field(default_factory=TableOptions)
    score: ScoreSpec = field(default_factory=ScoreSpec)
    max_parents: MaxParents = "auto"
    seed: int = 0
    graph_class: GraphClass = field(default_factory=GraphClass)
    knowledge: Knowledge = field(default_factory=Knowledge)
    analyses: Asked = field(default_factory=Asked)
    certificate: bool = False
    parameters: Parameters = field(default=DEFAULT_PARAMETERS, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "max_parents", normalize_max_parents(self.max_parents))
        if not _is_nonnegative_int64(self.seed):
            raise InputError(f"--seed is {self.seed!r}. Give an integer from 0 to 2^63 - 1.")
        object.__setattr__(self, "seed", int(self.seed))
        self.score.validate_parameters()
        if (name := self.graph_class.name) != "dag":
            self.score.validate_score_equivalence(f"--class {name}")

    @property
    def requested_max_parents(self) -> int | None:
        """The parent limit of the requested problem; None for "auto" and "none"."""
        return self.max_parents if isinstance(self.max_parents, int) else None

    @property
    def has_constraints(self) -> bool:
        return self.graph_class != GraphClass() or self.knowledge != Knowledge()


def normalize_max_parents(value: Any) -> MaxParents:
    """Python's None stands for "none", and the keywords ignore letter case."""
    match str(value).lower():
        case "auto":
            return "auto"
        case "none":
            return "none"
    if not _is_nonnegative_int64(value):
        raise InputError(f"--max-parents is {value!r}. Give auto, none, or an integer from 0.")
    return int(value)


def _is_nonnegative_int64(value: object) -> bool:
    return isinstance(value, Integral) and 0 <= int(value) < _INT64_LIMIT
