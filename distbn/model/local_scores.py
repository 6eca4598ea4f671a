"""Local scores with their variable names, and the search space that they cover."""

from dataclasses import dataclass

from distbn.model.families import Families


@dataclass(frozen=True, slots=True)
class Coverage:
    """Which parent sets were scored, or pruned without scoring.

    Every set of up to `max_parents` is covered; None means that no limit can bind.
    `larger_set_count` sets were added beyond that size. `is_truncated` means that a limit or a
    signal stopped the planned scoring.
    """

    max_parents: int | None
    larger_set_count: int = 0
    is_truncated: bool = False


@dataclass(frozen=True, slots=True)
class LocalScores:
    """The scores of a table or a `.jkl`. `score` is a score's name, or `given`."""

    variables: tuple[str, ...]
    families: Families
    score: str
    coverage: Coverage
    notes: tuple[str, ...] = ()
