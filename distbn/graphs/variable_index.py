"""Maps variable names to indices, and validates the names."""

from collections import Counter
from collections.abc import Collection, Sequence

from distbn.errors import InputError
from distbn.text import format_names


class VariableIndex(dict[str, int]):
    """Each variable's index by name. An unknown name raises InputError."""

    def __init__(self, variables: Sequence[str]) -> None:
        super().__init__((name, index) for index, name in enumerate(variables))
        if len(self) < len(variables):
            repeated, _ = Counter(variables).most_common(1)[0]
            raise InputError(f"The variable {repeated!r} is named twice. Rename one of them.")

    def __missing__(self, name: str) -> int:
        from difflib import get_close_matches

        nearest = get_close_matches(str(name), list(self), n=1)
        remedy = f"Did you mean {nearest[0]!r}?" if nearest else f"Use one of {format_names(self)}."
        raise InputError(f"There is no variable {name!r}. {remedy}")

    def resolve_set(self, names: Collection[str]) -> tuple[int, ...]:
        """Return the ascending indices of distinct `names`. A string is a single name."""
        indices = sorted({self[name] for name in ([names] if isinstance(names, str) else names)})
        if not isinstance(names, str) and len(indices) < len(names):
            raise InputError(f"The set of {format_names(names)} repeats a name. List each once.")
        return tuple(indices)
