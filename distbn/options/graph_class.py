"""The class of graphs to search. This module does not import numpy."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, get_args

from distbn.errors import InputError

ClassName = Literal["dag", "chordal", "forest", "tree"]


@dataclass(frozen=True, slots=True)
class GraphClass:
    """`chordal`, `forest` and `tree` (spanning) are DAGs without v-structures.

    `max_clique` counts the variables of a clique and `max_degree` the neighbours of a variable.
    `within` is a graph, in any form that `evaluate` takes, or pairs of names: only its edges may
    be used, in either direction.
    """

    name: ClassName = "dag"
    max_clique: int | None = None
    max_degree: int | None = None
    within: Any = None

    def __post_init__(self) -> None:
        if self.name not in (names := get_args(ClassName)):
            raise InputError(
                f"--class: unknown class {self.name!r}. Choose from {', '.join(names)}."
            )
        for field, min_value in ("max_clique", 1), ("max_degree", 0):
            if (value := getattr(self, field)) is not None:
                option = f"--{field.replace('_', '-')}"
                object.__setattr__(self, field, validate_integer(value, min_value, option))
        if self.max_clique is not None and self.name != "chordal":
            raise InputError(
                f"--max-clique requires the class chordal, but the class is {self.name}. "
                "Add --class chordal, or omit --max-clique."
            )
        if isinstance(self.within, list | tuple | set | frozenset):
            edges = {tuple(sorted(pair)) for pair in parse_name_pairs(self.within, "--within")}
            object.__setattr__(self, "within", tuple(sorted(edges)))


def validate_integer(value: Any, min_value: int, location: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < min_value:
        hint = ", without quotes" if isinstance(value, str) else ""
        raise InputError(f"{location} is {value!r}. Give an integer of at least {min_value}{hint}.")
    return int(value)


def parse_name_lists(lists: Any, location: str, example: str) -> tuple[tuple[str, ...], ...]:
    """An integer is converted to its decimal string, since `.jkl` variables are numbered."""
    parsed = []
    for names in lists if _is_list(lists) else [lists]:
        members = tuple(names) if _is_list(names) else (None,)
        if any(isinstance(n, bool) or not isinstance(n, str | Integral) for n in members):
            raise InputError(
                f"{location} contains {names!r}. Give lists of names, as in {example}."
            )
        parsed.append(tuple(map(str, members)))
    return tuple(parsed)


def parse_name_pairs(pairs: Any, location: str) -> tuple[tuple[str, ...], ...]:
    example = '[["A", "B"], ["B", "C"]]'
    parsed = parse_name_lists(pairs, location, example)
    for pair in parsed:
        if len(pair) != 2 or pair[0] == pair[1]:
            raise InputError(
                f"{location} contains {list(pair)!r}. "
                f"Give pairs of two different names, as in {example}."
            )
    return tuple(dict.fromkeys(parsed))


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | dict)
