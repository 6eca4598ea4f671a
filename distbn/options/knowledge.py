"""Prior knowledge about the DAG. This module does not import numpy."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from distbn.errors import InputError
from distbn.options.graph_class import parse_name_lists, parse_name_pairs, validate_integer

NameLists = Sequence[Sequence[str]]

PAIR_KINDS = ("required", "forbidden", "adjacent", "non_adjacent", "ancestors", "non_ancestors")


@dataclass(frozen=True, slots=True)
class Knowledge:
    """Constraints on variables, by name. A pair is (from, to).

    `required` is the whitelist of arcs and `forbidden` the blacklist. `adjacent` pairs have an arc
    in either direction, and `ancestors` a directed path. No arc leads into a preceding one of the
    `tiers`; variables in no tier are unconstrained.
    """

    required: NameLists = ()
    forbidden: NameLists = ()
    adjacent: NameLists = ()
    non_adjacent: NameLists = ()
    ancestors: NameLists = ()
    non_ancestors: NameLists = ()
    tiers: NameLists = ()
    max_parents: Mapping[str, int] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        for kind in PAIR_KINDS:
            object.__setattr__(self, kind, parse_name_pairs(getattr(self, kind), kind))
        tiers = parse_name_lists(self.tiers, "tiers", '[["Age", "Sex"], ["Smoking"]]')
        for name, count in Counter(name for tier in tiers for name in set(tier)).items():
            if count > 1:
                raise InputError(f"tiers has {name!r} in {count} tiers. Keep it in one.")
        object.__setattr__(self, "tiers", tiers)
        if not isinstance(self.max_parents, Mapping):
            raise InputError(
                f"max_parents is {self.max_parents!r}. Give a limit per variable, as in "
                "max_parents = {Cancer = 2}, or use --max-parents for all."
            )
        limits = {}
        for name, limit in self.max_parents.items():
            if name in (*PAIR_KINDS, "tiers") and isinstance(limit, list):
                raise InputError(
                    f"{name} is inside the [max_parents] table. Move it above that header."
                )
            if isinstance(limit, Mapping):
                raise InputError(f"max_parents: put the name that starts with {name}. in quotes.")
            limits[str(name)] = validate_integer(limit, 0, f"max_parents of {name!r}")
        object.__setattr__(self, "max_parents", limits)

    @classmethod
    def from_mapping(cls, statements: Mapping[str, Any]) -> Knowledge:
        kinds = [*PAIR_KINDS, "tiers", "max_parents"]
        for kind in statements:
            if kind not in kinds:
                from difflib import get_close_matches

                nearest = get_close_matches(str(kind).lower(), kinds, n=1)
                remedy = f"Did you mean {nearest[0]!r}?" if nearest else f"Use {', '.join(kinds)}."
                raise InputError(f"Unknown statement kind {kind!r}. {remedy}")
        return cls(
            required=statements.get("required", ()),
            forbidden=statements.get("forbidden", ()),
            adjacent=statements.get("adjacent", ()),
            non_adjacent=statements.get("non_adjacent", ()),
            ancestors=statements.get("ancestors", ()),
            non_ancestors=statements.get("non_ancestors", ()),
            tiers=statements.get("tiers", ()),
            max_parents=statements.get("max_parents", {}),
        )

    def to_json(self) -> dict[str, Any]:
        """Return the nonempty statement kinds, in the format of `from_mapping`."""
        statements = {
            "required": self.required,
            "forbidden": self.forbidden,
            "adjacent": self.adjacent,
            "non_adjacent": self.non_adjacent,
            "ancestors": self.ancestors,
            "non_ancestors": self.non_ancestors,
            "tiers": self.tiers,
            "max_parents": self.max_parents,
        }
        return {kind: value for kind, value in statements.items() if value}
